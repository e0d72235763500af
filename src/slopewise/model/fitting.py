"""From a table to a model, taking further passes only where digits are at risk."""

import math
import operator
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.arrays import EPSILON, Array, column_squares, row_squares
from slopewise.errors import DataError, FitError
from slopewise.formula.expressions import Name, columns_of
from slopewise.model.absorbing import absorb
from slopewise.model.design import Design
from slopewise.model.encoding import Encoder
from slopewise.model.knots import spline_for, tallied
from slopewise.model.model import Model
from slopewise.model.refinement import Gradient, gradient
from slopewise.model.solution import Solution, root_of_gram, solve, solve_full
from slopewise.model.spec import ASKED, WEIGHTLESS, Dropped, Spec, feature_keys, usable
from slopewise.model.splines import Spline
from slopewise.model.totals import Summer, Totals, merge_cross_products, merge_triangles
from slopewise.tables.chunks import Chunk, Table
from slopewise.tables.columns import AsCategory, AsGroups, Column, Key, name_of
from slopewise.words import counted, exact, listed, quoted

# The relative error tolerated in a coefficient. Further passes over a small table cost next
# to nothing, so it gets every digit that its floats determine.
SMALL_CELLS, SMALL_TOLERANCE, LARGE_TOLERANCE = 200_000, 3e-14, 1e-10
# In a large table, digits this far below the standard error are not worth a slow pass.
_UNNOTICED = 1e-7
_GRAM_TOLERANCE, _DIFFERENCE_TOLERANCE = 1e-11, 1e-13
# A factor with two digits makes the columns so nearly orthonormal that their own factor has all.
_ROUGH_TOLERANCE, _WHITENED_TOLERANCE = 1e-2, 4 * EPSILON
# One slice cuts a correction's rounding by over 1,000, unless weights hide which rows are large.
_ONE_SLICE_EXCESS = 100
_CENTRING_ROWS = 255
_CORRECTIONS = 3
_EXACT_ROUNDINGS = 16
# Relative to a column before absorbing: below the first, cross-products would lose too much.
_MOSTLY_ABSORBED, _SOLVER_ERROR = 1e-4, 1e-8


def fit_model(table: Table, spec: Spec, *, every_digit: bool = True) -> Model:
    """`every_digit=False` is for trial fits, which need no more than ten."""
    _require_numbers(table, spec)
    design = Design(spec.formula, _used_columns(table, spec), focus=spec.focus)
    splines = _splines(table, spec, design)
    design = design.centred_on(table.head(_CENTRING_ROWS).values, splines)
    encoder = Encoder(design, table.columns)
    summer = Summer(spec, encoder)
    totals, gram = table.fold(summer.cross_products, merge_cross_products, encoder.chunk_rows)
    _require_rows(design, totals)
    if spec.formula.absorbed:
        return _fit_within(table, spec, encoder, totals, gram)
    small = every_digit and totals.rows * len(gram) <= SMALL_CELLS
    gram = encoder.in_design_order(encoder.in_design_order(gram).T)
    factors = root_of_gram(gram, _GRAM_TOLERANCE if small else LARGE_TOLERANCE)
    if factors and not design.coding.first:
        solution = solve_full(*factors)
    else:
        root = factors[0] if factors else _accurate_root(table, summer, totals, gram)
        solution = solve(root, design.coding.first, _grain(design, root))
    model = Model(design, totals, solution)
    _require_a_slope(model)
    rounding = _rounding(model, squared=factors is not None)
    # A trial is spared its raw coefficients. Others get theirs now, while BLAS has one thread.
    spared = not every_digit and rounding <= _UNNOTICED * model.noise
    if not spared and (excess := _excess(model, rounding, small=small)) > 1:
        model = replace(model, solution=_refined(table, summer, model, excess, small=small))
    if factors is None and _is_exact(model):
        model = replace(model, solution=replace(model.solution, exact=True))
    return model


def _accurate_root(table: Table, summer: Summer, totals: Totals, gram: Array) -> Array:
    """As from QR. In a large table, Cholesky twice over (CholeskyQR2) is quicker if it serves."""
    size = summer.encoder.chunk_rows
    if totals.rows * len(gram) > SMALL_CELLS and (rough := root_of_gram(gram, _ROUGH_TOLERANCE)):
        whitened = partial(summer.whitened, rough[1], gapless=not totals.dropped.count)
        again = table.fold(whitened, operator.add, size)
        if fine := root_of_gram(again, _WHITENED_TOLERANCE, np.ones(len(gram))):
            return np.asarray(fine[0] @ rough[0])
    return table.fold(summer.triangle, merge_triangles, size)


