import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table, run, run_json

import slopewise
from slopewise.sklearn import SlopewiseRegressor


@pytest.mark.parametrize("empty", [("k00", "p"), ("k00", "q"), ("k02", "q")])
def test_an_empty_cell_has_no_prediction_and_the_rest_have_their_means(empty):
    whole = pd.DataFrame(mixed_table())
    data = whole[(whole.g != empty[0]) | (whole.h != empty[1])]
    cells = whole[["g", "h"]].drop_duplicates()
    means = data.groupby(["g", "h"]).y.mean()
    predictions = slopewise.fit("y ~ g * h", data).predict(cells)
    for cell, prediction in zip(map(tuple, cells.values), predictions, strict=True):
        assert prediction.estimate == pytest.approx(means.get(cell))
        assert (f"where g is {cell[0]} and h is {cell[1]}," in prediction.sentence) or cell != empty


def test_a_row_off_an_exact_relation():
    data = mixed_table()
    data["total"] = data["x"] + data["z"]
    fit, new = slopewise.fit("y ~ x + z + total", data), {"x": [2, 2, 1e12 / 3], "z": 50}
    on, off, far = fit.predict(new | {"total": [52, 53, 1e12 / 3 + 50]})
    sound = slopewise.fit("y ~ x + z", data).predict(new).estimates
    assert [on.estimate, off.estimate, far.estimate] == pytest.approx([sound[0], None, sound[2]])
    assert "x, z and total" in off.reason


def test_a_feature_that_absorbed_levels_fix(tmp_path):
    data = pd.DataFrame(mixed_table(levels=8))
    data.loc[0, "g"] = "alone"
    data["size"] = data.groupby("g").z.transform("mean")
    fit = slopewise.fit("y ~ x + size | g + h", data)
    fit.save(tmp_path / "m.json")
    expected = slopewise.fit("y ~ x | g + h", data).predict(data).estimates
    for model in (fit, slopewise.load(tmp_path / "m.json")):
        assert model.predict(data).estimates == pytest.approx(expected)
        assert np.isnan(model.predict(data[1:].assign(size=40)).estimates).all()


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ x | g"])
def test_an_unseen_level_does_not_stop_a_file(formula, tmp_path, write):
    model, out = tmp_path / "m.json", tmp_path / "out.csv"
    slopewise.fit(formula, mixed_table()).save(model)
    new = write("x,g\n" + "1,k00\n2,new\n,k01\n" * 2)
    reasons = [None, "g has a level that the fit never saw", "x is missing"] * 2
    rows = run_json("predict", model, new, "--rows", out)["predictions"]
    assert [(row["reason"], row["estimate"] is None) for row in rows] == [
        (reason, bool(reason)) for reason in reasons
    ]
    assert pd.read_csv(out).reason.fillna("").tolist() == [reason or "" for reason in reasons]
    assert f"because {reasons[1]}: 2 rows" in run("predict", model, new).stdout
    assert run("predict", model, "--at", "x=1", "--at", "g=new").returncode == 2
    assert slopewise.load(model).predict({"x": 1, "g": "new"})[0].reason == reasons[1]


def test_compare_counts_test_rows_that_it_cannot_predict():
    new = mixed_table(1)
    new["g"][:3] = "new"
    ranking = slopewise.compare(["y ~ x", "y ~ x + g"], mixed_table(), test=new)
    assert "3 rows could not be predicted" in ranking.notes[-1]


def test_the_regressor_warns_of_an_arbitrary_prediction():
    data = mixed_table()
    regressor = SlopewiseRegressor().fit(np.column_stack([data["x"], 2 * data["x"]]), data["y"])
    with pytest.warns(UserWarning, match="arbitrary in 1 row:"):
        assert np.isfinite(regressor.predict([[1, 2], [1, 3]])).all()
