import numpy as np
import pandas as pd
import pytest
from helpers import finding, mixed_table, warned

import slopewise


def patchy(rows=400):
    data, rng = pd.DataFrame(mixed_table(rows=rows)), np.random.default_rng(1)
    for name, share in {"pool": 0.8, "fence": 0.6, "porch": 0.01}.items():
        data[name] = np.where(rng.random(rows) < share, np.nan, rng.normal(size=rows))
    return data


@pytest.mark.parametrize("rows", [400, 100_000])
def test_the_columns_responsible_and_the_rows_that_come_back(rows):
    data = patchy(rows)
    found = finding(slopewise.fit("y ~ .", data), "lost-rows")
    back = len(data.drop(columns=["pool", "fence"]).dropna()) - len(data.dropna())
    assert (found.level, found.terms) == ("warning", ("pool", "fence"))
    assert f"Without pool and fence, {back:,} rows come back" in found.sentence


def test_a_few_gaps_and_rows_left_out_as_asked_do_not_count():
    data = patchy()
    assert "lost-rows" not in warned(slopewise.fit("y ~ x + porch", data, without="1-300"))
    asked = (np.flatnonzero(data.pool.isna()) + 1).tolist()
    assert "lost-rows" not in warned(slopewise.fit("y ~ x + pool", data, without=asked))


def test_nobody_is_told_to_do_without_the_target():
    found = finding(slopewise.fit("pool ~ x + porch", patchy()), "lost-rows")
    assert found.terms == ("pool",)
    assert "Without" not in found.sentence


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + pool + street", {}),
        ("y ~ pool:lit", {}),
        ("y ~ pool + C(x)", {}),
        ("y ~ pool + never", {}),
        ("y ~ pool | x", {}),
        ("y ~ x + pool", {"cluster": "street"}),
    ],
)
def test_an_error_names_the_columns_that_lost_the_rows(formula, options):
    data = patchy()
    data["street"] = np.where(data.pool.isna(), "gravel", "paved")
    data["lit"], data["never"] = 1.0 * data.pool.isna(), data.x.where(data.pool.isna())
    with pytest.raises(
        slopewise.SlopewiseError, match=f"pool( is missing)? in {data.lit.sum():.0f}"
    ):
        slopewise.fit(formula, data, **options)


def test_a_score_warns_of_rows_with_no_prediction():
    data = patchy()
    assert "lost-rows" in warned(slopewise.score(data.y, data.y + data.pool))
