"""`season`: a yearly, weekly or daily cycle that the model lacks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from slopewise import words
from slopewise.arrays import Array, middle
from slopewise.checks.finding import Evidence, Gap, Level, Phrase
from slopewise.checks.remedy.claim import claim_under
from slopewise.checks.rules.curve.cures import as_levels
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.chance import needed_evidence, surprise
from slopewise.checks.search.competition import Competition
from slopewise.checks.search.least_squares import Trial
from slopewise.checks.search.rule import Mending, Rival, Rule, Step
from slopewise.checks.search.scene import Cause, Scene, nested_gains
from slopewise.checks.timeline import FEWEST_ROWS
from slopewise.formula.expressions import Name
from slopewise.formula.tree import Factor, Season
from slopewise.tables.columns import AsCategory, Column
from slopewise.tables.seasons import levels_of, ticks_of

# Its root mean square, as a share of the noise, at which it shows in a plot.
MATTERS = 0.3
# A cycle as large as the noise is worth a warning whatever the slopes do.
_DOMINATES = 1.0
# A cycle seen less than twice is only a shape.
_FEWEST_CYCLES = 1.9
_CYCLES = {"month": "yearly", "quarter": "yearly", "weekday": "weekly", "hour": "daily"}
_WHEN = {"month": "in", "quarter": "in", "weekday": "on", "hour": "at"}
# Quarters, days, months and hours, where they are only counted.
_COUNTED = (4.0, 7.0, 12.0, 24.0)


@dataclass(frozen=True)
class Cycle:
    kind: ClassVar[str] = "season"
    season: Season
    column: Column
    evidence: float
    size: float = 0.0

    @property
    def matters(self) -> bool:
        return self.size >= MATTERS

    def codes(self, scene: Scene) -> Array:
        return ticks_of(self.season, self.column, scene.times) % len(levels_of(self.season))

    def indicators(self, scene: Scene) -> Array:
        later = np.arange(1, len(levels_of(self.season)))[:, None]
        return np.asarray(self.codes(scene) == later, np.float64)

    def remedied(self, scene: Scene) -> Scene:
        return scene.with_columns(self.indicators(scene))


def _seasons(scene: Scene, column: Column) -> list[Season]:
    """Those that the times are close enough together to show."""
    step = middle(np.diff(np.unique(scene.times)))
    if column.kind == "time":
        days = step * column.days_a_unit
        possible = {"quarter": 80 < days < 190, "month": days <= 80, "weekday": days < 4}
        return [season for season, shows in (possible | {"hour": days < 0.3}).items() if shows]
    if scene.ruler.timeline.is_calendar:
        return [] if step > 0.6 else ["quarter" if step > 0.2 else "month"]
    return [*_COUNTED] if step == 1 else []


def _find(search: Competition, others: Sequence[Cause], retesting: Cycle | None) -> Cycle | None:
    time = search.case.timeline.time
    if not time or np.ptp((scene := search.scene(others)).times) == 0:
        return None
    column = search.case.table.columns[time]
    seasons = _seasons(scene, column)
    done = [cause.season for cause in others if isinstance(cause, Cycle)]
    tried = [retesting.season] if retesting else [s for s in seasons if s not in done]
    # Without its own allowance for runs, which the test makes afresh between whole stretches.
    plain = search.scene([cause for cause in others if cause.kind != "dependence"])
    found = [
        Cycle(s, column, _evidence(plain, s, column) - math.log(len(seasons) or 1)) for s in tried
    ]
    best = max(found, key=lambda cycle: cycle.evidence, default=None)
    if not best or best.evidence < needed_evidence(len(scene)):
        return None
    gains, terms = (each[0, -1] for each in nested_gains(plain, best.indicators(plain)[None]))
    noise = max(plain.fit.squares - gains, 1e-30 * plain.fit.squares) / max(plain.df - terms, 1)
    size = math.sqrt(max(0.0, gains - terms * noise) / len(plain) / noise)
    return Cycle(best.season, column, best.evidence, size)


def _evidence(scene: Scene, season: Season, column: Column) -> float:
    """An F test on the mean of each month (or day or hour), allowing for drift between them."""
    parts = len(levels_of(season))
    ticks, owners = np.unique(ticks_of(season, column, scene.times), return_inverse=True)
    means = np.bincount(owners, scene.fit.residuals) / np.bincount(owners)
    seen = np.unique(ticks % parts)
    if len(seen) < 2 or len(ticks) < _FEWEST_CYCLES * len(seen) or len(ticks) < len(seen) + 5:
        return 0.0
    trend = [np.ones(len(ticks)), (ticks - ticks.mean()) / np.ptp(ticks)]
    columns = np.vstack([*trend, ticks % parts == seen[1:, None], means])
    left = Trial(columns[:-1], means).residuals
    drift = float(left[1:] @ left[:-1] / (left @ left + 1e-300))
    # Fitting shrinks the correlation, the more so the fewer cycles there are.
    drift = np.clip(drift + (1 + 3 * drift) / (len(ticks) - len(seen)), 0, 1)
    steps = columns[:, 1:] - drift * columns[:, :-1]
    without, within = Trial(steps[:2], steps[-1]), Trial(steps[:-1], steps[-1])
    gain, terms = without.squares - within.squares, without.df - within.df
    return float(surprise(max(gain, 0), terms, without.squares + 1e-300, without.df))


def _mendable(arbiter: Arbiter) -> bool:
    case = arbiter.case
    return case.timeline.time in case.spec.formula.features and bool(
        arbiter.search.admitted(RULE.kind)
    )


def _step(arbiter: Arbiter) -> Step:
    time, cycles = Name(arbiter.case.timeline.time or ""), arbiter.search.admitted(RULE.kind)
    factors = [Factor(time, as_category=True, season=cycle.season) for cycle in cycles]
    return Step(RULE.kind, arbiter.case.spec.formula.plus(*zip(factors)))


def _steps(arbiter: Arbiter) -> Iterator[list[Step]]:
    """A feature that already counts the months would repeat a season, so it becomes one."""
    yield [_step(arbiter)]
    bases = range(len(arbiter.case.model.design.bases))
    yield [Step(RULE.kind, f) for place in bases for f in as_levels(arbiter.case, place)]


def _report(arbiter: Arbiter, cycles: list[Cycle]) -> Iterator[Evidence]:
    case, model, search, first = arbiter.case, arbiter.case.model, arbiter.search, cycles[0]
    time, scene = case.timeline.time or "", search.scene([])
    names = [_CYCLES.get(str(c.season)) or f"{words.number(float(c.season))}-step" for c in cycles]
    cycle = f"a {words.listed(names)} cycle"
    codes, weights = first.codes(scene), np.square(scene.root)
    seen = np.unique(codes)
    means = np.bincount(codes, scene.target * weights)[seen] / np.bincount(codes, weights)[seen]
    high, low = (levels_of(first.season)[seen[at]] for at in (means.argmax(), means.argmin()))
    when = _WHEN.get(str(first.season), "at step")
    phrase = (
        f"Along {time}, {model.design.target_name} follows {cycle} (a season): it is about ",
        Gap(float(np.ptp(means)) * scene.unit),
        f" higher {when} {high} than {when} {low}.",
    )
    outcome: Phrase = "" if first.matters else " That is real, but small beside the scatter."
    refit = None
    level: Level = "warning" if first.matters else "note"
    # The one refit adds no column. A season of an unused one is judged as a left-out column is.
    if first.matters and not _mendable(arbiter) and (refit := case.refit(_step(arbiter).formula)):
        claim = claim_under(case, arbiter.quoted, refit)
        terms = words.listed(refit.formula.beyond(case.spec.formula))
        outcome = f" With {terms} added, ", claim.about_effects, "."
        level = "note" if claim.keeps_effects and first.size < _DOMINATES else "warning"
    headline = f"the data follow {cycle}"
    parts = AsCategory(time, first.season)
    yield Evidence(
        RULE.kind, level, headline, phrase, (time,), refit=refit, outcome=outcome, split_by=parts
    )


RULE = Rule(
    Cycle.kind,
    _report,
    rival=Rival(_find, 3),
    spare_rows=FEWEST_ROWS - 2,
    applies=lambda case: bool(case.timeline.time),
    mending=Mending(_mendable, _steps, shape=True),
    figures=("by-season",),
    shows="repeat",
)
