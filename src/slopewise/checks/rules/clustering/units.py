"""Panels whose units are in the formula: each has its own level, yet its rows may run together."""

import math
from collections.abc import Iterator

import numpy as np

from slopewise import special
from slopewise.arrays import Array
from slopewise.checks.case import Case
from slopewise.checks.rules.clustering.suspects import (
    FEWEST_GROUPS,
    NOTE_CHANCE,
    Suspect,
)
from slopewise.checks.scatter import content_keys
from slopewise.checks.search.ranking import numbered_in_order
from slopewise.formula.expressions import evaluate
from slopewise.tables.columns import AsCategory, AsGroups, Key, name_of

_MOST_UNITS, _MOST_ORDERS, _MOST_TIMES = 4, 4, 60


def units_in_the_model(case: Case, residuals: Array) -> Iterator[Suspect]:
    design, values = case.model.design, case.sample.chunk.values
    keys = [*map(AsGroups, design.formula.absorbed)]
    levelled = [k for k in design.levels if not (isinstance(k, AsCategory) and k.season)]
    if len(design.inputs) < 2:
        return
    coded = {key: numbered_in_order(values[key])[1] for key in (*keys, *levelled)}
    units = sorted(coded, key=lambda key: -coded[key].max())[:_MOST_UNITS]
    units = [key for key in units if coded[key].max() + 1 >= FEWEST_GROUPS]
    for key in units:
        orders = list(_orders(case, key, coded))[:_MOST_ORDERS]
        tests = [_neighbours(coded[key], order, residuals) for order in orders]
        evidence, correlation = max(tests, default=(0.0, 0.0))
        evidence -= math.log(max(1, len(orders) * len(units)))
        if key == units[0] and _has_a_lone_treatment(case, key, coded[key]):
            evidence = max(evidence, -math.log(NOTE_CHANCE))
        if evidence >= -math.log(NOTE_CHANCE):
            groups = int(coded[key].max()) + 1
            yield Suspect(name_of(key), coded[key], groups, correlation, evidence, in_model=True)


def _orders(case: Case, unit: Key, coded: dict[Key, Array]) -> Iterator[Array]:
    """What a unit's rows may be a sequence in."""
    chunk, timeline, model = case.sample.chunk, case.timeline, case.model
    if timeline.time and timeline.time != name_of(unit):
        yield chunk.values[timeline.time]
    if (
        timeline.sorted_by not in model.design.numeric
        or timeline.sorted_by in model.design.features
    ):
        yield chunk.numbers()
    yield from (codes for key, codes in coded.items() if key != unit and codes.max() > 1)
    numeric = (chunk.values[key] for key in model.design.features[:10] if key in model.ranges)
    yield from (values for values in numeric if 2 < len(np.unique(values)) <= _MOST_TIMES)


def _neighbours(codes: Array, order: Array, residuals: Array) -> tuple[float, float]:
    """The evidence that a unit's neighbouring rows miss alike, and their correlation."""
    known = np.flatnonzero(~np.isnan(residuals))
    # Rows at one time are shuffled by their content, so the file's order plays no part.
    rising = known[np.lexsort((content_keys(residuals[known], 1), order[known], codes[known]))]
    codes, residuals = codes[rising], residuals[rising]
    sizes = np.bincount(codes)[codes]
    # The table's residuals sum to zero in each unit, but those of a sample need not.
    residuals = residuals - np.bincount(codes, residuals)[codes] / sizes
    # Each unit on its own scale, so that a few noisy ones do not decide.
    scaled = residuals / np.sqrt(np.bincount(codes, np.square(residuals))[codes] / sizes + 1e-300)
    pairs = np.flatnonzero((np.diff(codes) == 0) & (sizes[1:] > 2))
    if not len(pairs):
        return 0.0, 0.0
    # A unit's own level makes its residuals sum to zero, and so run against each other.
    correlation = float(np.mean(scaled[pairs] * scaled[pairs + 1] + 1 / (sizes[pairs] - 1)))
    return -float(special.log_ndtr(-correlation * math.sqrt(len(pairs)))), correlation


def _has_a_lone_treatment(case: Case, unit: Key, codes: Array) -> bool:
    """Whether some yes-or-no term is yes in several rows, all of one unit."""
    model, design, block = case.model, case.model.design, case.sample.measures.block
    for column in (design.columns[place] for place in model.telling.tolist()):
        counts = (len(design.levels[key]) if key in design.levels else 0 for key in column.keys)
        binary = (model.ranges.get(key) == (0, 1) for key in column.keys)
        if all(count == 2 or is_binary for count, is_binary in zip(counts, binary, strict=True)):
            parts = [evaluate(design.bases[b], case.sample.chunk.values) for b, _ in column.powers]
            parts += [block.codes[key] == level for key, level in column.levels]
            treated = codes[np.all(parts, axis=0)] if parts else codes
            if len(treated) > 1 and not np.ptp(treated):
                return True
    return False
