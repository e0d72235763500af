"""Recognising time, and a sequence, from the data and not from a column's name."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from slopewise import special
from slopewise.arrays import Array, middle
from slopewise.checks.case import Case, Timeline
from slopewise.checks.scatter import Scatter, content_keys
from slopewise.checks.search.least_squares import Trial
from slopewise.errors import SlopewiseError
from slopewise.tables.columns import Column

FEWEST_ROWS = 12
_FIRST_YEAR, _LAST_YEAR, _FEWEST_TIMES, _MANY_TIMES = 1500, 2200, 4, 100
# Steps are even if this share of them is within a tenth of the usual one; series have gaps.
_EVEN = 0.8
_UNIQUE = 0.9
# A file sorted within a few groups still rises in this share of its steps; a noisy trend does not.
_SORTED = 0.85
# An order is worth the search if neighbours in it are this unlikely to be as alike by luck.
_SCREEN_CHANCE, _PASS_CHANCE = 0.04, 0.001
# A spline leaves a few percent of a random walk, and of a curve far less, or only its noise.
_CURVE_KNOTS, _ALL_CURVE, _MOSTLY_CURVE = 24, 0.004, 0.1
_MOST_FEATURES, _DRIFT_TERMS = 30, 8
_NEAR_TARGET, _ROWS_FOR_DRIFT = 0.9, 150


@dataclass(frozen=True)
class _Time:
    name: str
    values: Array
    is_calendar: bool
    distinct: int

    @property
    def is_unique(self) -> bool:
        return self.distinct >= _UNIQUE * len(self.values)

    @property
    def is_long(self) -> bool:
        return self.is_unique or self.distinct >= _MANY_TIMES


def with_timeline(case: Case, scatter: Scatter) -> Case:
    model, order = case.model, case.spec.order
    if order:
        column, values = case.table.columns[order], case.sample.chunk.values[order]
        calendar = bool((time := _as_time(case, order, column, values)) and time.is_calendar)
        return replace(case, timeline=Timeline(order, True, order, is_calendar=calendar))
    if not model.has_noise or model.df < FEWEST_ROWS - 2:
        return case
    times = sorted(_times(case), key=lambda time: (not time.is_unique, not time.is_calendar))
    sorted_by = _sorted_by(case, [time.name for time in times if time.is_calendar])
    # Rows at one time share an error, so many dates allow for more than the file's order does.
    orders: list[_Time | None] = [time for time in times if time.is_long]
    if not sorted_by and not any(t.is_unique and _one_way(t.values) == 1 for t in times):
        orders.append(None)
    orders += [time for time in times if not time.is_long]
    alike = list(islice((time for time in orders if _alike(case, scatter, time, len(orders))), 1))
    real = [time for time in times if time.is_calendar or time.name in model.ranges]
    time, sequence = next(iter(real), None), next(iter(alike), None)
    try:
        for name in {each.name for each in (time, sequence) if each} - set(case.table.columns):
            case = case.with_column(name)
    except SlopewiseError:  # Beyond the sample, the column is not what it seemed.
        return replace(case, timeline=Timeline(sorted_by=sorted_by))
    calendar = bool(time and time.is_calendar)
    named = time.name if time else None, bool(alike), sequence.name if sequence else None
    return replace(case, timeline=Timeline(*named, len(orders), calendar, sorted_by))


def _times(case: Case) -> Iterator[_Time]:
    design, sample, target = case.model.design, case.sample, case.sample.measures.block.target
    for name in (
        name for name in design.numeric[:_MOST_FEATURES] if name in design.formula.features
    ):
        if time := _as_time(case, name, design.variables[name], sample.chunk.values[name]):
            yield time
    for name, column, values in case.unused():
        if ((time := _as_time(case, name, column, values)) and time.is_calendar) or (
            time and _one_way(values) < 1 and _one_way(target[values.argsort()]) < _SORTED
        ):
            yield time


def _as_time(case: Case, name: str, column: Column, values: Array) -> _Time | None:
    if column.kind not in ("number", "time"):
        return None
    ordered = np.sort(values)
    first, last = float(ordered[0]), float(ordered[-1])
    if not math.isfinite(last - first):
        return None
    steps = ordered[1:] - ordered[:-1]
    time = _Time(name, values, column.kind == "time", int(np.count_nonzero(steps)) + 1)
    years = first >= _FIRST_YEAR and last <= _LAST_YEAR
    if time.distinct < _FEWEST_TIMES or not (time.is_calendar or years or time.is_unique):
        return None
    if time.is_calendar:
        return time
    steps = steps[steps > 0]
    even = _is_even(case, ordered, steps)
    if years and (_is_whole(ordered) or (even and steps.min() < 1)):
        return replace(time, is_calendar=True)
    return time if even and time.is_unique else None


def _is_whole(values: Array) -> bool:
    return np.array_equal(values, values.round())


def _is_even(case: Case, ordered: Array, steps: Array) -> bool:
    usual = middle(steps)
    if np.count_nonzero(np.abs(steps - usual) < usual / 10) >= _EVEN * len(steps):
        return True
    if case.sample.complete or ordered[-1] - ordered[0] >= steps.min() * len(case.table) / _EVEN:
        return False
    # A sample skips steps, but those it shows are multiples of the shortest.
    strides = steps / steps.min()
    return _is_whole(ordered) or bool(np.abs(strides - strides.round())[strides < 5].mean() < 0.1)


def _one_way(values: Array) -> float:
    """The share of changes that go the commoner way."""
    steps = values[1:] - values[:-1]
    ups, downs = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    # Two values in two runs are before and after, as in a series with a break.
    return max(ups, downs) / (ups + downs) if ups + downs > 1 else 0.0


def _sorted_by(case: Case, times: list[str]) -> str | None:
    design, values = case.model.design, case.sample.chunk.values
    for name in design.numeric[:_MOST_FEATURES]:
        enough = 1 if name in design.formula.features else _SORTED
        # A yes/no target is sorted when it changes once; a feature that does is a switch in time.
        split = enough < 1 and np.count_nonzero(np.diff(values[name])) == 1
        if name not in times and (split or _one_way(values[name]) >= enough):
            return name
    return None


def _drift(case: Case) -> list[Array]:
    """What would drift down a file of independent rows that is sorted by something else."""
    rows, columns = len(case.sample.chunk), []
    ranks = case.sample.measures.block.target.argsort(kind="stable").argsort() - (rows - 1) / 2
    # Sorted by a total or an average of which the target is a part.
    if rows >= _ROWS_FOR_DRIFT and abs(ranks @ np.arange(rows)) > _NEAR_TARGET * (ranks @ ranks):
        columns += list(_spline(rows, _DRIFT_TERMS))
    for name, column, values in case.unused():
        changes = values[1:] - values[:-1]
        if column.kind == "category" and np.count_nonzero(changes) < column.size <= _DRIFT_TERMS:
            columns += list(values == np.arange(column.size)[:, None])
        # A count or a date runs in even steps; a measurement does not.
        elif column.kind == "number" and _one_way(values) == 1:
            uneven = len(np.unique(changes)) > _DRIFT_TERMS
            if uneven and not _as_time(case, name, column, values):
                columns += list(_spline(rows, _DRIFT_TERMS))
    return columns


def _spline(rows: int, knots: int) -> Array:
    """Cubic B-splines along the rows, with even knots."""
    gaps = np.abs(np.linspace(0, knots + 1, rows) - np.arange(-1, knots + 3)[:, None])
    return np.asarray(np.maximum(2 - gaps, 0) ** 3 - 4 * np.maximum(1 - gaps, 0) ** 3)


def _score(residuals: Array, columns: list[Array] | Array) -> tuple[float, float]:
    """The lag-one correlation in standard errors once `columns` are fitted, and the share left."""
    fit = Trial(np.array(columns, np.float64), residuals)
    by_luck = -np.einsum("ij,ij->", fit.basis[:, 1:], fit.basis[:, :-1]) / max(fit.df, 1)
    seen = fit.residuals[1:] @ fit.residuals[:-1] / (fit.squares + 1e-300)
    return float((seen - by_luck) * math.sqrt(fit.df)), fit.squares / (residuals @ residuals)


def _alike(case: Case, scatter: Scatter, time: _Time | None, tried: int) -> bool:
    """Whether neighbours in this order, or with None in the file's, miss the fit alike."""
    model, needed = case.model, -special.ndtri(_SCREEN_CHANCE / tried)
    residuals = case.sample.measures.weighted
    if time:
        # Rows at one time are shuffled by their content, so the file's order plays no part.
        residuals = residuals[np.lexsort((content_keys(residuals, model.noise), time.values))]
    capped = residuals.clip(-4 * model.noise, 4 * model.noise)
    score = (capped[1:] @ capped[:-1] / (capped @ capped) + 1 / len(capped)) * len(capped) ** 0.5
    if not case.sample.complete and (not time or _one_way(time.values) == 1):
        # All the rows show any memory that matters plainly, and a false lead costs a pass.
        score = scatter.neighbours / model.residual * model.totals.rows**0.5
        needed = -special.ndtri(_PASS_CHANCE)
    if score < needed:
        return False
    if not time:
        # Sorting explains some of the runs, so what is left must be plain to see.
        return not (drift := _drift(case)) or _score(capped, drift)[0] >= 2 * needed
    if time.is_calendar or time.name not in model.ranges:
        return True
    # Even steps may be doses as well as times. Around a curve, only noise is left.
    score, left = _score(residuals, _spline(len(residuals), min(_CURVE_KNOTS, len(residuals) // 5)))
    return not (left < _ALL_CURVE or (left < _MOSTLY_CURVE and score < 2))
