"""The sample as the searches see it."""

import numpy as np
import pytest
from helpers import finding, mixed_table, warned
from scipy import stats

import slopewise
from slopewise.checks.rules.curve.bends import hinges
from slopewise.checks.search.scene import nested_gains, scene_of
from slopewise.pipeline.fitting import fit_data


def scene_for(formula, data, **options):
    return scene_of(fit_data(data, formula, options).require_data().case)


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ 0 + x + z"])
@pytest.mark.parametrize("weights", [None, "w"])
def test_fitting_a_scene_is_fitting_the_table(formula, weights):
    data = mixed_table()
    scene, fit = (
        scene_for(formula, data, weights=weights),
        slopewise.fit(formula, data, weights=weights),
    )
    assert scene.fit.noise == pytest.approx(1)
    assert scene.fit.leverage == pytest.approx(fit.rows()["leverage"].to_numpy()[scene.numbers - 1])
    wider = slopewise.fit(formula + " + w", data, weights=weights)
    gains, _ = nested_gains(scene, data["w"][scene.numbers - 1][None, None])
    lost = fit.sums_of_squares.residual - wider.sums_of_squares.residual
    assert gains[0, 0] == pytest.approx(lost / fit.residual_sd**2)


def test_drivers_are_standardised_counted_and_ranked_with_their_ties():
    data = mixed_table()
    data["x"] = np.round(data["x"])
    scene = scene_for("y ~ x + z", data)
    x = data["x"][scene.numbers - 1]
    assert scene.values[0] == pytest.approx(stats.zscore(x), abs=1e-8)
    assert scene.distinct[:2].tolist() == [len(set(x)), 80]
    assert scene.ranks[0] == pytest.approx((stats.rankdata(x) - 0.5) / 80)


def test_the_stated_scatter_is_true_whatever_the_scale_of_the_weights():
    rng = np.random.default_rng(0)
    g = np.repeat(["calm", "wild"], 1000)
    data = {"g": g, "y": rng.normal(0, np.where(g == "wild", 60, 10)), "w": np.full(2000, 400)}
    for weights in (None, "w"):
        sentence = finding(slopewise.fit("y ~ g", data, weights=weights), "uneven-spread").sentence
        assert float(sentence.split("SD is about ")[1].split()[0]) == pytest.approx(60, rel=0.1)


def test_large_counts_are_thinned_evenly():
    x = np.arange(40.0)
    data = {"x": x, "y": (x - 20) ** 2, "n": 1000 * (1 + x % 2)}
    copies = np.bincount(scene_for("y ~ x", data, counts="n").numbers)[1:]
    assert copies.sum() < 20_000
    assert copies == pytest.approx(data["n"] * copies.sum() / data["n"].sum(), abs=1)
    assert warned(slopewise.fit("y ~ x", data, counts="n")) == {"curve"}


@pytest.mark.parametrize("seed", range(5))
def test_columns_that_repeat_the_scene_or_each_other_gain_nothing(seed):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, 2, 300)
    scene = scene_for("y ~ x", {"x": x, "y": np.sqrt(x) + rng.normal(size=300)})
    crowded = hinges(scene.values[0], scene.ordered[0, 4:-4:12])
    wider, new = scene.with_columns(crowded), rng.normal(size=300)
    gains, terms = nested_gains(wider, np.vstack([crowded, new, 2 * new])[None])
    assert terms[0].tolist() == [0] * len(crowded) + [1, 1]
    lost = wider.fit.squares - wider.with_columns(new[None]).fit.squares
    assert gains[0, -1] == pytest.approx(lost, rel=0.02)
