"""Several models on the same rows, ranked by their error on rows they have not seen."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from slopewise import words
from slopewise.arrays import Array, defined
from slopewise.errors import DataError, FitError, FormulaError
from slopewise.formula.expressions import Expression, Name, columns_of, evaluate, inverted
from slopewise.model.measures import Measurer
from slopewise.model.row_loss import naming_lost_rows
from slopewise.model.spec import Spec, usable
from slopewise.pipeline.binding import Bound, bind
from slopewise.pipeline.fitting import fit_spec
from slopewise.pipeline.request import OUTLIERS, Request
from slopewise.pipeline.result import Result
from slopewise.prediction.folds import Folds
from slopewise.prediction.nesting import NestedTest, nested_tests
from slopewise.prediction.new_rows import new_table
from slopewise.prediction.predicting import Predictor
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import AsGroups, name_of
from slopewise.tables.table import TypedTable
from slopewise.units.labels import with_unit

# A simpler model is preferred while it trails by no more than this many standard errors.
WITHIN_NOISE = 1.0
LATER_SHARE = 0.25

Guess = Callable[[Chunk], Array]


@dataclass(frozen=True)
class HeldOut:
    error: float | None
    """The root mean squared error on the target's own scale."""
    r_squared: float | None
    rank: int
    within_noise: bool
    """Whether its error cannot be told from the lowest."""


@dataclass(frozen=True, repr=False, eq=False)
class Ranking:
    models: tuple[Result, ...]
    held_out: tuple[HeldOut, ...]
    best: int
    method: str
    sentence: str
    notes: tuple[str, ...]
    nested_tests: tuple[NestedTest, ...]

    @property
    def explanation(self) -> str:
        return (
            "R² cannot choose: it never falls when a column is added, and for a logged target it "
            f"is on the log scale. The held-out figures are for {self.method}, on the target's "
            "own scale."
        )


def compare(formulas: Sequence[str], data: Any, request: Request, test: Any = None) -> Ranking:
    if isinstance(formulas, str) or len(formulas) < 2:
        raise FormulaError('Give two or more formulas to compare, such as "y ~ x" and "y ~ x + z".')
    if OUTLIERS in request.without:
        raise DataError("Models are compared on the same rows, so give --without row numbers.")
    bound = bind(data, formulas, request)
    own = _own_target([spec.formula.target for spec in bound.specs])
    shared = tuple(dict.fromkeys(key for spec in bound.specs for key in spec.keys))
    specs = [replace(spec, shared=shared) for spec in bound.specs]
    results = [fit_spec(bound, spec, checks=request.checks) for spec in specs]
    table, scored = bound.table, specs[0]
    guesses: list[Guess]
    folds = None
    # Later periods have no absorbed level in a fit to the earlier ones.
    absorbed = {name for spec in specs for name in spec.formula.absorbed}
    if test is not None:
        table, scored = _test_table(results[0], specs[0], bound, test, request)
        guesses = [partial(_predicted, _predictor(r, table)) for r in results]
        method = "the test data"
    elif grouped := _by_groups(bound, results):
        table, folds, guesses = grouped
        groups = folds.key
        method = f"each {groups} left out in turn"
        if folds.count < table.columns[groups].size:
            method = f"whole groups of {groups} left out, in {folds.count} turns"
    elif (sequence := _sequence(results)) and sequence[0] not in absorbed:
        order, cut = sequence
        table = table if order in table.columns else bound.spares.add(table, order)
        bound = replace(bound, table=table)
        earlier = [fit_spec(bound, replace(s, order=order, until=cut), checks=False) for s in specs]
        guesses = [partial(_predicted_later, _predictor(r, table), order, cut) for r in earlier]
        method = f"the last quarter of the rows in {order}, fitted to the earlier ones"
    else:
        guesses = [partial(_left_out, r.require_data().measurer) for r in results]
        method = "each row left out in turn"
        if cluster := next((result.cluster for result in results if result.cluster), None):
            method += f" (with the other rows of its {cluster.column} known)"
    usable_models = [n for n, r in enumerate(results) if r.model.df or test is not None]
    targets = [spec.formula.target for spec in specs]
    chosen = [(guesses[n], targets[n]) for n in usable_models]
    first = results[0].model
    centre = first.means[own.name] if isinstance(own, Name) else first.mean_target
    sums = table.fold(partial(_losses, scored, own, centre, chosen, folds), operator.add)
    if folds:
        # Each fold counts once, so that the noise in a difference is that between groups.
        held = sums[:-1, sums[0] > 0]
        held[0] = 1
        sums = np.vstack([held @ held.T, np.full(len(held), sums[-1, 0])])
    results = [replace(result, inputs=(*result.inputs, *table.inputs)) for result in results]
    with naming_lost_rows(table, scored):
        return _ranked(results, usable_models, sums, own, method)


