"""Who wins, where evidence cannot settle between two explanations of the residuals."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slopewise.checks.rules.curve.bends import Bend, find_bend
from slopewise.checks.rules.dependence import Autocorrelation, find_autocorrelation
from slopewise.checks.rules.outlier.search import Outliers, find_outliers, worst_row
from slopewise.checks.rules.uneven_spread.variance import VarianceModel
from slopewise.checks.search.competition import Competition, Precedence
from slopewise.checks.search.scene import Cause
from slopewise.model.drivers import Category, Fitted


class MisfitOverScatter(Precedence):
    """A spline only approximates a very strong bend, and what is small beside it is misfit."""

    VERY_STRONG, MISFIT_SHARE, SDS = 3.0, 0.75, 3

    def review(self, search: Competition, cause: Cause, others: Sequence[Cause]) -> Cause | None:
        if isinstance(cause, Outliers) and np.abs(cause.offsets).max() < self._misfit(search):
            return None
        if isinstance(cause, VarianceModel) and cause.wide[1] < self._misfit(search) / self.SDS:
            return replace(cause, matters=False)
        return cause

    def _misfit(self, search: Competition) -> float:
        sizes = (
            np.abs(bend.offsets(search.scene(search.others(Bend.kind), "weighted"))).max()
            for bend in search.admitted(Bend.kind)
            if bend.smooth != 1 and bend.size > self.VERY_STRONG
        )
        return self.MISFIT_SHARE * float(max(sizes, default=0))


class SplineOverItsMisfit(Precedence):
    """The same holds for a spline of the model's own, in data that it follows all but exactly."""

    NEGLIGIBLE = 0.03

    def review(self, search: Competition, cause: Cause, others: Sequence[Cause]) -> Cause | None:
        model = search.case.model
        if not model.design.formula.splines:
            return cause
        least = self.NEGLIGIBLE * math.sqrt(model.total / model.totals.observations) / model.noise
        if isinstance(cause, Outliers):
            return cause if np.abs(cause.offsets).max() > least else None
        return cause if least < 1 or not isinstance(cause, Bend) else None


class DriftOverOutliers(Precedence):
    """In a sequence with autocorrelation, far rows that small steps led to are no outliers."""

    def review(self, search: Competition, cause: Cause, others: Sequence[Cause]) -> Cause | None:
        if not isinstance(cause, Outliers) or not search.admitted(Autocorrelation.kind):
            return cause
        smooth = [held for held in search.causes if isinstance(held, Bend | Autocorrelation)]
        scene = search.scene(smooth, "whole")
        steps = (scene.fit.residuals / scene.root)[np.isin(scene.numbers, cause.numbers)]
        return None if np.abs(steps).max() < np.abs(cause.offsets).max() / 2 else cause


class CurveOverWeights(Precedence):
    """Weights make a bend's test fair, but would excuse a bend where the scatter is wide."""

    # A gain of this many residual variances is more than an uneven spread gives a curve by luck.
    BEYOND_LUCK = 40

    def review(self, search: Competition, cause: Cause, others: Sequence[Cause]) -> Cause | None:
        plain = [held for held in others if not isinstance(held, VarianceModel)]
        if not isinstance(cause, Bend) or cause.matters or len(plain) == len(others):
            return cause
        left = search.scene([*plain, cause], "weighted").fit.squares
        size = math.sqrt(max(0, _gain(search, cause, plain)) / left)
        beyond = len(search.scene([])) * size**2 > self.BEYOND_LUCK
        return replace(cause, size=size) if beyond else cause


class ProportionalErrorsFirst(Precedence):
    """Unweighted, the top of a dilution series passes for a bend or a wild row."""

    def narrow(self, search: Competition, rivals: list[Cause]) -> list[Cause]:
        return [r for r in rivals if isinstance(r, VarianceModel) and r.proportional] or rivals


