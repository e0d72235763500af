from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import slopewise


@pytest.fixture
def frame():
    rng, n = np.random.default_rng(0), np.arange(36)
    x, a, b = rng.normal(size=36), np.array(["p", "q"])[n % 2], np.array(["u", "v", "w"])[n % 3]
    y = 1 + x * (1 + n % 2 + 2 * (n % 3)) + rng.normal(size=36) * 0.1
    return pd.DataFrame({"x": x, "a": a, "b": b, "y": y, "z": rng.normal(size=36)})


@pytest.mark.parametrize(
    "terms", ["x:a + x:b", "a + b + x:a + x:b", "0 + x:a + x:b", "x:a + x:a:b", "x:z + x:a"]
)
def test_no_column_is_redundant_or_lost(terms, frame, tmp_path):
    slopewise.fit(f"y ~ {terms}", frame).save(path := tmp_path / "model.json")
    ours, theirs = slopewise.load(path).terms(), smf.ols(f"y ~ {terms}", frame).fit()
    assert sorted(ours["estimate"]) == pytest.approx(sorted(theirs.params))


def test_a_saved_model_with_a_column_for_every_level(frame, tmp_path):
    old = slopewise.load(Path(__file__).parents[1] / "fixtures" / "every_level.json")
    old.save(path := tmp_path / "again.json")
    fitted = smf.ols("y ~ x:a + x:b", frame).fit().fittedvalues
    for model in (old, slopewise.load(path)):
        assert "x:b[u]" in model.terms()["term"]
        assert list(model.predict(frame).estimates) == pytest.approx(list(fitted))