def _by_groups(bound: Bound, results: list[Result]) -> tuple[TypedTable, Folds, list[Guess]] | None:
    if not (groups := _groups_to_hold_out(results)):
        return None
    table = bound.spares.add(bound.table, groups)
    folds = Folds.of(table, groups, max(result.model.rank for result in results))
    guesses = [folds.guesser(table, result.require_data().measurer) for result in results]
    return (table, folds, list(filter(None, guesses))) if all(guesses) else None


def _groups_to_hold_out(results: list[Result]) -> AsGroups | None:
    """A model that gives each group its own level cannot predict one that it has not seen."""
    inputs = {name_of(key) for result in results for key in result.model.design.inputs}
    data = results[0].require_data()
    known = {*data.spares.names, *([data.spec.cluster.name] if data.spec.cluster else [])} - inputs
    names = (result.cluster.column for result in results if result.cluster)
    return next((AsGroups(name) for name in names if name in known), None)


def _own_target(targets: list[Expression]) -> Expression:
    if len({columns_of(target) for target in targets}) == 1:
        if all(inverted(target, 1.0) is not None for target in targets):
            return Name(columns_of(targets[0])[0])
        if len(set(targets)) == 1:
            return targets[0]
    raise FormulaError("The formulas must predict the same column, as it is or transformed.")


def _predictor(result: Result, table: TypedTable) -> Predictor:
    """Without the rows, which must not travel to workers."""
    return Predictor(Result.unchecked_fit(result.model, result.setting), table.columns)


def _test_table(
    first: Result, spec: Spec, bound: Bound, test: Any, request: Request
) -> tuple[TypedTable, Spec]:
    features = {name for each in bound.specs for name in each.formula.features}
    unneeded = {spec.order, spec.cluster} - features - {*first.model.design.inputs}
    needed = tuple(key for key in spec.shared if key not in unneeded)
    table = new_table(first, test, replace(request.file_options, sheet=None), needed)
    return table, Spec(spec.formula, spec.weights, spec.counts, shared=needed)


def _sequence(results: list[Result]) -> tuple[str, float] | None:
    """The column that orders the rows, named or found, and where its last part begins."""
    for result in results:
        warned = (f for f in result.findings if (f.kind, f.level) == ("dependence", "warning"))
        data = result.require_data()
        order = data.spec.order or next((found.terms[0] for found in warned), None)
        if order and order in data.table.columns:
            return order, _later(result, order)
    return None


def _later(result: Result, order: str) -> float:
    sample = result.require_data().case.sample
    values = np.sort(sample.chunk.values[order][~sample.standout])
    return float(values[min(len(values) - 1, math.ceil((1 - LATER_SHARE) * len(values)))])


def _predicted(predictor: Predictor, chunk: Chunk) -> Array:
    return predictor.predict(chunk).estimates


def _predicted_later(predictor: Predictor, order: str, cut: float, chunk: Chunk) -> Array:
    """Rows before the cut are marked with infinity: they were fitted, and are not scored."""
    guesses = np.full(len(chunk), np.inf)
    later = np.flatnonzero(chunk.values[order] >= cut)
    guesses[later] = predictor.predict(chunk.at(later)).estimates
    return guesses


def _left_out(measurer: Measurer, chunk: Chunk) -> Array:
    rows = measurer.measure(chunk)
    held_out = rows.block.target - rows.residuals / rows.room
    return np.asarray(measurer.model.design.target.raw(held_out))