def _splines(table: Table, spec: Spec, design: Design) -> tuple[Spline, ...]:
    if not (factors := design.coding.splines):
        return ()
    tallies, dropped = tallied(table, spec, factors)
    if not len(tallies[0].values):
        raise _no_rows(dropped)
    return tuple(map(spline_for, factors, tallies))


def _fit_within(table: Table, spec: Spec, encoder: Encoder, totals: Totals, whole: Array) -> Model:
    """The same fit on columns with the absorbed effects taken out (Frisch, Waugh and Lovell)."""
    absorbed, gram = absorb(table, spec, encoder, whole, gapless=not totals.dropped.count)
    design = replace(encoder.design, absorbed=absorbed)
    summer, sizes = Summer(spec, Encoder(design, table.columns)), np.sqrt(whole.diagonal())
    # That `gram` is a difference, so its rounding is that of the columns as they stood.
    if not (factors := root_of_gram(gram, _DIFFERENCE_TOLERANCE, sizes)):
        gram = table.fold(summer.cross_products, merge_cross_products, encoder.chunk_rows)[1]
        factors = root_of_gram(gram, LARGE_TOLERANCE)
    if factors and (factors[0].diagonal() > _MOSTLY_ABSORBED * sizes).all():
        solution = solve_full(*factors)
    else:
        root = table.fold(summer.triangle, merge_triangles, encoder.chunk_rows)
        # What is left of a column that the effects explain is only the solver's error.
        root[1:, :-1] *= np.hypot.reduce(root[1:, :-1], axis=0) > _SOLVER_ERROR * sizes[:-1]
        solution = solve(root, 0, np.full(len(root) - 1, _SOLVER_ERROR))
    exact = math.sqrt(solution.residual) <= _SOLVER_ERROR * sizes[-1]
    model = Model(design, totals, replace(solution, exact=exact))
    if model.rank == 1 or model.df < 0:
        raise FitError(
            f"Once each {listed(spec.formula.absorbed)} has its own level, nothing is left of "
            f"{listed(model.names)}, so no slope exists. Absorb less; to allow for rows that "
            "belong together, use --cluster."
        )
    return model


def _require_numbers(table: Table, spec: Spec) -> None:
    target = columns_of(spec.formula.target)
    transformed = (
        f for f in spec.formula.factors if f.power > 1 or f.spline or not isinstance(f.base, Name)
    )
    computed = [name for factor in transformed for name in columns_of(factor.base)]
    weights = columns_of(spec.weights) if spec.weights else ()
    for name in filter(None, (*target, *computed, *weights, spec.counts, spec.order)):
        column = table.columns[name]
        if column.kind == "category":
            examples = listed(map(quoted, column.levels[:3]), last="or")
            role = "The target" if name in target else "An order" if name == spec.order else ""
            raise DataError(
                f"{name} holds text, such as {examples}. "
                f"{role or 'A column in a transform, weight or count'} must hold numbers"
                f"{' or dates' if role else ''}: choose another column, or code it as numbers."
            )


def _used_columns(table: Table, spec: Spec) -> dict[Key, Column]:
    times = [name_of(key) for key in spec.keys if isinstance(key, AsCategory) and key.season]
    columns = {key: table.columns[key] for key in (*spec.keys, *times) if key != spec.cluster}
    columns |= {key: table.columns[key] for key in map(AsGroups, spec.formula.absorbed)}
    sizes = {
        k: len(c.levels) for k in feature_keys(spec.formula) if (c := columns[k]).kind == "category"
    }
    if not sizes:
        return columns
    counts, dropped = table.fold(partial(_level_counts, spec, sizes), _merge_counts)
    for key, seen in zip(sizes, counts, strict=True):
        levels = tuple(level for level, n in zip(columns[key].levels, seen, strict=True) if n)
        name = str(key)
        if not levels:
            raise _no_rows(dropped)
        if len(levels) == 1:
            raise FitError(
                f"{name} is {quoted(levels[0])} in every usable row, so there is nothing to "
                f"compare it with. Remove {name} from the formula."
            )
        if (baseline := dict(spec.baselines).get(key)) in levels:
            levels = tuple(sorted(levels, key=lambda level: level != baseline))
        columns[key] = replace(columns[key], levels=levels)
    return columns


def _level_counts(spec: Spec, sizes: dict[Key, int], chunk: Chunk) -> tuple[list[Array], Dropped]:
    used = usable(spec, chunk)
    return [np.bincount(used.chunk.values[k], minlength=n) for k, n in sizes.items()], used.dropped


def _merge_counts(
    left: tuple[list[Array], Dropped], right: tuple[list[Array], Dropped]
) -> tuple[list[Array], Dropped]:
    return list(map(operator.add, left[0], right[0])), left[1].merge(right[1])


