import json
import shlex

import numpy as np
import pytest
from helpers import run, run_json

import slopewise

X = np.repeat([0.0, 1, 2, 5, 10, 20, 50, 100], 2)
NOISE = np.random.default_rng(1).normal(size=len(X))
EVEN = {"x": X, "y": 0.5 + X + 0.02 * NOISE}
GROWING = {"x": X, "y": 0.5 + X * (1 + 0.05 * NOISE) + 0.01 * NOISE}


def test_replicates_that_disagree_are_flagged_and_widen_the_interval():
    readings = {"apart": [8.1, 8.2, 14.5], "close": [10.25, 10.27, 10.28], "one": 9}
    apart, close, one = slopewise.calibrate("y ~ x", EVEN, readings).unknowns
    assert (apart.disagrees, close.disagrees, one.disagrees, one.cv) == (True, False, False, None)
    sd = np.std(readings["apart"], ddof=1)
    assert apart.cv == pytest.approx(sd / np.mean(readings["apart"]))
    assert np.ptp(apart.interval) / 2 == pytest.approx(4.303 * sd / np.sqrt(3), rel=0.01)


def test_sound_replicates_are_seldom_flagged():
    rng, flags = np.random.default_rng(3), []
    for _ in range(100):
        data = {"x": X, "y": X + rng.normal(0, 0.05, len(X))}
        found = slopewise.calibrate("y ~ x", data, rng.normal(30, 0.05, (20, 3)), checks=False)
        flags += [unknown.disagrees for unknown in found.unknowns]
    assert 0.002 < np.mean(flags) < 0.025


def test_blanks_do_not_block_weights():
    found = slopewise.calibrate("y ~ x", GROWING, 30, weights="1/x^2")
    slope, intercept = np.polyfit(X[2:], GROWING["y"][2:], 1, w=1 / X[2:])
    assert found.unknowns[0].estimate == pytest.approx((30 - intercept) / slope)
    assert "leaves out the blanks (rows 1 and 2)" in " ".join(found.fit.notes)
    assert slopewise.calibrate("y ~ x", GROWING).weighting.recommended == "1/x^2"


def test_the_blank_is_subtracted_from_standards_and_unknowns():
    blank = EVEN["y"][:2].mean()
    slope = X @ (EVEN["y"] - blank) / (X @ X)
    found = slopewise.calibrate("y ~ 0 + x", EVEN, 3, blank=True, convert={"x": 10})
    assert found.unknowns[0].estimate == pytest.approx(10 * (3 - blank) / slope, rel=1e-5)
    logs = slopewise.calibrate("log(y) ~ log(x)", EVEN, 30.5, blank=True)
    assert logs.unknowns[0].estimate == pytest.approx(30, rel=0.02)
    with pytest.raises(slopewise.DataError, match="x = 0"):
        slopewise.calibrate("y ~ x", {"x": X + 1, "y": EVEN["y"]}, blank=True)


def test_an_internal_standard():
    spike = np.linspace(900, 1100, len(X))
    data = {"x": X, "area": EVEN["y"] * spike, "IS": spike}
    unknowns = {"sample": ["a", "a"], "area": [7000, 3505], "IS": [1000, 500]}
    found = slopewise.calibrate("I(area/IS) ~ x", data, [[7, 7.01]], unknowns=unknowns).unknowns
    plain = slopewise.calibrate("y ~ x", EVEN, [[7, 7.01]]).unknowns[0]
    assert [u.interval for u in found] == [pytest.approx(plain.interval)] * 2


def test_rows_with_no_concentration_are_the_unknowns():
    data = {
        "sample": ["std"] * len(X) + ["a", "b", "a"],
        "x": [*X, None, None, None],
        "y": [*EVEN["y"], 7, 20, 7.02],
        "dilution": [None] * len(X) + [5, 1, 5],
    }
    plain = slopewise.calibrate("y ~ x", EVEN, [[7, 7.02], 20]).unknowns
    found = slopewise.calibrate("y ~ x", data)
    for a, b in (found.unknowns, slopewise.fit("y ~ x", data).calibrate().unknowns):
        assert (a.sample, b.sample) == ("a", "b")
        assert (a.estimate / 5, b.estimate) == pytest.approx([u.estimate for u in plain])
    assert found.to_dict()["rows"]["dropped"] == 0


def test_the_refit_is_a_calibration_that_keeps_its_options_and_passes(tmp_path):
    y = 0.5 + X - 0.003 * X**2 + 0.02 * NOISE
    np.savetxt(tmp_path / "s.csv", np.c_[X, y], delimiter=",", header="x,y", comments="")
    (tmp_path / "u.csv").write_text("tube,y\nk,12\n")
    options = ["--unknowns", tmp_path / "u.csv", "--sample", "tube", "--reading", "A=3", "--blank"]
    first = run_json("calibrate", tmp_path / "s.csv", "y ~ x", *options, "--tolerance", "10%")
    again = json.loads(run(*shlex.split(first["remedy"]["command"])[1:], "--json").stdout)
    assert "x^2" in again["formula"]
    assert ([u["sample"] for u in again["unknowns"]], again["tolerance"]) == (["A", "k"], 0.1)
    assert False not in [standard["within_tolerance"] for standard in again["standards"]]
    assert "is subtracted" in " ".join(again["notes"])


def test_a_curve_whose_standards_pass_is_not_condemned():
    x = np.repeat([20.0, 40, 60, 80, 100, 120, 140, 160], 2)
    found = slopewise.calibrate("y ~ x", {"x": x, "y": x - 0.0007 * x**2 + 0.02 * NOISE})
    assert found.fit.verdict.level == "warning"
    assert found.verdict.sentence.startswith("Every standard reads back")
    assert "Do not rely" not in found.details()


def test_weights_that_do_not_help_are_not_recommended():
    x = np.repeat([1e-4, 1e-2, 1, 10, 100, 1000], 2)
    y = 5 + x + NOISE[:12] * (0.2 + 0.05 * x)
    assert slopewise.calibrate("y ~ x", {"x": x, "y": y}).weighting.recommended is None


def test_a_saved_calibration_keeps_its_curve_and_verdict(tmp_path):
    found = slopewise.calibrate("y ~ x", GROWING, 30, blank=True, tolerance=0.02)
    found.save(tmp_path / "c.json")
    loaded = slopewise.load(tmp_path / "c.json")
    again = loaded.calibrate(30)
    assert again.unknowns == found.unknowns
    assert "outside the tolerance" in again.verdict.sentence
    assert found.verdict.sentence.startswith(again.verdict.sentence)
    with pytest.raises(slopewise.DataError, match="tolerance of 2%"):
        loaded.calibrate(30, tolerance=0.2)


def test_replicates_side_by_side_are_one_unknown():
    wide = {"x": [*X[::2], None], "A1": [*EVEN["y"][::2], 7], "A2": [*EVEN["y"][1::2], 7.02]}
    found = slopewise.calibrate("A ~ x", wide, stack="A=A*", unknowns={"A1": [9], "A2": [9.1]})
    assert [(u.sample, u.readings) for u in found.unknowns] == [
        ("row 9", (7, 7.02)),
        ("1", (9, 9.1)),
    ]


def test_the_blank_follows_a_conversion_of_the_readings():
    plain = slopewise.calibrate("y ~ 0 + x", EVEN, 3, blank=True).unknowns[0]
    scaled = slopewise.calibrate("y ~ 0 + x", EVEN, 30, blank=True, convert={"y": 10}).unknowns[0]
    assert scaled.interval == pytest.approx(plain.interval)
