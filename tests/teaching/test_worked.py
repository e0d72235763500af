from fractions import Fraction

import pytest
from helpers import estimates

import slopewise
from slopewise.teaching.datasets import FLATS, FOUR, STUDY
from slopewise.teaching.notation import Notation


def test_the_four_points():
    table = slopewise.work("y ~ x", FOUR)
    assert table.estimates == [Fraction(1, 2), Fraction(7, 5)]
    for text in (str(table), table.to_markdown(), table.to_latex()):
        assert "10 = 9.8 + 0.2" in text
        assert "observed - fitted" in text
    assert set(table.residual_products.values()) == {0}


def test_another_line_leaves_a_cross_term():
    table = slopewise.work("y ~ x", FOUR, line="6")
    assert table.r_squared == Fraction(-8, 5)
    assert table.total == table.regression + table.residual + table.cross_term
    assert slopewise.work("y ~ x", FOUR, line="y = 1/2 + 1.4x").cross_term == 0


def test_the_flipped_sign_is_labelled():
    flipped = slopewise.work("y ~ x", FOUR, flip_sign=True)
    assert flipped.residuals[0] == Fraction(-1, 10)
    assert "residual = fitted - observed" in str(flipped)


def test_several_features_and_short_fractions():
    table = slopewise.work("rent ~ rooms * C(central)", FLATS)
    assert list(map(float, table.estimates)) == pytest.approx(estimates(table.fit))
    assert "= 35/43" in str(slopewise.work("rent ~ rooms + central", FLATS, fractions=True))


def test_decimals_unless_fractions_are_asked_for():
    data = {"x": [1, 2, 4], "y": [1, 3, 4]}
    assert "mean x = 7 / 3 ≈ 2.333" in str(slopewise.work("y ~ x", data))
    assert "(13/3) / (14/3) = 13/14" in str(slopewise.work("y ~ x", data, fractions=True))


def test_the_variance_and_the_correlation():
    text = str(slopewise.work("y ~ x", FOUR))
    assert "MSE = SS_residual / rows = 0.2 / 4 = 0.05" in text
    assert "variance of y = SS_total / rows = 10 / 4 = 2.5" in text
    assert "1.75 / √(1.25 × 2.5) ≈ 0.9899" in " ".join(text.split())
    assert "R² = r² ≈ 0.98995² ≈ 0.98" in text


def test_a_converted_table_is_worked_in_the_new_units():
    table = slopewise.work("score ~ hours", STUDY, convert={"hours": "min"}, line="33 + 0.15 hours")
    assert table.estimates == [33, Fraction(3, 20)]
    assert table.columns["hours"] == [120, 240, 300, 60, 180]
    assert table.cross_term == 0


def test_a_column_has_one_notation_and_four_digits():
    (column,) = Notation().columns(
        [Fraction(670_512_345_678_901), Fraction(295_123_456 * 10**9 + 1)]
    )
    assert column.cells == ["6.705e14", "2.951e17"]


def test_exact_cells_have_an_exact_sum():
    (column,) = Notation().columns([Fraction("3.125"), Fraction("900.05"), *[Fraction(530)] * 10])
    assert column.total == "6203.175"


def test_a_large_table_is_refused():
    with pytest.raises(slopewise.LimitError, match="up to 100 rows"):
        slopewise.work("y ~ x", {"x": range(200), "y": range(200)})
