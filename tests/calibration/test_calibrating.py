import numpy as np
import pytest
import verdicts
from helpers import EXAMPLES

import slopewise

STANDARDS = EXAMPLES / "formaldehyde.csv"
LEVELS = np.repeat([1.0, 2, 5, 10, 20, 50, 100], 2)


def test_an_unknown_against_the_textbook_formula():
    x, y = np.loadtxt(STANDARDS, delimiter=",", skiprows=1).T
    slope, intercept = np.polyfit(x, y, 1)
    noise = np.sqrt(np.square(y - intercept - slope * x).sum() / 4)
    calibration = slopewise.fit("density ~ carbohydrate", STANDARDS).calibrate(
        unknowns=EXAMPLES / "unknowns.csv"
    )
    diluted = calibration.unknowns[1]
    spread = 1 / 2 + 1 / 6 + (0.652 - y.mean()) ** 2 / slope**2 / np.square(x - x.mean()).sum()
    assert diluted.estimate == pytest.approx(10 * (0.652 - intercept) / slope)
    assert diluted.std_error == pytest.approx(10 * noise / slope * np.sqrt(spread))
    assert [u.extrapolation for u in calibration.unknowns] == [None, None, "range", "range"]
    assert calibration.unknowns[3].below == "detection"
    assert calibration.quantification_limit == pytest.approx(10 * noise / slope)


@pytest.mark.parametrize("weights", [None, "1/x^2"])
def test_the_interval_covers(weights):
    assert 0.93 <= verdicts.unknown_coverage(np.random.default_rng(2), weights, 1000) <= 0.97


def test_a_high_r_squared_does_not_hide_a_bad_low_end():
    y = LEVELS * (1 + 0.06 * np.random.default_rng(1).normal(size=14))
    calibration = slopewise.fit("y ~ x", {"x": LEVELS, "y": y}).calibrate(tolerance=0.15)
    assert calibration.fit.r_squared > 0.99
    assert calibration.verdict.level == "warning"
    assert calibration.working_range[0] > 1
    assert calibration.weighting.recommended == "1/x^2"
    assert slopewise.fit(
        "y ~ x", {"x": LEVELS, "y": y}, weights="1/x^2"
    ).calibrate().working_range == (1, 100)


@pytest.mark.parametrize(
    "formula", ["y ~ x + x^2", "y ~ 0 + x + x^2", "y ~ 0 + x", "log(y) ~ log(x)"]
)
@pytest.mark.parametrize("sign", [1, -1])
def test_calibrating_undoes_predicting(formula, sign, tmp_path):
    y = 3 * LEVELS - 0.01 * LEVELS**2 + np.random.default_rng(0).normal(0, 0.2, 14)
    fit = slopewise.fit(formula, {"x": LEVELS, "y": y**sign if "log" in formula else sign * y})
    prediction = fit.predict({"x": 37})[0]
    reading = prediction.estimate
    unknown = fit.calibrate(reading).unknowns[0]
    assert unknown.estimate == pytest.approx(37)
    fit.save(tmp_path / "m.json")
    assert slopewise.load(tmp_path / "m.json").calibrate(reading).unknowns[0] == unknown


def test_curves_that_cannot_be_run_backwards():
    with pytest.raises(slopewise.FitError, match="turns at x = 40"):
        slopewise.fit("y ~ x + x^2", {"x": LEVELS, "y": (LEVELS - 40) ** 2}).calibrate(1)
    flat = slopewise.fit("y ~ x", {"x": LEVELS, "y": np.cos(np.arange(14))}).calibrate(0.1)
    assert (flat.unknowns[0].interval, flat.detection_limit) == (None, None)
    assert "no bounded interval" in flat.unknowns[0].sentence
