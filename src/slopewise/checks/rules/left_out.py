"""`left-out-column`: an unused column that reverses or greatly changes a coefficient in focus."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from slopewise import words
from slopewise.arrays import Array, row_squares
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence, Level, Refit, Unchecked
from slopewise.checks.rules.restating import MOST_LEVELS, SAME_RANKS, restates
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.chance import surprise
from slopewise.checks.search.least_squares import Trial
from slopewise.checks.search.rule import Rule
from slopewise.checks.search.scene import Scene, nested_gains
from slopewise.errors import DataError, SlopewiseError
from slopewise.formula.expressions import Name
from slopewise.formula.tree import Factor
from slopewise.inference.covariance import Covariance
from slopewise.model.focus import focused
from slopewise.model.spec import missing_in
from slopewise.tables.columns import Column

CHANGE, FALSE_ALARMS = 0.5, 0.002
# The coefficient must be this many standard errors from zero, with the column or without.
CLEAR = 2.5
FEWEST_SPARE_ROWS = 3
# A column that correlates this much with the target may be another measure of it. It behaves like
# one unless it is also closer to the term than the target is, by this much in Fisher's z.
CLOSE, CLOSER = 0.7, 0.25
# The batch screen asks only this share of what the full test does, which rounds differently.
_LEEWAY = 0.95


@dataclass(frozen=True)
class Spare:
    name: str
    column: Column
    values: Array
    """In the rows that have one."""

    def added(self) -> Array:
        """The columns that it would bring to the fit."""
        values = self.values
        if self.column.kind == "category":
            return np.asarray(
                values == np.flatnonzero(np.bincount(values))[1:, None], dtype=np.float64
            )
        return np.asarray((values - values[0])[None] / (values.max() - values.min() or 1))


@dataclass(frozen=True)
class Watch:
    """The coefficients in focus, and the evidence that a column needs."""

    places: list[int]
    estimates: Array
    loadings: Array
    """From the scene's scale to each coefficient's own."""
    widening: Array
    needed: float

    def under(self, trial: Trial) -> Array:
        return np.asarray(self.estimates + self.loadings @ trial.coefficients[: self.rank])

    @property
    def rank(self) -> int:
        return int(self.loadings.shape[1])


@dataclass(frozen=True)
class Culprit:
    name: str
    place: int
    """The design column whose coefficient it changes."""
    evidence: float
    reverses: bool
    closeness: float
    """Its correlation with the target; 0 for a category."""
    is_twin: bool
    """Whether it behaves as another measure of the target would."""


@dataclass(frozen=True)
class Screened:
    unchecked: list[str]
    found: Evidence | None = None
    wider: Case | None = None
    """The case with the column added, where that is a warning."""


def _detect(arbiter: Arbiter) -> Screened:
    search = arbiter.search
    case, spares = search.case, search.case.spares
    culprits, unreadable = _screen(case, search.scene(search.others("curve")), arbiter.quoted)
    unchecked = []
    if spares.unread:
        first = f"only the first {len(spares.names):,} unused columns"
        unchecked.append(f"{first} were screened, not {spares.unread:,} more")
    if unreadable:
        names = words.listed(unreadable)
        unchecked.append(f"{names} could not be read as numbers, dates or categories")
    for culprit in culprits[:3]:
        try:
            wider = case.with_column(culprit.name)
        except SlopewiseError:
            continue
        formula = case.spec.formula.plus((Factor(Name(culprit.name)),))
        refit = wider.refit(formula)
        others = [c.name for c in culprits if c is not culprit and not c.is_twin]
        if refit and (found := _confirmed(wider, culprit, refit, others)):
            if found.level == "note":
                return Screened(unchecked, found)
            return Screened(unchecked, found, wider.under(case.changed(formula), refit.model))
    return Screened(unchecked)


def _accounts_for(arbiter: Arbiter, facts: Screened, other: Rule) -> bool:
    serious = not other.rival or arbiter.search.causes
    return bool(facts.wider and serious and arbiter.cured(other, facts.wider))


def _report(_: Arbiter, facts: Screened) -> Iterator[Evidence | Unchecked]:
    yield from filter(None, [facts.found])
    yield from (Unchecked(RULE.kind, reason) for reason in facts.unchecked)


def _screen(case: Case, scene: Scene, quoted: Covariance) -> tuple[list[Culprit], list[str]]:
    model, names = case.model, case.spares.names
    kept, columns = model.solution.kept, model.design.columns
    watched = [p for p in focused(model) if p in kept and columns[p].stands_alone]
    if not watched or not names:
        return [], []
    watch = Watch(
        watched,
        model.estimates[watched],
        scene.ruler.loadings(watched),
        quoted.against_classical(model)[watched],
        math.log(len(names) / FALSE_ALARMS),
    )
    batches, unreadable = _by_rows_present(case, scene)
    culprits: list[Culprit] = []
    for key, spares in batches.items():
        present = np.frombuffer(key, np.bool_)
        part = scene if present.all() else scene.at(np.flatnonzero(present))
        tried = (_tried(case, part, spare, watch) for spare in _promising(part, spares, watch))
        culprits += filter(None, tried)
    return sorted(culprits, key=lambda c: (c.is_twin, not c.reverses, -c.evidence)), unreadable


def _by_rows_present(case: Case, scene: Scene) -> tuple[dict[bytes, list[Spare]], list[str]]:
    """With the names of the columns that cannot be read."""
    batches: dict[bytes, list[Spare]] = {}
    rows, unreadable = case.sample.chunk.numbers(), []
    for name in case.spares.names:
        try:
            column, values = case.spares.typed(name, rows)
        except DataError:
            unreadable.append(name)
            continue
        if column.size > min(MOST_LEVELS, len(scene) // 3):
            continue
        values = values[scene.places]
        present = ~missing_in(values) & np.isfinite(values)
        if 2 * len(values := values[present]) >= len(scene):
            batches.setdefault(present.tobytes(), []).append(Spare(name, column, values))
    return batches, unreadable


def _promising(scene: Scene, spares: list[Spare], watch: Watch) -> list[Spare]:
    """Without those of one column that gain too little, or move no coefficient far enough."""
    fit = scene.fit
    singles = [s for s in spares if s.column.kind != "category" or s.column.size < 3]
    added = {spare.name: column for spare in singles for column in spare.added()}
    if len(added) < 2 or fit.df != len(scene) - len(scene.columns) or not fit.squares:
        return spares
    columns = scene.whiten(scene.within(np.array(list(added.values()))))
    along = columns @ fit.basis.T
    columns -= along @ fit.basis
    products = columns @ fit.residuals
    slopes = products / (row_squares(columns) + 1e-100)
    # The omitted-variable identity: a column's own slope, times its slopes on the others.
    links = np.linalg.solve(fit.basis @ scene.whitened[0].T, along.T)
    moves = np.abs(watch.loadings @ links[: watch.rank] * slopes)
    far = (_LEEWAY * CHANGE * np.abs(watch.under(fit)) <= moves.T).any(axis=1)
    sure = surprise(slopes * products, 1, fit.squares, scene.df) >= _LEEWAY * watch.needed
    passes = dict(zip(added, (far & sure).tolist(), strict=True))
    return [spare for spare in spares if passes.get(spare.name, True)]


def _tried(case: Case, scene: Scene, spare: Spare, watch: Watch) -> Culprit | None:
    added, watched, loadings, widening = spare.added(), watch.places, watch.loadings, watch.widening
    fit = scene.fit
    if not len(added) or scene.df - len(added) < FEWEST_SPARE_ROWS:
        return None
    gains, terms = nested_gains(scene, added[None])
    evidence = (
        float(surprise(gains[0, -1], terms[0, -1], fit.squares, scene.df)) if terms[0, -1] else 0
    )
    if evidence < watch.needed:
        return None
    model, widened = case.model, scene.with_columns(added)
    wider = widened.fit
    before, after = watch.under(fit), watch.under(wider)
    errors = model.std_errors[watched] * math.sqrt(model.totals.observations / len(scene))
    enough = CLEAR * errors * widening
    clear = (np.abs(before) >= enough) | (np.abs(after) >= 2 * enough * wider.noise)
    # The move must be more than the column's chance link with the feature would give.
    linked = np.abs(after - before) >= 2 * errors * math.sqrt(gains[0, -1] / fit.squares)
    change = np.abs(after - before) / np.maximum(np.abs(before), 1e-300) * (clear & linked)
    if terms[0, -1] < len(added):
        # Groups that fix a feature's value leave it a coefficient that depends on their coding.
        recoded = scene.with_columns(np.vstack([added[-2::-1], 1 - added.sum(axis=0)])).fit
        moved = loadings @ (recoded.coefficients - wider.coefficients)[: watch.rank]
        change *= np.abs(moved) < 1e-6 * errors
    if change.max() < CHANGE or restates(case, scene, spare.column, spare.values, wider):
        return None
    # A reversal starts at least one standard error from zero, and ends two beyond it.
    unsure = errors * widening
    columns = scene.whiten(widened.columns)
    spread = np.linalg.pinv(columns @ columns.T, hermitian=True)[: watch.rank, : watch.rank]
    unsure_after = np.sqrt(np.abs(((loadings @ spread) * loadings).sum(axis=1))) * wider.noise
    reverses = (before * after < 0) & (np.abs(before) >= unsure) & (change >= CHANGE)
    reverses &= np.abs(after) >= 2 * unsure_after * widening
    chosen = reverses if reverses.any() else change >= CHANGE
    best = int(np.argmax(chosen * np.abs(after - before) / errors))
    likeness = (0.0, False)
    if spare.column.kind != "category":
        likeness = _likeness(case, scene, added[0], watched[best])
    return Culprit(spare.name, watched[best], evidence, bool(reverses[best]), *likeness)


def _likeness(case: Case, scene: Scene, values: Array, place: int) -> tuple[float, bool]:
    """A column's correlation with the target, and whether it behaves like a measure of it."""
    block = case.sample.measures.block
    term = case.measurer.encoder.full_columns(block)[place, scene.places]
    links = np.corrcoef([values, block.target[scene.places], term])
    column_link, target_link = np.arctanh(np.abs(links[2, :2]).clip(max=SAME_RANKS))
    closeness = float(links[0, 1])
    return closeness, bool(abs(closeness) >= CLOSE and column_link < target_link + CLOSER)


