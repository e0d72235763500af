import numpy as np
import pytest
from helpers import mixed_table
from sklearn.metrics import r2_score

import slopewise
from slopewise.teaching.datasets import ANSCOMBE


def test_compare_is_on_the_same_rows_and_the_targets_own_scale():
    data = mixed_table(rows=30)
    data["z"][:3] = np.nan
    ranking = slopewise.compare(["y ~ x", "log(y) ~ x + z"], data)
    assert [fit.to_dict()["rows"]["used"] for fit in ranking.models] == [27, 27]
    misses = [
        data["y"][n]
        - slopewise.fit("log(y) ~ x + z", data, without=n + 1).predict(data)[n].estimate
        for n in range(3, 30)
    ]
    assert ranking.held_out[1].error == pytest.approx(np.sqrt(np.mean(np.square(misses))))


def test_compare_prefers_the_simpler_within_noise():
    rankings = [
        slopewise.compare(["y ~ x + z + g + w", "y ~ x + z + g"], mixed_table(n)) for n in range(40)
    ]
    assert sum(ranking.best for ranking in rankings) >= 38
    assert any(ranking.best == 1 and ranking.held_out[0].rank == 1 for ranking in rankings)
    assert slopewise.compare(["y ~ x", "y ~ x + x^2"], ANSCOMBE["II"]).best == 1


def test_compare_on_test_data_and_on_later_rows():
    data, test = mixed_table(0) | {"t": np.arange(80)[::-1]}, mixed_table(1)
    guesses = slopewise.fit("y ~ x + z", data).predict(test).estimates
    ranking = slopewise.compare(["y ~ x", "y ~ x + z"], data, test=test)
    assert ranking.held_out[1].r_squared == pytest.approx(r2_score(test["y"], guesses))
    guesses = slopewise.fit("y ~ x", data, without="1-20").predict(data).estimates
    ranking = slopewise.compare(["y ~ x", "y ~ x + z"], data, order="t")
    assert ranking.held_out[0].r_squared == pytest.approx(r2_score(data["y"][:20], guesses[:20]))
