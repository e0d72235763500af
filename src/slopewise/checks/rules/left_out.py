"""`left-out-column`: an unused column that reverses or greatly changes a coefficient in focus."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence, Level, Refit, Unchecked
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.chance import surprise
from slopewise.checks.search.rule import Rule
from slopewise.checks.search.scene import Scene, Trial, mid_ranks, nested_gains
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
# A column restates another when their ranks agree this closely, or the model explains this much.
SAME_RANKS, EXPLAINED = 0.995, 0.995
MOST_LEVELS, FEWEST_SPARE_ROWS = 30, 3
# A column that correlates this much with the target may be another measure of it. It behaves like
# one unless it is also closer to the term than the target is, by this much in Fisher's z.
CLOSE, CLOSER = 0.7, 0.25
_FEWEST_NUMBERED, _YEARS = 12, (1500, 2200)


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
    design = case.model.design
    kept, names = case.model.solution.kept, case.spares.names
    watched = [p for p in focused(case.model) if p in kept and design.columns[p].stands_alone]
    if not watched or not names:
        return [], []
    needed = math.log(len(names) / FALSE_ALARMS)
    culprits, unreadable = [], []
    widening = quoted.against_classical(case.model)[watched]
    for name in names:
        try:
            column, values = case.spares.typed(name, case.sample.chunk.numbers())
        except DataError:
            unreadable.append(name)
            continue
        values = values[scene.places]
        if found := _tried(case, scene, name, column, values, watched, needed, widening):
            culprits.append(found)
    return sorted(culprits, key=lambda c: (c.is_twin, not c.reverses, -c.evidence)), unreadable


def _tried(
    case: Case,
    scene: Scene,
    name: str,
    column: Column,
    values: Array,
    watched: list[int],
    needed: float,
    widening: Array,
) -> Culprit | None:
    present = ~missing_in(values) & np.isfinite(values)
    if column.size > min(MOST_LEVELS, len(values) // 3) or 2 * present.sum() < len(values):
        return None
    if not present.all():
        scene, values = scene.at(np.flatnonzero(present)), values[present]
    if column.kind == "category":
        added = np.asarray(values == np.unique(values)[1:, None], dtype=np.float64)
    else:
        added = (values - values[0])[None] / (np.ptp(values) or 1)
    fit = scene.fit
    if not len(added) or scene.df - len(added) < FEWEST_SPARE_ROWS:
        return None
    gains, terms = nested_gains(scene, added[None])
    evidence = (
        float(surprise(gains[0, -1], terms[0, -1], fit.squares, scene.df)) if terms[0, -1] else 0
    )
    if evidence < needed:
        return None
    wider = scene.with_columns(added).fit
    model = case.model
    # From the scene's scale to each watched coefficient's own.
    loadings = model.loadings[watched] * model.noise * math.sqrt(model.totals.observations)
    before, after = (
        model.estimates[watched] + loadings @ trial.coefficients[: model.rank]
        for trial in (fit, wider)
    )
    errors = model.std_errors[watched] * math.sqrt(model.totals.observations / len(scene))
    enough = CLEAR * errors * widening
    clear = (np.abs(before) >= enough) | (np.abs(after) >= 2 * enough * wider.noise)
    # The move must be more than the column's chance link with the feature would give.
    linked = np.abs(after - before) >= 2 * errors * math.sqrt(gains[0, -1] / fit.squares)
    change = np.abs(after - before) / np.maximum(np.abs(before), 1e-300) * (clear & linked)
    if terms[0, -1] < len(added):
        # Groups that fix a feature's value leave it a coefficient that depends on their coding.
        recoded = scene.with_columns(np.vstack([added[-2::-1], 1 - added.sum(axis=0)])).fit
        moved = loadings @ (recoded.coefficients - wider.coefficients)[: model.rank]
        change *= np.abs(moved) < 1e-6 * errors
    if change.max() < CHANGE or _restates(case, scene, column, values, wider):
        return None
    # A reversal starts at least one standard error from zero, and ends two beyond it.
    unsure = errors * widening
    columns = scene.whiten(scene.with_columns(added).columns)
    spread = np.linalg.pinv(columns @ columns.T, hermitian=True)[: model.rank, : model.rank]
    unsure_after = np.sqrt(np.abs(((loadings @ spread) * loadings).sum(axis=1))) * wider.noise
    reverses = (before * after < 0) & (np.abs(before) >= unsure) & (change >= CHANGE)
    reverses &= np.abs(after) >= 2 * unsure_after * widening
    chosen = reverses if reverses.any() else change >= CHANGE
    best = int(np.argmax(chosen * np.abs(after - before) / errors))
    likeness = (0.0, False)
    if column.kind != "category":
        likeness = _likeness(case, scene, added[0], watched[best])
    return Culprit(name, watched[best], evidence, bool(reverses[best]), *likeness)


def _likeness(case: Case, scene: Scene, values: Array, place: int) -> tuple[float, bool]:
    """A column's correlation with the target, and whether it behaves like a measure of it."""
    block = case.sample.measures.block
    term = case.measurer.encoder.full_columns(block)[place, scene.places]
    links = np.corrcoef([values, block.target[scene.places], term])
    column_link, target_link = np.arctanh(np.abs(links[2, :2]).clip(max=SAME_RANKS))
    closeness = float(links[0, 1])
    return closeness, bool(abs(closeness) >= CLOSE and column_link < target_link + CLOSER)


