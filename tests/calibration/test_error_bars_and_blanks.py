import numpy as np
import pytest

import slopewise

X = np.repeat([1.0, 2, 5, 10, 20, 50, 100], 2)
NOISE = np.random.default_rng(1).normal(size=len(X))
CELLS = {"x": [0, 1, 2, 4, 8], "y": [f"{1 + 2 * x} ± 0.001" for x in (0, 1, 2, 4, 8)]}


@pytest.mark.parametrize("seed", range(8))
def test_even_scatter_is_offered_no_weights(seed):
    x = np.repeat(10.0 ** np.arange(2, 7), 3)
    y = 38 - 3.4 * np.log10(x) + np.random.default_rng(seed).normal(0, 0.15, len(x))
    found = slopewise.calibrate("y ~ log10(x)", {"x": x, "y": y})
    assert found.weighting.recommended is None
    assert not (found.remedy and found.remedy.weights)


@pytest.mark.parametrize("y", [X * (1 + 0.05 * NOISE), X**1.3])
def test_error_bars_are_never_traded_for_weights_or_logs(y):
    found = slopewise.calibrate("y ~ x", {"x": X, "y": y}, sigma="0.1")
    assert found.weighting.recommended is None
    assert "weights" not in found.verdict.sentence and "log(y)" not in found.verdict.sentence


def test_sentences_name_the_error_bars():
    found = slopewise.calibrate("y ~ x", {"x": X, "y": 2 * X}, [[9, 10, 11]], sigma="0.1")
    assert found.detection_limit == pytest.approx(3.3 * 0.1 / 2)
    assert "times the error bar over the slope." in found.limits_sentence
    assert "more than the error bars allow" in found.unknowns[0].sentence


@pytest.mark.parametrize("blank", [False, True])
@pytest.mark.parametrize("convert", [None, {"y": ("mAU", 1000)}])
def test_an_unknown_in_the_sheet_keeps_its_error_bar(blank, convert):
    sheet = {"x": [*CELLS["x"], None], "y": [*CELLS["y"], "7 ± 0.5"]}
    (unknown,) = slopewise.calibrate("y ~ x", sheet, blank=blank, convert=convert).unknowns
    assert (unknown.estimate, unknown.std_error) == pytest.approx((3, 0.25), rel=1e-3)


def test_a_table_of_unknowns_keeps_its_error_bars():
    table = {"sample": ["a", "a"], "y": ["7 ± 0.3", "7 ± 0.4"]}
    (unknown,) = slopewise.calibrate("y ~ x", CELLS, unknowns=table).unknowns
    assert unknown.std_error == pytest.approx(0.5 / 2 / 2, rel=1e-3)


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ 0 + x", "log(y) ~ log(x)"])
def test_a_saved_blank_is_converted(tmp_path, formula):
    data = {"x": [0, *X], "y": [0.05, *(0.05 + X * (1 + 0.01 * NOISE))]}
    first = slopewise.calibrate(formula, data, 7, blank=True)
    first.save(tmp_path / "b.json")
    found = slopewise.load(tmp_path / "b.json").convert({"y": ("mAU", 1000)}).calibrate(7000)
    assert found.unknowns[0].interval == pytest.approx(first.unknowns[0].interval)
    assert "y - 50)" in found.fit.formula
    assert any("mean blank, 50 " in note for note in found.fit.setting.notes)


@pytest.mark.parametrize(("target", "median"), [("I(y - 0.5)", False), ("log(y - 0.5)", True)])
def test_a_shift_keeps_the_mean(target, median):
    fit = slopewise.fit(f"{target} ~ x", {"x": X, "y": 5 + X + NOISE})
    assert ("median" in str(fit.predict({"x": [5]}))) == median
