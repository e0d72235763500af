import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import EXAMPLES, mixed_table

import slopewise
from slopewise.teaching.datasets import STUDY


@pytest.mark.parametrize("levels", [3, 12])
def test_intervals_against_statsmodels(levels):
    old, new = (pd.DataFrame(mixed_table(seed, 60, levels)) for seed in (0, 1))
    ours = slopewise.fit("y ~ x * z + g", old, weights="w", checks=False).predict(new).to_frame()
    theirs = smf.wls("y ~ x * z + g", old, weights=old.w).fit().get_prediction(new, weights=new.w)
    assert ours[:, 1:6].to_numpy() == pytest.approx(
        theirs.summary_frame().drop(columns="mean_se").values
    )


def test_extrapolation_is_flagged_and_rows_keep_their_place():
    predictions = slopewise.fit("score ~ hours", STUDY).predict({"hours": [5, None, 8]})
    assert [p.estimate for p in predictions] == pytest.approx([78, None, 105])
    assert [p.extrapolation for p in predictions] == [None, None, "range"]
    assert "3 h above" in predictions[2].sentence
    trees = slopewise.fit("volume ~ diameter + height", EXAMPLES / "trees.csv")
    assert trees.predict({"diameter": 20, "height": 64})[0].extrapolation == "combination"
    assert not any(p.extrapolation for p in trees.predict(EXAMPLES / "trees.csv"))


def test_an_empty_row_of_a_file_keeps_its_place(write):
    fit = slopewise.fit("y ~ x + z", mixed_table())
    assert [p.estimate is None for p in fit.predict(write("x,z\n1,50\n,\n2,50\n"))] == [
        False,
        True,
        False,
    ]


def test_a_logged_target_comes_back_as_a_median():
    prediction = slopewise.fit("log(y) ~ x", mixed_table()).predict({"x": 4})[0]
    assert prediction.estimate == pytest.approx(np.exp(prediction.fitted_scale.estimate))
    assert "median" in prediction.sentence


def test_intervals_follow_an_uneven_spread():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 10, 22_000)
    y = x + x * rng.normal(size=len(x))
    frame = slopewise.fit("y ~ x", {"x": x[:2000], "y": y[:2000]}).predict({"x": x}).to_frame()
    inside = (frame["prediction_low"].to_numpy() < y) & (y < frame["prediction_high"].to_numpy())
    assert [inside[x < 3].mean(), inside[x > 8].mean()] == pytest.approx([0.95, 0.95], abs=0.025)


def test_new_data_that_do_not_match():
    fit = slopewise.fit("y ~ x + g", mixed_table(), units={"x": "h"})
    known, unseen = fit.predict({"x": [1, 2], "g": ["k00", "new"]})
    assert (known.reason, unseen.estimate) == (None, None)
    assert 'g is "new", a level that the fit never saw. It knows "k00"' in unseen.sentence
    with pytest.raises(slopewise.UnitError, match="in kg here"):
        fit.predict({"x (kg)": [1], "g": ["k00"]})


def test_dates_count_from_the_fitted_origin():
    data = {"day": ["2026-03-01", "2026-03-02", "2026-03-04", "2026-03-05"], "y": [0, 2, 6, 8]}
    fit = slopewise.fit("y ~ day", data)
    assert fit.predict({"day": "11 March 2026"})[0].estimate == pytest.approx(20)
    assert fit.convert(day="h").predict({"day": "2026-03-11"})[0].estimate == pytest.approx(20)