class FarRowsOverCurve(Precedence):
    """A curve can always be bent to far rows. If they are most of its use, they win."""

    # A lone outlier may be the end of a true curve. So it must lie this many SDs beyond the other
    # rows, and those must keep only this share of the gain, and of their own error.
    GAP, SLIGHT = 2.0, 0.1

    def overrule(self, search: Competition, found: list[Cause]) -> list[Cause]:
        bend, rows = _bend_among(found), next((c for c in found if isinstance(c, Outliers)), None)
        if not bend or not rows:
            return found
        if self._for_group(search, bend, rows):
            return [rows]
        return [c for c in found if c is not bend] if self._for_one(search, bend, rows) else found

    def _for_group(self, search: Competition, bend: Bend, rows: Outliers) -> bool:
        # A wild row drags its absorbed level, whose rows become a far group of fitted values.
        dragged = rows.levelling and bend.features == (Fitted(),)
        if not rows.matters or (rows.clump is None and not dragged):
            return False
        return 2 * _gain(search, bend, [*search.causes, rows]) < _gain(search, bend, search.causes)

    def _for_one(self, search: Competition, bend: Bend, rows: Outliers) -> bool:
        worst = replace(rows, numbers=rows.numbers[[np.abs(rows.offsets).argmax()]])
        if not rows.isolated or _gap(search, bend, worst.numbers[0]) < self.GAP:
            return False
        without = [*search.causes, worst]
        least = min(
            _gain(search, bend, search.causes), search.scene(without, "weighted").fit.squares
        )
        return _gain(search, bend, without) < self.SLIGHT * least

    def spares_retest(self, cause: Cause) -> bool:
        return isinstance(cause, Outliers) and cause.clump is not None


class LastingRunsOverCurve(Precedence):
    """Long runs look like a bend, and a bend like long runs.

    Only the runs that a bend leaves behind are real, and it must then hold its own against them.
    """

    def narrow(self, search: Competition, rivals: list[Cause]) -> list[Cause]:
        rest = [rival for rival in rivals if not isinstance(rival, Autocorrelation)]
        if not (bend := _bend_among(rivals)) or len(rest) == len(rivals):
            return rivals
        left = find_autocorrelation(search.scene([*search.causes, bend]))
        return [left] if left and left.matters else rest


class CurveBehindOutlier(Precedence):
    """In a small table a bend and an outlier can each hide the other."""

    FEWEST_SPARE_ROWS, MOST_SPARE_ROWS = 8, 60

    def unmask(self, search: Competition) -> list[Cause]:
        scene = search.scene([])
        small = self.FEWEST_SPARE_ROWS <= scene.fit.df <= self.MOST_SPARE_ROWS
        if not small or (worst := worst_row(scene)) is None:
            return []
        bend = find_bend(scene.at(np.flatnonzero(~worst)))
        if not bend or not bend.matters:
            return []
        outliers = find_outliers(search, [bend])
        return [bend] if outliers and outliers.matters else []


def _bend_among(rivals: list[Cause]) -> Bend | None:
    return next((rival for rival in rivals if isinstance(rival, Bend)), None)


def _gap(search: Competition, bend: Bend, row: int) -> float:
    """How far the row lies beyond all others along the bend's features, in their SDs."""
    scene = search.scene([], "whole")
    values = scene.values[[scene.row_of(f) for f in bend.features if not isinstance(f, Category)]]
    own, rest = values[:, (scene.numbers == row).argmax()], values[:, scene.numbers != row]
    beyond = np.maximum(own - rest.max(axis=1), rest.min(axis=1) - own)
    return float((beyond / (rest.std(axis=1) + 1e-100)).max(initial=0))


def _gain(search: Competition, bend: Bend, causes: Sequence[Cause]) -> float:
    before, after = (search.scene(held, "weighted") for held in (causes, [*causes, bend]))
    return before.fit.squares - after.fit.squares


PRECEDENCES = tuple(kind() for kind in Precedence.__subclasses__())