def _confirmed(case: Case, culprit: Culprit, refit: Refit, others: list[str]) -> Evidence | None:
    model, term = case.model, case.model.design.columns[culprit.place].name
    if term not in refit.model.place_of:
        return None
    before, after = (
        model.estimates[culprit.place],
        refit.model.estimates[refit.model.place_of[term]],
    )
    if not abs(after - before) >= CHANGE * abs(before):
        return None
    name, target = culprit.name, model.design.target_name
    reverses = culprit.reverses and before * after < 0
    lost = model.totals.rows - refit.model.totals.rows
    phrase = (
        f"{name} is in the table but not in the formula. With it held fixed, ",
        case.slope_change(refit, [term]),
        f" (on {words.counted(lost, 'row')} fewer)" if lost else "",
        ". The two fits answer different questions: this one compares all rows, and that one rows "
        f"with the same {name}. The data cannot say which shows cause, if either does.",
        f" {name} follows {target} closely (correlation {words.number(culprit.closeness, 2)}): if "
        f"it is another measure of {target}, or a result of it, leave it out."
        if abs(culprit.closeness) >= CLOSE
        else f" Leave {name} out if it is itself an outcome, like {target}.",
        f" Adding {words.listed(others, 4, 'or')} changes the fit too." if others else "",
    )
    does = "reverses" if reverses else "greatly changes"
    headline = f"allowing for {name} {does} {model.named(term)}"
    level: Level = "warning" if reverses and not culprit.is_twin else "note"
    return Evidence(RULE.kind, level, headline, phrase, (name, term), refit=refit)


RULE = Rule(
    "left-out-column",
    _report,
    _detect,
    spare_rows=FEWEST_SPARE_ROWS + 1,
    applies=lambda case: bool(case.spares.names),
    explains=("curve", "outlier", "uneven-spread", "pattern"),
    accounts_for=_accounts_for,
    figures=("refit", "added"),
    mild=True,
)
