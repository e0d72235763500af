import pickle

import numpy as np
import pytest
from helpers import mixed_table, run, run_json

import slopewise


def line(low, high):
    x = np.linspace(low, high, 12)
    return slopewise.fit("y ~ x", {"x": x, "y": x + np.cos(np.arange(12)) / 1e6}, checks=False)


@pytest.mark.parametrize(
    ("ends", "typed", "values"),
    [
        ((1, 10), "6,8", [6, 8]),
        ((1, 10), "6.5, 8", [6.5, 8]),
        ((500, 3000), "1,200", [1200]),
        ((1, 10), "5,000", [5000]),
        ((50, 300), "100,200", [100, 200]),
        ((50, 300), "100,200,400", [100, 200, 400]),
        ((500, 3000), "1,200;1,500", [1200, 1500]),
        ((500, 3000), "1,200, 1,500", [1200, 1500]),
        ((500, 3000), "1,000..2,000:500", [1000, 1500, 2000]),
        ((1, 10), "2..5", [2, 3, 4, 5]),
        ((1, 10), "0..0.3:0.1,7", [0, 0.1, 0.2, 0.3, 7]),
        ((1, 10), "1..-1", [1, 0, -1]),
    ],
)
def test_lists_and_ranges(ends, typed, values):
    assert line(*ends).predict(at={"x": typed}, decimal=".").estimates == pytest.approx(
        values, abs=0.01
    )


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("1,200", "unclear"),
        ("0,500,1,500", "unclear"),
        ("1..5:0", "Cannot read the range"),
        ("1..b", "Cannot read the range"),
        ("0..1e9:1", "10,000 rows"),
    ],
)
def test_what_cannot_be_read_is_refused(typed, message):
    with pytest.raises(slopewise.SlopewiseError, match=message):
        line(1, 3000).predict(at={"x": typed})


def test_a_thousand_far_outside_the_data_is_not_taken_for_a_list():
    with pytest.raises(slopewise.DataError, match='--at "x=1;200" for 2 values'):
        line(1, 5).predict(at={"x": "1,200"})


def test_a_decimal_comma_stays_one_value(write):
    fit = slopewise.fit("y ~ x", write("x;y\n1,5;3\n2,5;5\n3,5;7\n"))
    assert fit.predict(at={"x": "6,8"}).estimates == pytest.approx([13.6])
    assert fit.predict(at={"x": "1,5;2..3:0,5"}).estimates == pytest.approx([3, 4, 5, 6])


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ x | g"])
def test_a_level_may_hold_a_comma(formula):
    data = mixed_table() | {"g": ["a", "b", "a,b", "Bonn, DE"] * 20}
    fit = slopewise.fit(formula, data, checks=False)
    read = {"Bonn, DE": ["Bonn, DE"], "b,a": ["b", "a"], "a,b;": ["a,b"], "a;b": ["a", "b"]}
    for typed, levels in read.items():
        assert fit.predict(at={"x": 1, "g": typed}).at["g"] == levels
    with pytest.raises(slopewise.DataError, match="unclear"):
        fit.predict(at={"x": 1, "g": "a,b"})


def test_the_command_gives_every_combination(tmp_path):
    fit = slopewise.fit("y ~ x + z", mixed_table())
    fit.save(model := tmp_path / "model.json")
    arguments = "predict", model, "--at", "x=1..3", "--at", "z=50", "--at", "z=60"
    rows = run_json(*arguments)["predictions"]
    expected = fit.predict({"x": [1, 1, 2, 2, 3, 3], "z": [50, 60] * 3}).estimates
    assert [row["estimate"] for row in rows] == pytest.approx(expected)
    assert rows[3]["at"] == {"x": "2", "z": "60"}
    assert "\n  2  60  " in run(*arguments).stdout


@pytest.mark.parametrize(("target", "back"), [("log(y)", np.exp), ("I(1/y)", np.reciprocal)])
def test_a_transformed_target_is_predicted_in_its_own_units(target, back):
    x = np.linspace(1, 2, 40)
    y = back(1 + x + np.random.default_rng(0).normal(0, 0.02, 40))
    predictions = slopewise.fit(f"{target} ~ x", {"x": x, "y": y}).predict({"x": x})
    assert predictions.estimates == pytest.approx(back(predictions.fitted_scale_estimates))
    first, row = predictions[0], predictions.to_frame().row(0, named=True)
    ends = sorted(back(np.array(first.fitted_scale.prediction_interval)))
    assert first.prediction_interval == pytest.approx(ends)
    assert [row["prediction_low"], row["prediction_high"]] == pytest.approx(ends)
    assert predictions.to_dict()["predictions"][0]["estimate"] == first.fitted_scale.estimate
    score = slopewise.score(y, predictions.estimates)
    assert score.r_squared > 0.98
    copy = pickle.loads(pickle.dumps(score))  # noqa: S301 - its own bytes
    assert (copy.to_dict(), str(copy)) == (score.to_dict(), str(score))
