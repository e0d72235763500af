"""`curve`: the data bend where the model is straight, or one slope depends on another feature."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from slopewise import words
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence, Gap, Level
from slopewise.checks.rules.curve.bends import Bend, find_bend
from slopewise.checks.rules.curve.cures import cures
from slopewise.checks.rules.curve.shape import described
from slopewise.checks.rules.scales import logged_feature, logged_target
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.chance import SMALL_ROWS
from slopewise.checks.search.competition import Competition
from slopewise.checks.search.rule import Mending, Rival, Rule, Step
from slopewise.checks.search.scene import Cause, Scene
from slopewise.model.drivers import Base, Fitted

MOST_BENDS = 3
# A curve that leaves this share of the rows as outliers is only one strand of something else.
MANY_OUTLIERS = 0.12
_BY_LUCK, _GONE = 0.05, 1e-3
# A bend of this size, over the noise, is plain in any plot.
CLEAR_BEND = 0.7


def scattered_share(search: Competition) -> float:
    """The share of rows that are outliers, other than in a clump."""
    scattered = (len(found.numbers) for found in search.found("outlier") if found.clump is None)
    return sum(scattered) / len(search.case.sample.chunk)


def _find(search: Competition, others: Sequence[Cause], retesting: Bend | None) -> Bend | None:
    return find_bend(search.scene(others, "weighted"), retesting.features if retesting else None)


def _unable(case: Case) -> str | None:
    model, bases = case.model, case.sample.measures.block.bases
    single = len(model.design.features) == len(bases) == 1 and model.has_noise and model.df > 1
    return "the feature takes only two values" if single and len(np.unique(bases[0])) < 3 else None


def _gap(search: Competition, bend: Bend) -> Gap:
    """From the user's line: weights for the spread would tilt it into another one."""
    others = [cause for cause in search.others(RULE.kind) if cause.kind != "uneven-spread"]
    scene = search.scene(others, "weighted")
    # Short of the very end, where a flexible curve follows single rows.
    return Gap(float(np.quantile(np.abs(bend.offsets(scene)), 0.99, method="higher")) * scene.unit)


def _plotted(search: Competition, bend: Bend) -> Scene:
    """Rows count alike, as in the user's fit, and the other features' own bends are allowed for."""
    others = [c for c in search.others(RULE.kind) if c.kind not in ("uneven-spread", "dependence")]
    if isinstance(bend.features[0], Base):
        curves = (c for c in search.admitted(RULE.kind) if len(c.features) == 1)
        others += [c for c in curves if c.features not in (bend.features, (Fitted(),))]
    return search.scene(others, "weighted")


def _report(arbiter: Arbiter, bends: list[Bend]) -> Iterator[Evidence]:
    model, search, first = arbiter.case.model, arbiter.search, bends[0]
    scene = search.scene(search.others(RULE.kind), "weighted")
    offsets = first.offsets(scene)
    if np.abs(offsets).max() < _GONE:
        return  # It was found under remedies that have since changed.
    headline, shape = described(scene, first, offsets, _plotted(search, first))
    gap = _gap(search, first)
    test = "pure-error lack-of-fit test" if first.replicated else "F test"
    chance = math.exp(-min(first.evidence, 700))
    if arbiter.groups is not None and (cluster := arbiter.quoted.cluster):
        test = f"clustered by {cluster.column}"
        chance = max(chance, first.chance_between(scene, arbiter.groups[scene.places]))
    phrase = [shape, f" The {model.noun} misses that by up to about ", gap]
    phrase.append(f" ({test}, {words.chance(chance)}).")
    for features in list(dict.fromkeys(bend.features for bend in bends))[1:]:
        one, *other = (feature.name(model.design) for feature in features)
        also = f"{one} and {other[0]} also interact" if other else ""
        phrase.append(f" {also or f'The relation with {one} also bends'}.")
    drivers = (f for bend in bends for f in bend.features if not isinstance(f, Fitted))
    terms = tuple(dict.fromkeys(driver.name(model.design) for driver in drivers))
    terms = terms or tuple(map(str, model.design.features))
    level: Level = "note"
    if chance > _BY_LUCK:
        phrase.append(" It rests on few groups, and may be their luck.")
    elif first.matters:
        level = "warning"
    else:
        phrase.append(" That is real, but small beside the scatter.")
    other_feature = terms[1] if len(first.features) == 2 else None
    found = Evidence(RULE.kind, level, headline, phrase, terms, split_by=other_feature)
    yield replace(found, along_fit=first.features == (Fitted(),))


def _doubtful(arbiter: Arbiter) -> bool:
    """A faint remnant in a model that bends already, or the work of a few rows."""
    search, bends = arbiter.search, arbiter.search.admitted(RULE.kind)
    bent = any(not column.stands_alone for column in arbiter.case.model.design.columns[1:])
    if bent and all(bend.size < CLEAR_BEND for bend in bends):
        return True
    fits = (search.scene(causes, "weighted").fit for causes in ([], bends))
    straight, curved = (np.square(f.residuals / (1 - f.leverage).clip(1e-6)).sum() for f in fits)
    return bool(curved >= straight and len(search.scene([])) >= SMALL_ROWS)


def _logs(arbiter: Arbiter, trial: Case) -> Iterator[Step]:
    """Of the target alone, as for growth, or of the bent feature too, as for a power law."""
    driver = arbiter.search.admitted(RULE.kind)[0].features[0]
    for step in logged_target(RULE.kind, arbiter, trial):
        yield step
        bases = [arbiter.case.model.design.bases[driver.place]] if isinstance(driver, Base) else []
        for both in filter(None, (logged_feature(trial, base) for base in bases)):
            yield replace(step, formula=replace(both, target=step.formula.target))


def _first_bend(arbiter: Arbiter) -> Any:
    return arbiter.unfinished.first_winner(RULE.kind)


def _cures(arbiter: Arbiter) -> Iterator[list[Step]]:
    """A cure for the first bend usually serves, and the other rounds are then never played."""
    first = _first_bend(arbiter)
    yield from cures(arbiter.case, first.features)
    for features in dict.fromkeys(bend.features for bend in arbiter.search.admitted(RULE.kind)):
        if features != first.features:
            yield from cures(arbiter.case, features)


RULE = Rule(
    Bend.kind,
    _report,
    rival=Rival(_find, MOST_BENDS),
    spare_rows=2,
    unable=_unable,
    mending=Mending(
        lambda arbiter: arbiter.search.admitted(Bend.kind),
        _cures,
        _logs,
        likely=_first_bend,
        shape=True,
        doubtful=_doubtful,
    ),
    figures=("refit", "interaction", "along-term"),
    fault="curve",
    shows="bend",
)
