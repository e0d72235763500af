"""The sample as the rival explanations see it: unit-free, and in an order of its own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Protocol

import numpy as np

from slopewise.arrays import Array, Runs, mean_and_sd, row_squares
from slopewise.caching import cached_property, once_each
from slopewise.checks.case import Case, Timeline
from slopewise.checks.finding import Value
from slopewise.checks.scatter import content_keys
from slopewise.checks.search.least_squares import Trial
from slopewise.checks.search.ranking import Ranking
from slopewise.formula.expressions import columns_of, inverted
from slopewise.inference.index import order_of
from slopewise.model.drivers import Base, Category, Driver, Fitted
from slopewise.model.focus import focused
from slopewise.model.many_levels import ManyLevels
from slopewise.model.measures import Measurer, Measures
from slopewise.model.model import Model
from slopewise.model.sample import SAMPLE_ROWS
from slopewise.tables.columns import Key

_SWEEPS, _MOST_SWEEPS = 4, 30
_SETTLED, _EMPTY = 1e-3, 1e-9
_BY_ROW = ("numbers", "columns", "target", "root", "places", "times")
_BY_ROW_OF_LEVELS = ("absorbed", "shares", "spent")


@lru_cache(maxsize=64)
def fixed_noise(count: int) -> Array:
    """The same uniform numbers every time, for shuffling and dithering."""
    return np.random.default_rng(count).random(count)


@lru_cache(maxsize=64)
def _shuffle(count: int) -> Array:
    return fixed_noise(count).argsort()


@dataclass(frozen=True)
class Ruler:
    """Puts any rows of the table on the scene's scales."""

    measurer: Measurer
    drivers: tuple[Base | Fitted, ...]
    centres: Array
    scales: Array
    timeline: Timeline
    many: ManyLevels | None

    @property
    def rank(self) -> int:
        """How many of a scene's columns are the model's own."""
        return len(self.many.rotation) + 1 if self.many else self.measurer.model.rank

    def loadings(self, places: list[int]) -> Array:
        """From a scene's coefficients to those of these design columns."""
        model = self.measurer.model
        whole = model.loadings[places] * model.noise * math.sqrt(model.totals.observations)
        return self.many.loadings(whole) if self.many else whole

    def scene(self, rows: Measures) -> "Scene":
        model, weights = self.measurer.model, rows.used.weights
        values = np.array([driver.values(rows.block, rows.fitted) for driver in self.drivers])
        values = values.reshape(len(self.drivers), len(rows.residuals))
        root = np.ones(len(rows.residuals)) if weights is None else np.sqrt(weights)
        columns = rows.used.chunk.values
        effects = model.design.absorbed.needed if model.design.absorbed else []
        levels = [(columns[effect.key], effect.masses) for effect in effects]
        spent = np.zeros(len(root)) if rows.absorbed is None else rows.absorbed
        if many := self.many:
            levels = [(codes := rows.block.codes[many.key], many.masses)]
            coordinates = many.coordinates(rows.block)
            spent = np.square(root) * (1 / many.masses[codes] - 1 / model.mass)
        else:
            coordinates = self.measurer.whitener.full(rows.coordinates)
        return Scene(
            self,
            rows.used.chunk.numbers(),
            coordinates * math.sqrt(model.mass),
            rows.residuals * (math.sqrt(model.typical_weight) / model.noise),
            root if weights is None else root / math.sqrt(model.typical_weight),
            # Rounded, so that equal values stay equal in any units.
            Ranking(((values - self.centres[:, None]) / self.scales[:, None]).round(9)),
            rows.block.codes,
            np.arange(len(root)),
            columns[self.timeline.time] if self.timeline.time else root,
            np.array([codes for codes, _ in levels]).reshape(-1, len(root)),
            np.array([root**2 / masses[codes] for codes, masses in levels]).reshape(-1, len(root)),
            spent,
        )


