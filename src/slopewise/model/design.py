"""The frozen encoding: raw columns, their centred and scaled working form, and the way back."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.formula.expressions import Name, columns_of, evaluate
from slopewise.formula.terms import Formula
from slopewise.formula.tree import Factor
from slopewise.model.slots import Slots, slots_for
from slopewise.model.spec import feature_keys
from slopewise.tables.columns import Column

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


@dataclass(frozen=True)
class Design:
    formula: Formula
    columns: Mapping[str, Column]
    """A category lists only the levels that the fitted rows have."""
    axes: tuple[Axis, ...] = ()
    target: Axis = Axis()

    @cached_property
    def features(self) -> tuple[str, ...]:
        return feature_keys(self.formula)

    @cached_property
    def slots(self) -> Slots:
        held = ((key, self.columns[key]) for key in self.features)
        return slots_for(
            self.formula, tuple((k, c.levels) for k, c in held if c.kind == "category")
        )

    @cached_property
    def target_name(self) -> str:
        return Factor(self.formula.target).spelled(str)

    @cached_property
    def numeric(self) -> tuple[str, ...]:
        """The numeric columns of the formula, the target's first."""
        keys = dict.fromkeys((*columns_of(self.formula.target), *self.features))
        return tuple(key for key in keys if self.columns[key].kind != "category")

    def base_name(self, base: int) -> str:
        return Factor(self.slots.bases[base]).spelled(str)

    def plain_slot(self, key: str) -> int | None:
        """The slot that holds this column just as it is."""
        base = self.slots.base_place.get(Name(key))
        return None if base is None else self.slots.place_of(((base, 1),))

    def centred_on(self, values: Mapping[str, Array]) -> "Design":
        """This design with axes that suit rows like these."""
        slots = self.slots
        degree = max((sum(power for _, power in slot.powers) for slot in slots.all), default=0)
        axes = tuple(
            _axis(evaluate(base, values), centred, degree)
            for base, centred in zip(slots.bases, slots.centred, strict=True)
        )
        target = _axis(evaluate(self.formula.target, values), slots.constant is not None, 1)
        centred = Design(self.formula, self.columns, axes, target)
        centred.__dict__.update(features=self.features, slots=slots)
        return centred

    def expansion(self, number: Callable[[float], Any] = float) -> Iterator[tuple[int, int, Any]]:
        """(raw slot, working slot, factor): working columns as sums of raw ones."""
        shifts = [number(-axis.centre) for axis in self.axes]
        for place, (slot, shares) in enumerate(zip(self.slots.all, self.slots.shares, strict=True)):
            scale = math.prod(number(self.axes[base].scale) ** power for base, power in slot.powers)
            for share in shares:
                shift = math.prod(shifts[base] ** power for base, power in share.lowered)
                yield share.slot, place, share.times * shift * scale

    @cached_property
    def to_raw(self) -> Array:
        """Takes coefficients of working columns to coefficients of raw ones."""
        matrix = np.zeros((len(self.slots.all),) * 2)
        for raw, working, factor in self.expansion():
            matrix[raw, working] += factor
        return matrix

    @cached_property
    def from_raw(self) -> Array:
        """The inverse of `to_raw`, from the same expansion with the centres negated."""
        mirrored = Design(self.formula, self.columns, tuple(Axis(-a.centre) for a in self.axes))
        scales = [math.prod(self.axes[b].scale ** p for b, p in s.powers) for s in self.slots.all]
        inverse: Array = mirrored.to_raw / np.array(scales)[:, None]
        return inverse

    @cached_property
    def offset(self) -> Array:
        """What the target's centre adds to each raw coefficient."""
        offset = np.zeros(len(self.slots.all))
        for place, sign in (self.slots.constant or {}).items():
            offset[place] = sign * self.target.centre
        return offset

    def row(self, bases: Mapping[int, float], levels: Mapping[str, int], along: int = -1) -> Array:
        """One working row; with `along`, its rate of change per raw unit of that base."""
        working = [float(axis.working(bases[base])) for base, axis in enumerate(self.axes)]
        row = np.zeros(len(self.slots.all))
        for place, slot in enumerate(self.slots.all):
            if any(levels.get(key, 0) != level for key, level in slot.levels):
                continue
            if along < 0 or along in dict(slot.powers):
                row[place] = math.prod(
                    power * working[base] ** (power - 1) * self.axes[base].scale
                    if base == along
                    else working[base] ** power
                    for base, power in slot.powers
                )
        return row


def _axis(values: Array, centred: bool, degree: int) -> Axis:
    ordered = np.sort(values)
    if len(ordered) and not (math.isfinite(ordered[0]) and math.isfinite(ordered[-1])):
        ordered = ordered[np.isfinite(ordered)]
    if not len(ordered):
        return Axis()
    centre = float(ordered[len(ordered) // 2]) if centred else 0.0
    reach = max(float(ordered[-1]) - centre, centre - float(ordered[0])) or abs(centre)
    exponent = math.frexp(reach)[1]
    # A power of two, so that scaling is exact.
    rescale = abs(exponent) * degree > _SAFE_EXPONENT
    return Axis(centre, 2.0 ** -max(exponent, -1000) if rescale else 1.0)
