import re

import numpy as np
import pytest

import slopewise


@pytest.mark.parametrize("seed", range(3))
def test_a_curves_gap_is_from_the_fitted_line_though_the_spread_fans(seed):
    random = np.random.default_rng(seed)
    x = random.uniform(1, 10, 400)
    y = x**2 + random.normal(size=400) * 0.05 * x**2
    fit = slopewise.fit("y ~ x", {"x": x, "y": y})
    (curve,) = (found for found in fit.findings if found.kind == "curve")
    said = float(re.search(r"by up to about ([\d.]+)", curve.sentence)[1])
    bent, straight = (np.polyval(np.polyfit(x, y, degree), x) for degree in (2, 1))
    assert said == pytest.approx(np.abs(bent - straight).max(), rel=0.15)