@dataclass(frozen=True)
class Scene:
    ruler: Ruler
    numbers: Array
    columns: Array
    target: Array
    """The model's residuals, in residual SDs; fitting them is the same as fitting the target."""
    root: Array
    """The square roots of the weights."""
    ranking: Ranking
    codes: dict[Key, Array]
    places: Array
    """Where each row is in the sample."""
    times: Array
    absorbed: Array
    """Each absorbed column's codes."""
    shares: Array
    """For each of those, the row's share of its level's weight in the whole table."""
    spent: Array
    """The leverage of those effects, which `columns` and `target` have had taken out."""
    groups: tuple[Array, float] | None = None
    """Codes, and the correlation of errors within them, which `whiten` takes out."""
    autocorrelation: float = 0.0
    """The correlation of neighbouring errors, which `whiten` takes out."""
    remedies: tuple["Cause", ...] = ()

    def __len__(self) -> int:
        return len(self.target)

    @cached_property
    def model(self) -> Model:
        return self.ruler.measurer.model

    @property
    def unit(self) -> float:
        """One step of the scene's target, in the model's working units."""
        return self.model.noise / math.sqrt(self.model.typical_weight)

    def at(self, chosen: Array) -> "Scene":
        names = (*_BY_ROW, *_BY_ROW_OF_LEVELS)
        rows = {name: getattr(self, name).take(chosen, axis=-1) for name in names}
        codes = {key: held[chosen] for key, held in self.codes.items()}
        return replace(self, codes=codes, ranking=Ranking(self.values.take(chosen, 1)), **rows)

    def with_columns(self, more: Array) -> "Scene":
        return replace(self, columns=np.concatenate([self.columns, self.within(more)]))

    @cached_property
    def df(self) -> int:
        return self.fit.df - (round(self.spent.sum()) if len(self.absorbed) else 0)

    @cached_property
    def _levels(self) -> list[Runs]:
        return [Runs(codes) for codes in self.absorbed]

    def within(self, columns: Array) -> Array:
        """Further columns with the absorbed effects taken out, as far as these rows show them."""
        for runs in self._levels * (1 if len(self._levels) < 2 else _SWEEPS):
            weights = np.square(self.root)
            columns = columns - runs.sums(columns * weights) / runs.sums(weights)
        return columns

    def levelled_without(self, chosen: Array) -> "Scene":
        """The same rows, with the absorbed levels set by all but the chosen ones."""
        if not len(self.absorbed):
            return self
        given = np.vstack([self.columns, self.target])
        shifts = np.zeros((len(self.absorbed), *given.shape))
        for _ in range(1 if len(shifts) < 2 else _MOST_SWEEPS):
            before = shifts[:, -1].copy()
            for runs, shares, shift in zip(self._levels, self.shares, shifts, strict=True):
                # Over the whole table, the given values sum to zero within each level.
                excess = np.where(chosen, given, shift - shifts.sum(axis=0))
                rest = 1 - runs.sums(shares * chosen)
                shift[:] = runs.sums(excess * shares) / np.where(rest > _EMPTY, rest, np.inf)
            levelled = given + shifts.sum(axis=0)
            if np.abs(shifts[:, -1] - before).max() <= _SETTLED * np.median(np.abs(levelled[-1])):
                break
        return replace(self, columns=levelled[:-1], target=levelled[-1])

    def with_partners(self, chosen: Array) -> Array:
        """The two rows of a level miss it equally, so neither can be blamed alone."""
        for runs, shares in zip(self._levels, self.shares, strict=True):
            pair = (runs.sums(np.ones(len(self))) == 2) & (runs.sums(shares) > 1 - _EMPTY)
            chosen = chosen | (pair & (runs.sums(chosen * 1.0) > 0))
        return chosen

    @cached_property
    def _is_white(self) -> bool:
        return not (self.groups or self.autocorrelation or np.count_nonzero(self.root != 1))

    def whiten(self, values: Array) -> Array:
        """Rows along the last axis, made alike in spread and independent."""
        if self._is_white:
            return values
        weighted: Array = values * self.root
        if self.groups:
            runs, share = Runs(self.groups[0]), self.groups[1]
            sizes = runs.sums(np.ones(len(self)))
            kept = np.sqrt((1 - share) / (1 - share + share * sizes))
            weighted -= (1 - kept) * runs.sums(weighted) / sizes
        if self.autocorrelation:
            weighted[..., 1:] -= self.autocorrelation * weighted[..., :-1]
            weighted[..., 0] *= math.sqrt(1 - self.autocorrelation**2)
        return weighted

    @cached_property
    def whitened(self) -> tuple[Array, Array]:
        return self.whiten(self.columns), self.whiten(self.target)

    @cached_property
    def fit(self) -> Trial:
        return Trial(*self.whitened)

    @property
    def values(self) -> Array:
        """Those of each of the ruler's drivers: the bases, then any fitted value."""
        return self.ranking.values

    @property
    def sorting(self) -> Array:
        return self.ranking.sorting

    @property
    def ordered(self) -> Array:
        return self.ranking.ordered

    @property
    def distinct(self) -> Array:
        return self.ranking.distinct

    @property
    def ranks(self) -> Array:
        return self.ranking.ranks

    def row_of(self, driver: Base | Fitted) -> int:
        return self.ruler.drivers.index(driver)

    def along(self, driver: Driver) -> Array:
        if isinstance(driver, Category):
            return self.codes[driver.key]
        return np.asarray(self.values[self.row_of(driver)])

    def working(self, driver: Driver, values: Any) -> Any:
        """A driver's values back in the model's working units."""
        if isinstance(driver, Category):
            return values
        row = self.row_of(driver)
        return values * self.ruler.scales[row] + self.ruler.centres[row]

    def value(self, driver: Driver, at: float) -> Value | None:
        """A place along a driver as a value of the one table column behind it, if it has one."""
        if not isinstance(driver, Base):
            return None
        design = self.model.design
        base, axis = design.bases[driver.place], design.axes[driver.place]
        raw = axis.raw(self.working(driver, np.float64(at)))
        # The scene's own rounding must not turn a zero into 2e-10.
        value = inverted(
            base, raw * (abs(raw) > 1e-7 * axis.size(self.ruler.scales[self.row_of(driver)]))
        )
        return None if value is None else Value(columns_of(base)[0], float(value))


