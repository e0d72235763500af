"""What smaller models would give, worked out from the cross-products with no further pass."""

from dataclasses import dataclass, replace

import numpy as np

from slopewise.arrays import Array, lengths_of
from slopewise.caching import once_each
from slopewise.model.design import Axis
from slopewise.model.model import Model
from slopewise.model.solution import root_of_gram
from slopewise.tables.columns import Key

_GRAM_TOLERANCE, _MANY_COLUMNS = 1e-13, 50


@dataclass(frozen=True)
class Alone:
    """Each design column's coefficient and standard error in a model with no other feature."""

    estimates: Array
    errors: Array


def own_columns(model: Model, place: int) -> list[int]:
    """The estimable columns that read this one's feature and no other."""
    coding = model.design.coding
    keys = coding.all[place].keys
    same = (p for p in model.design.places[keys[0]] if coding.all[p].keys == keys)
    return [p for p in same if p not in model.redundant or p == place]


def regress_on(model: Model, places: list[int], targets: Array) -> tuple[Array, Array, Array]:
    """Coefficients, their unit errors, and residual squares, on raw columns and any intercept."""
    top = int(model.design.formula.intercept)  # Dropping the root's first row centres it.
    columns, targets = model.raw_root[top:, places], targets[top:]
    sizes = lengths_of(columns.T)
    solver = _pseudo_inverse(columns / sizes) / sizes[:, None]
    estimates = solver @ targets
    left = np.square(targets - columns @ estimates).sum(axis=0)
    return estimates, lengths_of(solver), left


def _pseudo_inverse(unit: Array) -> Array:
    """Of columns of length 1. Cross-products serve if they lose no digits, as with levels."""
    if unit.shape[1] == 1:
        return unit.T
    if factors := root_of_gram(unit.T @ unit, _GRAM_TOLERANCE):
        return np.asarray(factors[1] @ (unit @ factors[1]).T)
    return np.linalg.pinv(unit, rcond=1e-15)


@once_each
def alone(model: Model) -> Alone:
    design, coding, root = model.design, model.design.coding, model.solution.root
    if len(design.features) == 1:
        blank = np.array([np.nan if c.term < 0 or c.pieces else 1 for c in coding.all])
        return Alone(model.estimates * blank, model.std_errors * blank)
    estimates, errors = np.full((2, len(coding.all)), np.nan)
    target = root[:, -1] / design.target.scale + design.target.centre * root[:, 0]
    done: set[int] = set()
    for place, column in enumerate(coding.all[1:], 1):
        several = len(column.powers) + len(column.levels) > 1
        constant = model.spreads[place] <= 1e-13 * abs(model.raw_root[0, place])
        if place in done or several or constant or column.pieces:
            continue
        places = own_columns(model, place)
        done.update(places)
        estimates[places], unit_errors, left = regress_on(model, places, target)
        df = model.df + model.rank - len(places) - design.formula.intercept
        errors[places] = unit_errors * np.sqrt(left / df) if df > 0 else np.nan
    return Alone(estimates, errors)


def directions_of(model: Model, places: list[int]) -> Array:
    """The orthonormal directions that are lost without these columns."""
    solution = model.solution
    rows = solution.inverse[solution.kept.searchsorted(places)]
    return np.linalg.qr(rows.T)[0] if len(rows) != 1 else rows.T / np.hypot.reduce(rows[0])


def loss_without(model: Model, places: list[int]) -> float:
    """How much the residual squares grow, from these columns or the rest, whichever are fewer."""
    if model.redundant or len(places) > max(_MANY_COLUMNS, model.rank / 2):
        rest = sorted(set(range(model.design.coding.first, len(model.estimates))) - set(places))
        return _residual_on(model, rest) - model.residual
    along = orthonormal_coefficients(model) @ directions_of(model, places)
    return float(along @ along)


@once_each
def orthonormal_coefficients(model: Model) -> Array:
    solution = model.solution
    coefficients: Array = (solution.root[:, :-1] @ solution.high) @ solution.root[:, solution.kept]
    return coefficients @ solution.inverse


def own_shares(model: Model) -> dict[Key, float]:
    """For each feature, the R² that is lost when it alone is removed."""
    losses = {key: loss_without(model, places) for key, places in model.design.places.items()}
    return {key: max(0.0, loss) / (model.total or np.nan) for key, loss in losses.items()}


def _residual_on(model: Model, places: list[int]) -> float:
    root, sizes = model.solution.root, model.working_sizes[places]
    columns = root[:, places] / np.where(sizes > 0, sizes, 1)
    left = root[:, -1] - columns @ np.linalg.lstsq(columns, root[:, -1], rcond=1e-11)[0]
    return float(left @ left)


def at_the_means(model: Model, slopes: list[int]) -> Array:
    """Each slope at the means, so that one beside its square does not depend on where zero is."""
    design = model.design
    means = model.bases_at(model.means)
    shifts = [
        axis.working(means[base]) if free else 0.0
        for base, (axis, free) in enumerate(zip(design.axes, design.coding.centred, strict=True))
    ]
    to_raw = design.expanded([Axis(-float(np.nan_to_num(shift))) for shift in shifts])
    return np.asarray(to_raw[slopes][:, model.solution.kept])


@dataclass(frozen=True)
class Path:
    """Part of the gap between a coefficient alone and held fixed."""

    term: str
    feature: str
    coefficient: float
    slope: float
    """The slope of `term` on the feature in question."""

    @property
    def contribution(self) -> float:
        return self.coefficient * self.slope


def paths(model: Model, place: int) -> list[Path]:
    """The omitted-variable identity: alone = held fixed + the sum of the contributions."""
    design, own = model.design, own_columns(model, place)
    others = [p for p in model.solution.kept.tolist() if p and p not in own]
    slopes = regress_on(model, own, model.raw_root[:, others])[0][own.index(place)]
    mine = design.columns[place].keys
    found: list[Path] = []
    curves: dict[str, Path] = {}
    for other, slope in zip(others, slopes.tolist(), strict=True):
        column = design.columns[other]
        feature = next((key for key in column.keys if key not in mine), mine[0])
        path = Path(column.label, str(feature), float(model.estimates[other]), slope)
        if column.pieces:
            # A fitted curve counts as one term, whose coefficient is 1.
            so_far = curves[path.term].slope if path.term in curves else 0
            curves[path.term] = replace(path, coefficient=1.0, slope=so_far + path.contribution)
        else:
            found.append(path)
    return [*found, *curves.values()]


def responsible(found: list[Path]) -> str:
    """The feature that does most to open the gap."""
    totals: dict[str, float] = {}
    for path in found:
        totals[path.feature] = totals.get(path.feature, 0) + path.contribution
    sign = np.sign(sum(totals.values()))
    return max(totals, key=lambda feature: sign * totals[feature])


def relations(model: Model) -> dict[int, dict[int, float]]:
    """Each redundant column as a sum of multiples of others."""
    sizes, found = np.hypot.reduce(model.raw_root, axis=0), {}
    for place, weights in zip(model.redundant, -model.relations.T, strict=True):
        if place in model.swallowed:
            continue
        parts = np.abs(weights) * np.append(sizes[0], model.spreads[1:])
        varies = model.spreads[place] > 1e-13 * sizes[place]
        scale = model.spreads[place] if varies else sizes[place]
        used = np.flatnonzero(parts > 1e-6 * scale).tolist()
        found[place] = {p: float(weights[p]) for p in used if p != place and scale}
    return found