def _reasons(dropped: Dropped) -> str:
    commonest = sorted(dropped.reasons.items(), key=lambda pair: -pair[1])
    return listed(f"{reason} in {counted(n, 'row')}" for reason, n in commonest)


def _no_rows(dropped: Dropped) -> FitError:
    return FitError(f"No row can be used: {_reasons(dropped)}. Fill them in, or use other columns.")


def _require_rows(design: Design, totals: Totals) -> None:
    if not totals.rows:
        raise _no_rows(totals.dropped)
    terms = len(design.coding.all) - design.coding.first
    if totals.observations < terms:
        chosen = {ASKED, WEIGHTLESS} & {*totals.dropped.reasons}
        lost = f" (after dropping for {_reasons(totals.dropped)})" if chosen else ""
        named = [key for key, levels in design.coding.levels.items() if len(levels) == totals.rows]
        remedy = f"{named[0]} differs in every row: use it with --label." if named else ""
        raise FitError(
            f"The model has {counted(terms, 'term')} but only {counted(totals.rows, 'row')}"
            f"{lost}. {remedy or 'Use fewer terms or more rows.'}"
        )


def _require_a_slope(model: Model) -> None:
    design = model.design
    if not design.formula.terms or model.rank > design.formula.intercept:
        return
    fixed = [key for key in design.features if len(set(model.ranges.get(key, "ab"))) == 1]
    what = f"{model.names[-1]} is the same"
    if fixed:
        what = f"{fixed[0]} is {exact(model.ranges[fixed[0]][0])}"
    raise FitError(
        f"{what} in every usable row, so no slope exists. "
        "Add rows in which it differs, or choose another feature."
    )


def _grain(design: Design, root: Array) -> Array:
    """Rounding in the raw values is larger, relative to a centred column, by centre / spread."""
    sizes = np.sqrt(column_squares(root[:, :-1]))
    raw_sizes = np.abs(design.from_raw).T @ sizes
    grain: Array = EPSILON * (np.abs(design.to_raw).T @ raw_sizes) / np.where(sizes > 0, sizes, 1)
    return grain


def _rounding(model: Model, *, squared: bool) -> float:
    """A first-order bound on each raw coefficient's rounding error, over its unit error."""
    solution, kept = model.solution, model.solution.kept
    sizes = model.working_sizes
    inflation = math.sqrt(row_squares(solution.inverse * sizes[kept, None]).max())
    fitted = float(np.abs(solution.high) @ sizes[:-1])
    if squared:
        disturbance = inflation * (sizes[-1] + fitted)
    else:
        disturbance = sizes[-1] + fitted + inflation * math.sqrt(solution.residual)
    return float(EPSILON * disturbance)


def _excess(model: Model, rounding: float, *, small: bool) -> float:
    """How many times what is tolerated that bound is, at worst."""
    kept = model.solution.kept
    tolerated = (SMALL_TOLERANCE if small else LARGE_TOLERANCE) * np.abs(model.estimates[kept])
    if not small:
        tolerated = np.fmax(tolerated, _UNNOTICED * model.std_errors[kept])
    with np.errstate(all="ignore"):
        return float(np.fmax.reduce(rounding * model.unit_errors[kept] / tolerated))


def _refined(table: Table, summer: Summer, model: Model, excess: float, *, small: bool) -> Solution:
    spec, solution, gapless = summer.spec, model.solution, not model.totals.dropped.count
    slices = 2 if small or spec.weights or spec.counts or excess > _ONE_SLICE_EXCESS else 1
    size = max(256, 3 * 2**16 // len(solution.root))
    for _ in range(_CORRECTIONS):
        before = solution
        summarise = partial(gradient, spec, summer.encoder, solution, slices, gapless=gapless)
        solution = table.fold(summarise, Gradient.merge, size).correct(solution)
        step = solution.high - before.high
        if np.abs(step) @ model.working_sizes[:-1] <= 1e-12 * model.working_sizes[-1]:
            break
        # Each correction leaves at most 1e-4 of itself, so here what is left is below notice.
        moved = np.linalg.norm(solution.root[:, :-1] @ step)
        if not small and moved <= 1e-4 * replace(model, solution=solution).noise:
            break
    return solution


def _is_exact(model: Model) -> bool:
    """Whether the residuals are no more than the rounding of the data."""
    if not model.df or not model.working_sizes[-1]:
        return True
    design, sizes = model.design, model.working_sizes
    target = sizes[-1] + sizes[0] * abs(design.target.centre * design.target.scale)
    terms = np.abs(model.solution.high) @ (sizes[:-1] * _grain(design, model.solution.root))
    rounding = min(_EXACT_ROUNDINGS * (EPSILON * target + terms), 1e-6 * sizes[-1])
    return bool(math.sqrt(model.solution.residual) <= rounding)
