"""The changes of formula that may straighten a bend, from the easiest to read."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.checks.case import Case
from slopewise.checks.rules.curve.bends import Bend, find_bend
from slopewise.checks.rules.scales import logged_feature
from slopewise.checks.search.rule import Step
from slopewise.checks.search.scene import scene_of
from slopewise.formula.expressions import Call, Expression, Name, evaluate
from slopewise.formula.terms import Formula
from slopewise.formula.tree import Factor
from slopewise.model.design import Design
from slopewise.model.drivers import Base, Category, Driver, Fitted

_SPLINE_SIZES, _ROWS_A_SPLINE_TERM = (3, 4, 6, 9, 14, 24), 3
_MOST_FEATURES, _FEW_LEVELS, _MOST_LEVELS = 6, 5, 24
# A slope for each of more levels than this is no refit that anyone could read.
_MOST_SLOPES = 30
# A bend that is known of needs less evidence to be still there than to be found.
_STILL_THERE = 3.0
# A spline needs a log scale only if the mean lies this many SDs above the median.
_SKEWED = 0.2


def cures(case: Case, features: tuple[Driver, ...]) -> Iterator[list[Step]]:
    design = case.model.design
    factors = [None if isinstance(f, Fitted) else f.factor(design) for f in features]
    numeric = [f for f in features if isinstance(f, Base)]
    if factors == [None]:
        numeric = [*map(Base, range(min(len(design.bases), _MOST_FEATURES)))]
    bases = [design.bases[feature.place] for feature in numeric]
    step = partial(Step, Bend.kind, settles=partial(_is_straight, factors))
    whole = [*map(step, _of_the_whole(case, factors))]
    plain = [step(formula) for base in bases for formula in _plain(case, base)]
    few_levels = all(
        len(design.levels[f.key]) <= _FEW_LEVELS for f in features if isinstance(f, Category)
    )
    yield from [whole, plain] if len(factors) == 2 and few_levels else [whole + plain]
    for size in _SPLINE_SIZES if len(numeric) == len(factors) == 1 else _SPLINE_SIZES[:2]:
        if size * _ROWS_A_SPLINE_TERM <= case.model.totals.rows:
            yield [step(formula) for base in bases for formula in _splines(case, base, size)]
    if len(numeric) == len(factors) == 1:
        yield [step(formula, settles=None) for formula in as_levels(case, numeric[0].place)]


def as_levels(case: Case, place: int) -> Iterator[Formula]:
    """A feature of few values, each with its own mean."""
    formula, base = case.spec.formula, case.model.design.bases[place]
    own = [term for term in formula.terms if any(factor.base == base for factor in term)]
    if isinstance(base, Name) and own == [(Factor(base),)]:
        count = len(np.unique(case.sample.chunk.values[base.name]))
        if 2 < count <= min(_MOST_LEVELS, case.model.totals.rows / _ROWS_A_SPLINE_TERM):
            levels = (Factor(base, as_category=True),)
            yield replace(formula, terms=tuple(levels if t in own else t for t in formula.terms))


def _of_the_whole(case: Case, factors: list[Factor | None]) -> Iterator[Formula]:
    formula, design = case.spec.formula, case.model.design
    pairs = [tuple(filter(None, factors))] if len(factors) == 2 else []
    if factors == [None]:
        mains = [Factor(base) for base in design.bases]
        few = (key for key, levels in design.levels.items() if len(levels) <= _MOST_SLOPES)
        mains = [*mains, *(Category(key).factor(design) for key in few)][:_MOST_FEATURES]
        pairs = [(one, other) for n, one in enumerate(mains) for other in mains[n + 1 :]]
    for pair in pairs:
        # Each level then has its own curve, since the spline already holds the straight line.
        bent = formula.splines if any(map(design.category_of, pair)) else ()
        curves = {Factor(spline.base): spline for spline in bent}
        yield formula.plus(tuple(curves.get(factor, factor) for factor in pair))
    if not formula.intercept:
        yield replace(formula, intercept=True)


def _plain(case: Case, base: Expression) -> Iterator[Formula]:
    formula = case.spec.formula
    held = [factor for factor in formula.factors if factor.base == base]
    if any(factor.spline for factor in held):
        return
    powers = {factor.power for factor in held}
    if power := 2 if powers == {1} else 1 if 1 not in powers else 0:
        yield formula.plus((Factor(base, power),))
    if powers == {1} and (change := logged_feature(case, base)):
        yield change


def _splines(case: Case, base: Expression, size: int) -> Iterator[Formula]:
    formula = case.spec.formula
    if any(factor.base == base and factor.spline >= size for factor in formula.factors):
        return
    scales = [(formula, base)]
    if (change := logged_feature(case, base)) and _is_skewed(case, base):
        scales.append((change, Call("log", base)))
    for scaled, along in scales:
        spline = Factor(along, spline=size)
        own = [term for term in scaled.terms if len(term) == 1 and term[0].base == along]
        if own:
            terms = ((spline,) if term in own else term for term in scaled.terms)
            yield replace(scaled, terms=tuple(dict.fromkeys(terms)))


def _is_skewed(case: Case, base: Expression) -> bool:
    values = evaluate(base, case.sample.chunk.values)
    return bool(values.mean() - np.median(values) > _SKEWED * values.std())


def _is_straight(factors: list[Factor | None], trial: Case) -> bool:
    drivers = tuple(_feature_in(trial.model.design, factor) for factor in factors)
    left = find_bend(scene_of(trial), drivers, _STILL_THERE)
    return not (left and left.matters)


def _feature_in(design: Design, factor: Factor | None) -> Driver:
    """`factor` is of the first model, and this one may have its log instead."""
    if factor is None:
        return Fitted()
    if key := design.category_of(factor):
        return Category(key)
    known = (base for base in (factor.base, Call("log", factor.base)) if base in design.bases)
    return Base(next(map(design.bases.index, known), 0))
