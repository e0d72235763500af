import pytest
from helpers import assert_same, finding, mixed_table

import slopewise
from slopewise.teaching.datasets import ANSCOMBE


@pytest.mark.parametrize(
    ("formula", "column", "old", "new", "factor", "offset"),
    [
        ("y ~ x", "x", "h", "min", 60, 0),
        ("y ~ x + z", "y", "°C", "°F", 1.8, 32),
        ("y ~ x * z + x^2 + x^3", "x", "C", "K", 1, 273.15),
        ("y ~ g + g:x", "x", "°F", "°C", 5 / 9, -160 / 9),
        ("log(y) ~ log(x) * z", "x", "km", "m", 1000, 0),
        ("log10(y) ~ x", "y", "hundreds of EUR", "EUR", 100, 0),
        ("y ~ sqrt(x) + I(x/z)", "x", "m²", "cm^2", 1e4, 0),
        ("y ~ 0 + x", "x", "points", "marks*2.5", 2.5, 0),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_converting_equals_refitting(formula, column, old, new, factor, offset, seed):
    data = mixed_table(seed)
    converted = slopewise.fit(formula, data, units={column: old}).convert({column: new})
    moved = data | {column: data[column] * factor + offset}
    refitted = slopewise.fit(formula, moved, units={column: new.partition("*")[0]})
    for field in (
        "coefficients",
        "r_squared",
        "held_out_r_squared",
        "sums_of_squares",
        "most_influential",
    ):
        assert_same(converted.to_dict()[field], refitted.to_dict()[field], rel=1e-7)
    assert converted.predict(moved).estimates == pytest.approx(refitted.predict(moved).estimates)
    assert converted.rows()["residual"].to_numpy() == pytest.approx(
        refitted.rows()["residual"].to_numpy()
    )


def test_findings_follow_a_conversion():
    fit = slopewise.fit("y ~ x", ANSCOMBE["III"], units={"y": "m"}).convert(y="cm")
    assert "420 cm" in finding(fit, "outlier").sentence
    assert "35, not 50" in fit.verdict.sentence
    assert "× 100" in str(fit)


@pytest.mark.parametrize(
    ("formula", "old", "new", "message"),
    [
        ("y ~ x", "h", "kg", "cannot become kg"),
        ("y ~ x", "points", "mm", "not a unit with a known size"),
        ("y ~ x", "m", "m**9**9**9", "factor"),
        ("y ~ log(x)", "K", "°F", "would change the model"),
        ("y ~ 0 + x", "°C", "K", "would change the model"),
    ],
)
def test_impossible_conversions(formula, old, new, message):
    with pytest.raises(slopewise.UnitError, match=message):
        slopewise.fit(formula, mixed_table(), units={"x": old}).convert(x=new)
