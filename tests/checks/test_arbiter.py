"""Each way of settling between rivals has a table whose verdict is wrong without it."""

from dataclasses import replace

import pytest
from helpers import warned
from scenarios import planted

from slopewise.checks import diagnosis
from slopewise.checks.rules import RULES

CURVE, OUTLIER, SPREAD, PATTERN = "curve", "outlier", "uneven-spread", "pattern"
DEPENDENCE, LEFT_OUT, LEVERAGE = "dependence", "left-out-column", "leverage"
CLUSTERING, WRONG_TOOL, PILE = "clustering", "wrong-tool", "pile"

TAIL, CODE = "long-tail", "missing-code"

# The table (plants, rows, features, seed), and the warnings with and without the precedence.
PRECEDENCES = [
    ("MisfitOverScatter", ("exact_curve", 30, 1, 4), {CURVE}, {CURVE, OUTLIER}),
    ("SplineOverItsMisfit", ("exact_curve", 400, 2, 8), {CURVE}, {CURVE, TAIL}),
    ("ProportionalErrorsFirst", ("dilution", 6, 1, 9), {SPREAD}, {CURVE}),
    (
        "DriftOverOutliers",
        ("sequence memory excursion", 400, 2, 0),
        {DEPENDENCE},
        {DEPENDENCE, TAIL},
    ),
    ("CurveOverWeights", ("curve_where_wide", 600, 1, 3), {CURVE, SPREAD}, {SPREAD}),
    ("FarRowsOverCurve", ("swapped_cells", 200, 1, 1), {OUTLIER}, {CURVE}),
    ("FarRowsOverCurve", ("hidden_cluster parabola", 60, 1, 2), {CURVE, OUTLIER}, {CURVE}),
    ("FarRowsOverCurve", ("hidden_cluster", 200, 1, 0), {OUTLIER}, {CURVE}),
    (
        "LastingRunsOverCurve",
        ("sequence memory parabola", 150, 1, 3),
        {CURVE, DEPENDENCE},
        {DEPENDENCE},
    ),
    ("CurveBehindOutlier", ("parabola wild_row", 15, 1, 1), {CURVE, OUTLIER}, set()),
]
# A table with the cause alone, on which the symptom would be reported too.
SYMPTOMS = {
    (PATTERN, CURVE): ("forked", 200, 1, 15),
    (PATTERN, SPREAD): ("ring", 200, 1, 0),
    (LEFT_OUT, CURVE): ("unused_curve", 200, 1, 2),
    (LEFT_OUT, OUTLIER): ("unused_curve", 400, 2, 2),
    (LEFT_OUT, SPREAD): ("unused_spread", 200, 1, 2),
    (LEFT_OUT, PATTERN): ("unused_halves", 400, 2, 0),
    (WRONG_TOOL, OUTLIER): ("counts", 60, 1, 3),
    (WRONG_TOOL, TAIL): ("counts", 400, 2, 0),
    (WRONG_TOOL, PATTERN): ("counts", 200, 1, 4),
    (WRONG_TOOL, SPREAD): ("rare_yes", 200, 1, 0),
    (PILE, OUTLIER): ("mostly_zero", 60, 1, 1),
    (PILE, TAIL): ("mostly_zero", 400, 2, 0),
    (PILE, PATTERN): ("floored", 200, 1, 0),
    (PILE, SPREAD): ("floored", 200, 1, 0),
    (SPREAD, LEVERAGE): ("dilution", 5, 1, 0),
    (PATTERN, TAIL): ("forked", 200, 1, 3),
    (CLUSTERING, DEPENDENCE): ("groups in_runs", 280, 1, 0),
    (CLUSTERING, CURVE): ("few_tight_groups", 280, 1, 10),
    (CLUSTERING, PATTERN): ("few_tight_groups", 280, 1, 18),
    (DEPENDENCE, PATTERN): ("sequence weather", 400, 2, 6),
    (OUTLIER, "overfit"): ("wild_row", 18, 4, 0),
    (LEVERAGE, "overfit"): ("far_wild_row", 18, 4, 0),
    ("overfit", "idle-feature"): ("loud", 20, 9, 0),
    (CODE, OUTLIER): ("coded_feature", 300, 1, 0),
    (CODE, CURVE): ("coded_feature", 60, 1, 2),
    (CODE, LEVERAGE): ("coded_row", 40, 1, 0),
    (CODE, PILE): ("outage", 60, 1, 0),
    (CODE, PATTERN): ("outage", 40, 1, 0),
    (CODE, TAIL): ("outage", 40, 1, 0),
    (CODE, SPREAD): ("coded_rows", 40, 1, 0),
    (CODE, CLUSTERING): ("coded_rows", 60, 1, 0),
}


@pytest.fixture
def change_rule(monkeypatch):
    return lambda kind, **fields: monkeypatch.setitem(RULES, kind, replace(RULES[kind], **fields))


@pytest.mark.parametrize(("name", "table", "right", "wrong"), PRECEDENCES)
def test_a_precedence_decides_the_verdict(name, table, right, wrong, monkeypatch):
    assert warned(planted(*table)) == right
    others = [each for each in diagnosis.PRECEDENCES if type(each).__name__ != name]
    monkeypatch.setattr(diagnosis, "PRECEDENCES", others)
    assert warned(planted(*table)) == wrong


@pytest.mark.parametrize(("cause", "symptom"), SYMPTOMS)
def test_a_cause_is_reported_without_its_symptom(cause, symptom, change_rule):
    def reported():
        fit = planted(*SYMPTOMS[cause, symptom])
        # An idle feature is never more than a note.
        idle = {found.kind for found in fit.findings if found.kind == symptom == "idle-feature"}
        return warned(fit) | idle

    assert reported() == {cause}
    change_rule(cause, explains=tuple(set(RULES[cause].explains) - {symptom}))
    assert symptom in reported()


@pytest.mark.parametrize(
    ("plant", "kind"),
    [("yes_or_no", WRONG_TOOL), ("mostly_zero", PILE), ("top_coded", PILE), ("gaps", "lost-rows")],
)
def test_a_plant_has_one_cause(plant, kind):
    assert all(warned(planted(plant, 200, 2, seed)) - {CURVE} == {kind} for seed in range(5))


def test_a_row_that_decides_the_fit_is_set_aside_from_the_searches(change_rule):
    table = "far_wild_row", 200, 1, 0
    assert warned(planted(*table)) == {LEVERAGE}
    change_rule(LEVERAGE, sets_aside=None)
    assert warned(planted(*table)) == {LEVERAGE, OUTLIER}


def test_outliers_are_sought_with_the_autocorrelation_left_in(change_rule):
    table = "sequence memory excursion", 200, 1, 38
    assert warned(planted(*table)) == {DEPENDENCE}
    change_rule(OUTLIER, rival=replace(RULES[OUTLIER].rival, unremedied=()))
    assert warned(planted(*table)) == {DEPENDENCE, CURVE}


def test_every_precedence_and_symptom_has_a_table():
    assert {type(p).__name__ for p in diagnosis.PRECEDENCES} == {row[0] for row in PRECEDENCES}
    assert {(k, symptom) for k, rule in RULES.items() for symptom in rule.explains} == set(SYMPTOMS)


@pytest.mark.parametrize("table", [("multiplied", 200, 1, 0), ("product", 600, 1, 8)])
def test_what_the_refit_mends_unasked_is_no_second_warning(table):
    fit = planted(*table)
    assert warned(fit) == {CURVE}
    assert fit.remedy.formula == "log(y) ~ x1"
