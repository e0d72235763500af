"""What smaller models would give, worked out from the cross-products with no further pass."""

from dataclasses import dataclass

import numpy as np

from slopewise.arrays import Array
from slopewise.model.model import Model


@dataclass(frozen=True)
class Alone:
    """Each slot's coefficient and standard error in a model with no other feature."""

    estimates: Array
    errors: Array


def own_slots(model: Model, place: int) -> list[int]:
    """The estimable slots that read this slot's one column and no other."""
    slots = model.design.slots
    keys = slots.keys[place]
    same = (p for p in slots.of_key[keys[0]] if slots.keys[p] == keys)
    return [p for p in same if p not in model.redundant or p == place]


def regress_on(model: Model, places: list[int], targets: Array) -> tuple[Array, Array, Array]:
    """Coefficients, their reach, and residual squares, on raw slots and any intercept."""
    top = int(model.design.formula.intercept)  # Dropping the root's first row centres it.
    columns, targets = model.raw_root[top:, places], targets[top:]
    sizes = np.hypot.reduce(columns, axis=0)
    if len(places) == 1:
        solver = (columns / sizes / sizes).T
    else:
        solver = np.linalg.pinv(columns / sizes, rcond=1e-15) / sizes[:, None]
    estimates = solver @ targets
    left = np.square(targets - columns @ estimates).sum(axis=0)
    return estimates, np.hypot.reduce(solver, axis=1), left


def alone(model: Model) -> Alone:
    design, slots, root = model.design, model.design.slots, model.solution.root
    if len(design.features) == 1:
        blank = np.where(np.arange(len(slots.all)) == 0, np.nan, 1)
        return Alone(model.estimates * blank, model.std_errors * blank)
    estimates, errors = np.full((2, len(slots.all)), np.nan)
    target = root[:, -1] / design.target.scale + design.target.centre * root[:, 0]
    done: set[int] = set()
    for place, slot in enumerate(slots.all[1:], 1):
        several = len(slot.powers) + len(slot.levels) > 1
        if (
            place in done
            or several
            or model.spreads[place] <= 1e-13 * abs(model.raw_root[0, place])
        ):
            continue
        places = own_slots(model, place)
        done.update(places)
        estimates[places], reach, left = regress_on(model, places, target)
        df = model.totals.observations - len(places) - design.formula.intercept
        errors[places] = reach * np.sqrt(left / df) if df > 0 else np.nan
    return Alone(estimates, errors)


def loss_without(model: Model, places: list[int], coefficients: Array) -> tuple[float, Array]:
    """How much the residual squares grow without these slots, and the directions lost."""
    solution = model.solution
    rows = solution.inverse[solution.kept.searchsorted(places)]
    lost = np.linalg.qr(rows.T)[0] if len(rows) != 1 else rows.T / np.hypot.reduce(rows[0])
    along = lost.T @ coefficients
    return float(along @ along), lost


def orthonormal_coefficients(model: Model) -> Array:
    solution = model.solution
    coefficients: Array = (solution.root[:, :-1] @ solution.high) @ solution.root[:, solution.kept]
    return coefficients @ solution.inverse


def own_shares(model: Model) -> dict[str, float]:
    """For each feature, the R² that is lost when it alone is removed."""
    shares, coefficients = {}, orthonormal_coefficients(model)
    for key, places in model.design.slots.of_key.items():
        if model.redundant:
            rest = [
                p for p in range(model.design.slots.first, len(model.estimates)) if p not in places
            ]
            loss = _residual_on(model, rest) - model.residual
        else:
            loss = loss_without(model, places, coefficients)[0]
        shares[key] = max(0.0, loss) / model.total if model.total else np.nan
    return shares


def _residual_on(model: Model, places: list[int]) -> float:
    root, sizes = model.solution.root, model.working_sizes[places]
    columns = root[:, places] / np.where(sizes > 0, sizes, 1)
    left = root[:, -1] - columns @ np.linalg.lstsq(columns, root[:, -1], rcond=1e-11)[0]
    return float(left @ left)
