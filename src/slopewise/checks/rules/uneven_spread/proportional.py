"""Errors that are a share of the signal, as in a dilution series. Few rows can show that."""

from dataclasses import replace

import numpy as np

from slopewise.arrays import Array
from slopewise.checks.case import Case
from slopewise.checks.rules.uneven_spread.variance import VarianceModel
from slopewise.checks.search.scene import Scene
from slopewise.formula.expressions import Name
from slopewise.model.drivers import Base

# A tight line along one positive feature that spans this many fold, with most values low.
FOLD, LOW_SHARE, TIGHT, FEWEST_SPARE_ROWS = 20, 0.4, 0.95, 3
# Such a design nearly always has such errors, so these odds (as a log) are enough.
_ENOUGH = 1.0
# The scene holds its values to nine decimals, so a blank comes back as about this share.
_ROUNDED = 1e-8
# The SD as a power of x, and how much likelier (as a log) each must be than the usual one.
_POWERS = {0.5: 1.5, 1.0: 0.0}


def is_dilution(case: Case) -> bool:
    model, design = case.model, case.model.design
    if len(design.features) != 1 or len(design.bases) != 1 or case.spec.weights or design.absorbed:
        return False
    if not isinstance(base := design.bases[0], Name) or model.df < FEWEST_SPARE_ROWS:
        return False
    low, high = case.ranges[base.name]
    if low < 0 or not model.r_squared >= TIGHT:
        return False
    values = case.sample.chunk.values[base.name]
    return bool(
        FOLD * (low or blank_shift(values)) <= high and np.median(values) <= LOW_SHARE * high
    )


def blank_shift(values: Array) -> float:
    """A blank's error is not zero. It is taken to be like that of the lowest standard."""
    return float(values[values > 0].min(initial=values.max())) if values.min() <= 0 else 0.0


def _restricted_likelihood(scene: Scene, sizes: Array) -> float:
    weighted = replace(scene, root=scene.root / sizes)
    columns = weighted.whiten(weighted.columns)
    spread = np.linalg.slogdet(columns @ columns.T + 1e-12 * np.eye(len(columns)))[1]
    squares = scene.df * np.log(weighted.fit.squares + 1e-300)
    return float(-(squares + spread) / 2 - np.log(sizes).sum())


def find_proportional(scene: Scene) -> VarianceModel | None:
    driver = Base(0)
    along = scene.along(driver)
    values = scene.model.design.axes[0].raw(scene.working(driver, along))
    if scene.df < FEWEST_SPARE_ROWS or not np.ptp(values):
        return None
    values = np.where(values > _ROUNDED * values.max(), values, 0)
    values += blank_shift(values)
    values = values / np.exp(np.log(values).mean())
    even = _restricted_likelihood(scene, np.ones(len(values)))
    odds = {power: _restricted_likelihood(scene, values**power) - even for power in _POWERS}
    evidence, power = max(odds.values()), max(odds, key=lambda power: odds[power] - _POWERS[power])
    if evidence < _ENOUGH:
        return None
    sizes = values**power
    sizes = sizes * replace(scene, root=scene.root / sizes).fit.noise
    knots, first = np.unique(along, return_index=True)
    narrow, wide = ((float(knots[end]), float(sizes[first[end]])) for end in (0, -1))
    some = np.unique(np.linspace(0, len(knots) - 1, 24).astype(np.intp))
    profile = knots[some], sizes[first[some]]
    return VarianceModel(driver, evidence, True, *profile, narrow, wide, proportional=power)
