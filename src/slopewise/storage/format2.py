"""Saved format 2, field by field; docs/saved-models.md says what each holds.

A new field needs a default, for the files that lack it. Any other change needs a new version.
"""

from functools import partial

from slopewise.checks import finding
from slopewise.checks.diagnosis import Diagnosis, Influence
from slopewise.formula.expressions import Binary, Call, Name, Number
from slopewise.formula.terms import Formula
from slopewise.formula.tree import CALENDAR, Factor
from slopewise.inference.covariance import Cluster, Covariance, Freedom
from slopewise.inference.noise import NoiseProfile
from slopewise.inference.tails import Tails
from slopewise.model.design import Axis, Design
from slopewise.model.drivers import Base, Category, Fitted
from slopewise.model.effects import Absorbed, Effect
from slopewise.model.model import Model
from slopewise.model.solution import Solution
from slopewise.model.spec import Dropped
from slopewise.model.splines import Spline
from slopewise.model.totals import Totals
from slopewise.narrative.setting import Recovery, Setting
from slopewise.pipeline.result import Result
from slopewise.storage.codec import (
    ARRAY,
    FLAG,
    NUMBER,
    PACKED,
    PLACES,
    TEXT,
    WHOLE,
    Codec,
    later,
    many,
    one_of,
    optional,
    pairs,
    record,
)
from slopewise.tables.columns import AsCategory, AsGroups, Column, TimeFormat
from slopewise.units.changes import Change