def _losses(
    spec: Spec,
    own: Expression,
    centre: float,
    guesses: list[tuple[Guess, Expression]],
    folds: Folds | None,
    chunk: Chunk,
) -> Array:
    """Of 1, the weight, the weighted target and its square, and each loss: the cross-products, or
    the sums in each fold. A last row counts the rows that some model could not predict."""
    used = usable(spec, chunk)
    observed = evaluate(own, used.chunk.values)
    raw = np.array([guess(used.chunk) for guess, _ in guesses]).reshape(len(guesses), len(observed))
    scored = np.isfinite(raw).all(axis=0)
    weights = np.ones(len(observed)) if used.weights is None else used.weights
    counts = np.ones(len(observed)) if used.counts is None else used.counts
    with np.errstate(all="ignore"):
        taken_back = [
            g if t == own else inverted(t, g) for g, (_, t) in zip(raw, guesses, strict=True)
        ]
        losses = [np.fmin(weights * (observed - g) ** 2, 1e140) for g in taken_back]
    about = observed - centre
    columns = np.array(
        [np.ones(len(about)), weights, weights * about, weights * about**2, *losses]
    )[:, scored]
    units = np.eye(folds.count)[folds.codes(used.chunk)[scored]] if folds else columns.T
    sums: Array = np.zeros((len(columns) + 1, units.shape[1]))
    sums[:-1] = (columns * counts[scored]) @ units
    sums[-1, 0] = np.isnan(raw).any(axis=0).sum()
    return sums


def _ranked(
    results: list[Result],
    ranked: list[int],
    sums: Array,
    own: Expression,
    method: str,
) -> Ranking:
    notes = results[0].notes
    (count, mass, first, second), losses = sums[0, :4], sums[0, 4:]
    if not count or not ranked:
        raise FitError("No row can be held out and predicted. Add rows, or give --test data.")
    if skipped := sums[-1, 0]:
        notes += (
            f"{words.counted(skipped, 'row')} could not be predicted from the others by some "
            "model, and count for none.",
        )
    lowest = int(losses.argmin())
    cross, gaps = sums[4:-1, 4:], losses - losses[lowest]
    spread = cross.diagonal() - 2 * cross[lowest] + cross[lowest, lowest] - gaps**2 / count
    total = second - first**2 / mass
    errors = np.sqrt(np.maximum(spread, 0) * count / max(count - 1, 1))
    close = gaps <= WITHIN_NOISE * errors + 1e-14 * abs(total)
    # Where one row makes the whole gap, the gap equals its standard error however large it is.
    close &= losses <= 2 * losses[lowest] + 1e-14 * abs(total)
    places = losses.argsort(kind="stable").argsort()
    held_out = [HeldOut(None, None, len(results), False)] * len(results)
    for at, n in enumerate(ranked):
        share = defined(1 - losses[at] / total) if total > 0 else None
        held_out[n] = HeldOut(
            math.sqrt(losses[at] / mass), share, int(places[at]) + 1, bool(close[at])
        )
    tied = (n for n in ranked if held_out[n].within_noise)
    best = min(tied, key=lambda n: (results[n].model.rank, held_out[n].rank))
    sentence = _sentence(results, held_out, best, ranked[lowest], own, method)
    return Ranking(
        tuple(results), tuple(held_out), best, method, sentence, notes, nested_tests(results)
    )


def _sentence(
    results: list[Result],
    held_out: list[HeldOut],
    best: int,
    lowest: int,
    own: Expression,
    method: str,
) -> str:
    unit = results[0].model.design.variables[own.name].unit if isinstance(own, Name) else None

    def name(n: int) -> str:
        return f'model {n + 1}, "{results[n].formula}"'

    def error(n: int) -> str:
        return with_unit(words.number(held_out[n].error), unit, difference=True)

    if best != lowest:
        sentence = (
            f"Prefer {name(best)}: it is simpler, and its typical error on {method}, "
            f"{error(best)}, is within noise of the {error(lowest)} of model {lowest + 1}."
        )
    else:
        rival = min((n for n in range(len(results)) if n != best), key=lambda n: held_out[n].rank)
        close = ", which is within noise" if held_out[rival].within_noise else ""
        sentence = f"Prefer {name(best)}: its typical error on {method} is {error(best)}"
        known = held_out[rival].error is not None
        sentence += f", against {error(rival)} for model {rival + 1}{close}." if known else "."
    if results[best].verdict.level == "warning":
        sentence += f" It has a warning of its own. {results[best].verdict.sentence}"
    return sentence
