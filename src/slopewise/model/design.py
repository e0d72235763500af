"""The frozen encoding: raw columns, their centred and scaled working form, and the way back."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.formula.expressions import Expression, Name, columns_of, evaluate
from slopewise.formula.terms import Formula
from slopewise.formula.tree import Factor
from slopewise.model.coding import Coding, DesignColumn, coding_for
from slopewise.model.effects import Absorbed
from slopewise.model.spec import feature_keys
from slopewise.model.splines import Spline
from slopewise.tables.columns import AsGroups, Column, Key

# Beyond 2 to this power, squares of products risk overflow, so a base is rescaled.
_SAFE_EXPONENT = 60


@dataclass(frozen=True)
class Axis:
    """working = (raw − centre) × scale."""

    centre: float = 0.0
    scale: float = 1.0

    def working(self, raw: Any, out: Array | None = None) -> Any:
        shifted = np.subtract(raw, self.centre, out=out)
        return shifted if self.scale == 1 else np.multiply(shifted, self.scale, out=out)

    def raw(self, working: Any) -> Any:
        return working / self.scale + self.centre

    def size(self, working: Any) -> Any:
        """A working difference as a raw one."""
        return working / self.scale

    def working_size(self, raw: Any) -> Any:
        return raw * self.scale


@dataclass(frozen=True)
class Design:
    formula: Formula
    variables: Mapping[Key, Column]
    """The table columns that it reads. A category has only the levels of the fitted rows."""
    axes: tuple[Axis, ...] = ()
    target: Axis = Axis()
    absorbed: Absorbed | None = None
    focus: tuple[str, ...] = ()
    """The terms that the reader asked about, as written."""
    splines: tuple[Spline, ...] = ()
    """The knots of each of `spline_factors`."""
    implied_margins: bool = True
    """Whether x:b drops its baseline after x:a. Some saved models have a column for it."""

    @cached_property
    def features(self) -> tuple[Key, ...]:
        return feature_keys(self.formula)

    @cached_property
    def coding(self) -> Coding:
        held = ((key, self.variables[key]) for key in self.features)
        levels = tuple((k, c.levels) for k, c in held if c.kind == "category")
        return coding_for(self.formula, levels, self.implied_margins)

    @property
    def inputs(self) -> tuple[Key, ...]:
        """What a new row must have."""
        return (*self.features, *map(AsGroups, self.formula.absorbed))

    @property
    def has_intercept(self) -> bool:
        """Whether one is listed; absorbed levels have theirs instead."""
        return not self.first

    @property
    def columns(self) -> list[DesignColumn]:
        """Column 0 is the constant, even where the model has no intercept."""
        return self.coding.all

    @property
    def first(self) -> int:
        """The place of the first column whose coefficient is listed."""
        return 1 if self.formula.absorbed else self.coding.first

    @property
    def bases(self) -> tuple[Expression, ...]:
        """The numeric quantities, such as x or log(x), whose powers and products make columns."""
        return self.coding.bases

    @property
    def levels(self) -> Mapping[Key, tuple[str, ...]]:
        return self.coding.levels

    @property
    def constant(self) -> list[int]:
        """The columns that add up to a constant: the intercept, or each level's own."""
        return list(self.coding.constant or ())

    @cached_property
    def places(self) -> dict[Key, list[int]]:
        """The design columns that read each feature."""
        found: dict[Key, list[int]] = {}
        for place, column in enumerate(self.columns):
            for key in column.keys:
                found.setdefault(key, []).append(place)
        return found

    @property
    def supporting(self) -> set[int]:
        """The columns that a higher one is built on."""
        return {share.column for shares in self.coding.shares for share in shares[1:]}

    def category_of(self, factor: Factor) -> Key | None:
        return self.coding.category_of(factor)

    @cached_property
    def target_name(self) -> str:
        return Factor(self.formula.target).spelled(str)

    @cached_property
    def numeric(self) -> tuple[str, ...]:
        """The numeric columns of the formula, the target's first."""
        keys = dict.fromkeys((*columns_of(self.formula.target), *self.features))
        return tuple(str(key) for key in keys if self.variables[key].kind != "category")

    def base_name(self, base: int) -> str:
        return Factor(self.coding.bases[base]).spelled(str)

    def linear_column(self, base: int) -> int | None:
        return self.coding.place_of(((base, 1),))

    @property
    def spline_factors(self) -> tuple[Factor, ...]:
        return self.coding.splines

    @cached_property
    def spline_bases(self) -> list[int]:
        """The base that is each spline's argument."""
        return [self.coding.base_place[factor.base] for factor in self.coding.splines]

    def spline_columns(self, values: Mapping[Key, Array]) -> list[Array]:
        pairs = zip(self.splines, self.coding.splines, strict=True)
        return [spline.columns(evaluate(factor.base, values)) for spline, factor in pairs]

    def origin(self, base: int) -> float:
        """A base's value in the row that the intercept describes."""
        splined = zip(self.spline_bases, self.splines, strict=True)
        return next((spline.knots[0] for place, spline in splined if place == base), 0.0)

    def plain_column(self, key: Key) -> int | None:
        """The design column that holds this table column just as it is."""
        base = self.coding.base_place.get(Name(key)) if isinstance(key, str) else None
        return None if base is None else self.linear_column(base)

    def from_estimates(self, estimates: Array) -> Array:
        """The working coefficients that have these raw ones."""
        return np.asarray(self.from_raw @ (estimates - self.offset) * self.target.scale)

    def centred_on(self, values: Mapping[Key, Array], splines: tuple[Spline, ...]) -> "Design":
        """This design with these knots, and axes that suit rows like these."""
        coding = self.coding
        degree = max((sum(power for _, power in column.powers) for column in coding.all), default=0)
        axes = tuple(
            _axis(evaluate(base, values), centred, degree)
            for base, centred in zip(coding.bases, coding.centred, strict=True)
        )
        target = _axis(evaluate(self.formula.target, values), coding.constant is not None, 1)
        centred = replace(self, axes=axes, target=target, splines=splines)
        centred.__dict__.update(features=self.features, coding=coding)
        return centred

    @cached_property
    def to_raw(self) -> Array:
        """Takes coefficients of working columns to coefficients of raw ones."""
        return self.expanded(self.axes)

    def expanded(self, axes: Sequence[Axis]) -> Array:
        """What `to_raw` would be with these axes."""
        matrix = np.zeros((len(self.coding.all),) * 2)
        for raw, working, factor in self.expansion(axes):
            matrix[raw, working] += factor
        return matrix

    def expansion(
        self, axes: Sequence[Axis], number: Callable[[float], Any] = float
    ) -> Iterator[tuple[int, int, Any]]:
        """(raw column, working column, factor): working columns as sums of raw ones."""
        for place, column in enumerate(self.coding.all):
            scale = 1
            for base, power in column.powers:
                scale *= number(axes[base].scale) ** power
            for raw, factor, lowered in self.coding.shares[place]:
                for base, power in lowered:
                    factor *= number(-axes[base].centre) ** power
                yield raw, place, factor * scale

    @cached_property
    def from_raw(self) -> Array:
        """The inverse of `to_raw`, from the same expansion with the centres negated."""
        mirrored = self.expanded([Axis(-axis.centre) for axis in self.axes])
        scales = [math.prod(self.axes[b].scale ** p for b, p in s.powers) for s in self.coding.all]
        return np.asarray(mirrored / np.array(scales)[:, None])

    @cached_property
    def offset(self) -> Array:
        """What the target's centre adds to each raw coefficient."""
        signs = self.constant_signs
        return np.where(signs, signs * self.target.centre, 0.0)

    @property
    def constant_signs(self) -> Array:
        """The raw coefficients that give 1 in every row; zeros if there are none."""
        signs = np.zeros(len(self.coding.all))
        for place, sign in (self.coding.constant or {}).items():
            signs[place] = sign
        return signs

    def row(
        self, bases: Mapping[int, float], levels: Mapping[Key, int] | None, along: int = -1
    ) -> Array:
        """One working row; with `along`, its rate of change per raw unit of that base.

        With no `levels`, every level's indicator is 1.
        """
        working = [float(axis.working(bases[base])) for base, axis in enumerate(self.axes)]
        splined = [
            (s, np.array([bases[b]])) for s, b in zip(self.splines, self.spline_bases, strict=True)
        ]
        heights = [spline.columns(at)[:, 0] for spline, at in splined]
        slopes = [spline.slopes(at)[:, 0] for spline, at in splined]
        row = np.zeros(len(self.coding.all))
        for place, column in enumerate(self.coding.all):
            if levels is not None and any(levels.get(k, 0) != n for k, n in column.levels):
                continue
            factors = [working[base] ** power for base, power in column.powers]
            factors += [heights[spline][piece] for spline, piece in column.pieces]
            if along < 0:
                row[place] = math.prod(factors)
                continue
            rates = [(b, p * working[b] ** (p - 1) * self.axes[b].scale) for b, p in column.powers]
            rates += [(self.spline_bases[s], slopes[s][piece]) for s, piece in column.pieces]
            for n, (base, rate) in enumerate(rates):
                if base == along:
                    row[place] += math.prod([*factors[:n], rate, *factors[n + 1 :]])
        return row


def _axis(values: Array, centred: bool, degree: int) -> Axis:
    ordered = np.sort(values)
    if len(ordered) and not (math.isfinite(ordered[0]) and math.isfinite(ordered[-1])):
        ordered = ordered[np.isfinite(ordered)]
    if not len(ordered):
        return Axis()
    centre = float(ordered[len(ordered) // 2]) if centred else 0.0
    extent = max(float(ordered[-1]) - centre, centre - float(ordered[0])) or abs(centre)
    exponent = math.frexp(extent)[1]
    # A power of two, so that scaling is exact.
    rescale = abs(exponent) * degree > _SAFE_EXPONENT
    return Axis(centre, 2.0 ** -max(exponent, -1000) if rescale else 1.0)