_TEXTS, _ROWS, _MAYBE_TEXT = many(TEXT), many(WHOLE), optional(TEXT)
_SEASON = optional(Codec(lambda season: season, lambda v: v if v in CALENDAR else float(v)))
_KEY = one_of(
    category=(AsCategory, dict(name=TEXT, season=_SEASON)), groups=(AsGroups, dict(name=TEXT))
)
_INNER: Codec = later(lambda: _EXPRESSION)
_EXPRESSION: Codec = one_of(
    name=(Name, dict(name=TEXT)),
    number=(Number, dict(value=NUMBER)),
    call=(Call, dict(function=TEXT, argument=_INNER)),
    binary=(Binary, dict(operator=TEXT, left=_INNER, right=_INNER)),
)
_FACTOR = record(
    Factor, base=_EXPRESSION, power=WHOLE, as_category=FLAG, season=_SEASON, spline=WHOLE
)
_FORMULA = record(
    Formula, target=_EXPRESSION, terms=many(many(_FACTOR)), intercept=FLAG, absorbed=_TEXTS
)
_COLUMN = record(
    Column,
    kind=TEXT,
    unit=_MAYBE_TEXT,
    levels=_TEXTS,
    origin=optional(WHOLE),
    days_a_unit=NUMBER,
    ids=optional(PACKED),
    decimal=_MAYBE_TEXT,
    missing=_TEXTS,
    relabelled=_TEXTS,
    time_format=optional(
        record(
            TimeFormat, style=_MAYBE_TEXT, first_year=optional(WHOLE), day_start=optional(NUMBER)
        )
    ),
)
_AXIS = record(Axis, centre=NUMBER, scale=NUMBER)
_EFFECT = record(
    Effect, name=TEXT, masses=PACKED, shifts=PACKED, sets=optional(PACKED), implied=FLAG
)
_ABSORBED = record(Absorbed, effects=many(_EFFECT), df=WHOLE, total=NUMBER, singletons=WHOLE)
_DESIGN = record(
    partial(Design, implied_margins=False),
    formula=_FORMULA,
    variables=pairs(_KEY, _COLUMN),
    axes=many(_AXIS),
    target=_AXIS,
    absorbed=optional(_ABSORBED),
    focus=_TEXTS,
    splines=many(record(Spline, knots=many(NUMBER))),
    implied_margins=FLAG,
)
_DROPPED = record(Dropped, count=WHOLE, rows=_ROWS, reasons=pairs(TEXT, WHOLE))
_TOTALS = record(
    Totals, rows=WHOLE, observations=NUMBER, lows=ARRAY, highs=ARRAY, sums=ARRAY, dropped=_DROPPED
)
_SOLUTION = record(
    Solution,
    root=ARRAY,
    kept=PLACES,
    inverse=ARRAY,
    high=ARRAY,
    low=ARRAY,
    residual=NUMBER,
    exact=FLAG,
)
_MODEL = record(Model, design=_DESIGN, totals=_TOTALS, solution=_SOLUTION)
_COVARIANCE = record(
    Covariance,
    method=TEXT,
    df=NUMBER,
    matrix=optional(ARRAY),
    pinned=optional(ARRAY),
    cluster=optional(record(Cluster, column=TEXT, groups=WHOLE)),
    freedom=optional(record(Freedom, directions=ARRAY, dfs=ARRAY)),
    level=NUMBER,
    known_noise=optional(NUMBER),
)
_PHRASE: Codec = many(
    one_of(
        value=(finding.Value, dict(column=TEXT, value=NUMBER)),
        gap=(finding.Gap, dict(size=NUMBER)),
        estimate=(finding.Estimate, dict(term=TEXT, refitted=FLAG)),
        relations=(finding.Relations, {}),
        # Never written: only the migration from format 1 makes one.
        private=(finding.Private, dict(exact=later(lambda: _PHRASE), shared=TEXT)),
    )
)
_PROPOSAL = dict(formula=_FORMULA, without=_ROWS, weights=_MAYBE_TEXT, unconverted=FLAG)
_REMEDY = one_of(
    proposal=(finding.Proposal, _PROPOSAL), refit=(finding.Refit, dict(_PROPOSAL, model=_MODEL))
)
_FINDING = record(
    finding.Evidence,
    kind=TEXT,
    level=TEXT,
    headline=_PHRASE,
    phrase=_PHRASE,
    terms=_TEXTS,
    rows=_ROWS,
    refit=optional(_REMEDY),
    outcome=_PHRASE,
    beside=optional(_REMEDY),
    allowed_for=FLAG,
)
_DRIVER = one_of(
    base=(Base, dict(place=WHOLE)), category=(Category, dict(key=_KEY)), fitted=(Fitted, {})
)
_INFLUENCE = record(
    Influence, row=WHOLE, label=_MAYBE_TEXT, cooks_distance=NUMBER, pull=optional(ARRAY)
)
_DIAGNOSIS = record(
    Diagnosis,
    findings=many(_FINDING),
    unchecked=many(record(finding.Unchecked, kind=TEXT, reason=TEXT)),
    hc3=optional(_COVARIANCE),
    profile=optional(record(NoiseProfile, driver=_DRIVER, knots=ARRAY, noise=ARRAY)),
    tails=optional(record(Tails.of, knots=ARRAY, table=ARRAY)),
    press=NUMBER,
    extent=NUMBER,
    influence=optional(_INFLUENCE),
    remedy=optional(_FINDING),
)
_CHANGE = record(
    Change, column=TEXT, old=_MAYBE_TEXT, new=_MAYBE_TEXT, factor=NUMBER, offset=NUMBER, asked=TEXT
)
_SETTING = record(
    Setting,
    paths=_TEXTS,
    flags=_TEXTS,
    weights=_MAYBE_TEXT,
    counts=_MAYBE_TEXT,
    without=TEXT,
    notes=_TEXTS,
    changes=many(_CHANGE),
    means=_MAYBE_TEXT,
    least_squares=FLAG,
    asks=_TEXTS,
    ask_stages=many(WHOLE),
    recovery=optional(record(Recovery, tolerance=NUMBER, failed=WHOLE, working_range=many(NUMBER))),
    sigma=_MAYBE_TEXT,
)
CONTENT = record(
    Result, model=_MODEL, quoted=_COVARIANCE, diagnosis=optional(_DIAGNOSIS), setting=_SETTING
)