class Cause(Protocol):
    """An explanation of the residuals that has passed its test."""

    kind: ClassVar[str]

    @property
    def evidence(self) -> float:
        """Minus the log of its chance by luck alone, allowing for all that was tried."""

    @property
    def matters(self) -> bool:
        """Whether it is large enough to change what a reader concludes."""

    def remedied(self, scene: Scene) -> Scene: ...


def under(scene: Scene, causes: Sequence[Cause]) -> Scene:
    for cause in causes:
        scene = replace(cause.remedied(scene), remedies=(*scene.remedies, cause))
    return scene


@once_each
def scene_of(case: Case) -> Scene:
    """Whatever order the table has, the scene's rows come out in the same one."""
    rows, model = case.sample.measures, case.model
    design = model.design
    drivers: list[Base | Fitted] = [Base(base) for base in range(len(design.bases))]
    if len(design.bases) + len(design.levels) > 1 and design.bases:
        drivers.append(Fitted())
    values = np.array([driver.values(rows.block, rows.fitted) for driver in drivers])
    values = values.reshape(len(drivers), len(rows.residuals))
    centres, scales = mean_and_sd(values)
    # What an unused column does to a level's coefficient shows only while that has a column.
    watched = focused(model) if case.spares.names and not case.origin else []
    scales = np.where(scales > 0, scales, 1)
    many = ManyLevels.of(model, watched, trial=case.steering)
    ruler = Ruler(case.measurer, tuple(drivers), centres, scales, case.timeline, many)
    keys = content_keys(np.abs(rows.weighted) + rows.leverage * model.noise, model.noise)
    # With its place in its last digits, a key sorts stably, and several times as fast.
    places = np.sort(np.rint(keys * 1e5).astype(np.int64) * len(keys) + np.arange(len(keys)))
    places %= len(keys)
    if rows.used.counts is not None:
        places = np.repeat(places, _copies(rows.used.counts[places]))
    places = places[_shuffle(len(places))]
    if rows.absorbed is not None or many:
        places = places[~np.isnan(rows.room[places])]  # A level's only row has no residual.
    if case.timeline.is_sequence:
        order = order_of(case.table, case.timeline.order).values(rows.used.chunk)
        places = places[order[places].argsort(kind="stable")]
    scene = ruler.scene(rows).at(places)
    if case.sample.complete and len(scene.absorbed):
        # Singletons are gone and counted rows are copied, so the shares no longer add up.
        held = [Runs(codes).sums(scene.root**2) for codes in scene.absorbed]
        scene = replace(scene, shares=scene.root**2 / held)
    return scene


def _copies(counts: Array) -> Array:
    """Each row as often as it counts, thinned evenly if that would be too many."""
    share = min(1.0, 2 * SAMPLE_ROWS / counts.sum())
    return np.asarray(np.diff(np.floor(np.cumsum(counts) * share + 0.5).astype(np.intp), prepend=0))


def nested_gains(scene: Scene, candidates: Array) -> tuple[Array, Array]:
    """For each set of columns: what the first 1, 2, ... gain, and how many of them are new."""
    fit, columns = scene.fit, scene.whiten(scene.within(candidates))
    sets, count, _ = columns.shape
    flat = columns.reshape(sets * count, -1)
    products, along = columns @ columns.mT, flat.dot(fit.basis.T).reshape(sets, count, -1)
    sizes = products.diagonal(axis1=1, axis2=2) + 1e-100
    if len(scene.absorbed):
        sizes = row_squares(scene.whiten(candidates)) + 1e-100
    # With the residuals as a border, the factor's last row holds what each column gains. The
    # basis is a little short, so what is left of the products always has a square root.
    gram = np.zeros((sets, count + 1, count + 1))
    np.subtract(products, along @ along.mT, out=gram[:, :-1, :-1])
    # Less what the ridge left in the residuals, which in an exact fit would pass for a bend.
    gram[:, -1, :-1] = flat.dot(fit.residuals).reshape(sets, count) - along.dot(fit.unfitted)
    gram[:, -1, -1] = 1e300
    gram.reshape(sets, -1)[:, : -1 : count + 2] += 1e-10 * sizes
    root = np.linalg.cholesky(gram)
    new = np.square(root.diagonal(axis1=1, axis2=2)[:, :-1]) > 1e-7 * sizes
    return (np.square(root[:, -1, :-1]) * new).cumsum(axis=1), new.cumsum(axis=1)