def _is_numbering(values: Array, rows: Array) -> bool:
    """Whether the values number the rows, in any order, or the file's runs of rows."""
    distinct = np.unique(values)
    low, high = distinct[0], distinct[-1]
    if (distinct % 1).any() or _YEARS[0] <= low <= high <= _YEARS[1]:
        return False
    if high - low > 1.5 * rows.max():
        return False
    if len(distinct) == len(np.unique(rows)):
        return bool(low <= rows.min() or high >= 100)
    rising = (np.diff(values[rows.argsort()]) >= 0).all()
    counting = len(distinct) >= _FEWEST_NUMBERED and np.median(np.diff(distinct)) == 1
    return bool(rising and counting and (low <= 1 or low >= 100))


def _restates(case: Case, scene: Scene, column: Column, values: Array, wider: Trial) -> bool:
    """Whether the column is the target, a feature or the row number in another form."""
    target = case.sample.measures.block.target[scene.places]
    if column.kind == "category":
        return _is_binned(target, values)
    if wider.squares < 1e-4 * scene.fit.squares:
        return True
    distinct = np.unique(values)
    if _is_numbering(values, scene.numbers) or (
        len(distinct) <= MOST_LEVELS and _is_binned(target, distinct.searchsorted(values))
    ):
        return True
    features = scene.ranks[: len(case.model.design.bases)]
    ranks = np.array([*(mid_ranks(np.sort(v), v) for v in (values, target)), *features])
    ranks -= ranks.mean(axis=1, keepdims=True)
    sizes = np.hypot.reduce(ranks, axis=1) + 1e-100
    if (np.abs(ranks[1:] @ ranks[0]) >= SAME_RANKS * sizes[1:] * sizes[0]).any():
        return True
    centred = scene.whiten(values - values.mean())
    left = Trial(scene.whiten(scene.columns), centred).squares
    return left < (1 - EXPLAINED) * float(centred @ centred)


def _is_binned(target: Array, codes: Array) -> bool:
    """Levels that are ranges of the target, with no real gap between them, were cut from it."""
    rising = np.lexsort((codes, target))
    changes = np.flatnonzero(np.diff(codes[rising]))
    if len(changes) >= len(np.unique(codes)):
        return False
    steps = np.diff(target[rising])
    within = np.delete(steps, changes)
    return bool(len(within) and steps[changes].min() <= np.quantile(within, 0.99))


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
