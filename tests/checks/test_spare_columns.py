import numpy as np
import pandas as pd
import pytest

import slopewise
from slopewise.checks.search.ranking import numbered_in_order


@pytest.mark.parametrize("values", [[3, -1, 3, 7], [0.5, 0.25, 0.5, 2], [1e300, 0, 1e300, 5]])
def test_values_are_numbered_in_their_order(values):
    distinct, places = np.unique(values, return_inverse=True)
    count, numbered = numbered_in_order(np.array(values))
    assert (count, numbered.tolist()) == (len(distinct), places.tolist())


@pytest.mark.parametrize("gaps", [0, 20])
@pytest.mark.parametrize("kind", ["number", "two levels"])
def test_a_confounder_is_found_among_many_idle_columns(kind, gaps):
    rng = np.random.default_rng(0)
    z = rng.normal(size=300) if kind == "number" else rng.choice([-1.0, 1.0], 300)
    x = z + rng.normal(size=300)
    data = pd.DataFrame(rng.normal(size=(300, 20))).add_prefix("idle")
    data["z"] = z if kind == "number" else np.where(z > 0, "yes", "no")
    data.iloc[:gaps, 10:] = None
    data = data.assign(x=x, y=3 * z - x + 3 * rng.normal(size=300))
    findings = slopewise.fit("y ~ x", data).findings
    assert [f.terms for f in findings if f.kind == "left-out-column"] == [("z", "x")]
