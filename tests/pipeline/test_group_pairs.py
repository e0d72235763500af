import numpy as np
import pytest
from helpers import EXAMPLES
from scipy import stats

import slopewise
from slopewise.inference.independent_pairs import compare_pairs


def test_pairs_are_welchs_tests_times_their_number():
    rng = np.random.default_rng(1)
    samples = [rng.normal(mean, sd, n) for mean, sd, n in [(0, 1, 9), (3, 2, 20), (1, 0.3, 5)]]
    columns = np.transpose([(s.mean(), stats.sem(s), len(s) - 1) for s in samples])
    for higher, lower, margin, p_value in zip(*compare_pairs(*columns, 0.95)[1:], strict=True):
        theirs = stats.ttest_ind(samples[higher], samples[lower], equal_var=False)
        assert p_value == pytest.approx(min(1, 3 * theirs.pvalue))
        assert margin == pytest.approx(np.ptp(theirs.confidence_interval(1 - 0.05 / 3)) / 2)


@pytest.mark.parametrize("count", [6, 30, 300])
def test_equal_slopes_are_seldom_said_to_differ(count):
    rng, alarms = np.random.default_rng(2), 0
    for _ in range(300):
        sds, dfs = rng.uniform(1, 3, count), np.full(count, 8.0)
        errors = sds * np.sqrt(rng.chisquare(dfs) / dfs)
        alarms += compare_pairs(rng.normal(0, sds), errors, dfs, 0.95).differing > 0
    assert alarms <= 21


def test_one_odd_slope_among_thousands():
    values = np.random.default_rng(3).normal(size=2000)
    values[77] = 40
    found = compare_pairs(values, np.ones(2000), np.full(2000, 30.0), 0.95)
    assert (found.differing, found.higher.tolist()) == (1999, [77])


def test_the_print_the_json_and_the_report_name_the_groups(tmp_path):
    groups = slopewise.fit("after ~ before", EXAMPLES / "anorexia.csv", by="treatment")
    (pairs,) = groups.to_dict()["pairs"]
    assert (pairs["differing"], pairs["differences"][0]["groups"]) == (1, ["CBT", "Cont"])
    groups.report(tmp_path / "by.html")
    for text in (str(groups), (tmp_path / "by.html").read_text(encoding="utf-8")):
        for part in ("higher in CBT than in Cont", "Intercept", "0.26 to 1.44"):
            assert part in " ".join(text.split())
