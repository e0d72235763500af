"""What a rule is: everything about one kind of finding."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from slopewise.arrays import Array
    from slopewise.checks.case import Case
    from slopewise.checks.finding import Evidence, Refit, Unchecked
    from slopewise.checks.search.arbiter import Arbiter
    from slopewise.checks.search.competition import Competition
    from slopewise.checks.search.scene import Cause
    from slopewise.formula.terms import Formula
    from slopewise.inference.choice import Method
    from slopewise.inference.covariance import Covariance
    from slopewise.inference.noise import NoiseProfile
    from slopewise.model.model import Model

Figure = Literal[
    "data",
    "refit",
    "misses",
    "added",
    "along-term",
    "along-fit",
    "spread",
    "leverage",
    "quantile",
    "held-out",
    "pair",
    "pooled",
    "held-fixed",
    "own-part",
    "by-group",
    "by-season",
    "interaction",
    "pile",
    "limits",
    "coded",
    "to-zero",
    "error-bars",
    "kelvin",
]


@dataclass(frozen=True)
class Rival:
    """How a rule competes to explain the residuals."""

    find: Callable[[Competition, Sequence[Cause], Any], Cause | None]
    """Its best cause once these others are remedied; the last argument is any being retested."""
    most: int = 1
    unremedied: tuple[str, ...] = ()
    """The kinds whose remedies would spoil its search."""


@dataclass(frozen=True)
class Step:
    """One change to a model."""

    kind: str
    """The finding that it answers."""
    formula: Formula
    weights: str | None = None
    settles: Callable[[Case], bool] | None = None
    """Whether the very fault that it was offered for is gone, where a kind can have several."""


@dataclass(frozen=True)
class Mending:
    """A rule's part in the one refit. The arbiters given to it have only their searches."""

    shows: Callable[[Arbiter], object]
    """Whether a trial model has the fault."""
    steps: Callable[[Arbiter], Iterable[Sequence[Step]]] = lambda _: ()
    """The changes that may mend it, in tiers from the plainest."""
    openings: Callable[[Arbiter, Case], Iterable[Step]] = lambda *_: ()
    """Changes of scale for a trial, given the first arbiter. Later steps depend on them."""
    likely: Callable[[Arbiter], object] | None = None
    """A quicker test than `shows`, and enough to make the steps worth trying."""
    shape: bool = False
    """A refit that still has it is a poorer one, however well it predicts."""
    rows: Callable[[Arbiter], Array] | None = None
    """The rows to leave out if nothing else accounts for them."""
    apart: Callable[[Arbiter], object] = lambda _: False
    """Whether they are a far group, to which any curve could be bent. Only logs excuse those."""
    retold: Callable[[Case, Refit, Array], Evidence] | None = None
    """The finding about those rows, as they stand beside the refit."""
    doubtful: Callable[[Arbiter], object] = lambda _: False
    """Whether it is only a note, should no step predict held-out rows better."""
    revealed: Callable[[Arbiter], Evidence] | None = None
    """Its finding, where only the success of its step shows the fault."""


@dataclass(frozen=True)
class Recommendation:
    method: Method
    profile: NoiseProfile | None = None


@dataclass(frozen=True)
class Rule:
    """`detect` gives typed facts, or anything false; the other functions are given those facts.

    A rival's facts are by default the causes that it won with. A rule that needs only the model
    has `from_model` instead, and is run again when units change.
    """

    kind: str
    report: Callable[[Arbiter, Any], Iterable[Evidence | Unchecked]] | None = None
    detect: Callable[[Arbiter], Any] | None = None
    from_model: Callable[[Model, Covariance], Iterable[Evidence]] | None = None
    rival: Rival | None = None

    spare_rows: int = 0
    """How many more rows than terms it needs, where it looks at the residuals."""
    sooner: Callable[[Case], object] | None = None
    """Whether this table allows a test that needs fewer."""
    applies: Callable[[Case], bool] | None = None
    unable: Callable[[Case], str | None] | None = None
    """Any other reason why it applies but cannot be checked."""

    explains: tuple[str, ...] = ()
    """The kinds that may be only its symptoms; `accounts_for` says whether one is."""
    accounts_for: Callable[[Arbiter, Any, Rule], object] = lambda *_: True
    persists: Callable[[Competition], object] | None = None
    """Whether it shows under another's remedy. By default, whether it wins there as a rival."""
    as_symptom: Callable[[Arbiter, Any], Iterable[Evidence]] | None = None
    """What is still said when another finding explains it."""
    withdraws: Callable[[Case], Case | None] | None = None
    """The case to search afresh if it is only a symptom, since its remedy misled its rivals."""
    sets_aside: Callable[[Case, Any], Case | None] | None = None
    """The case without any rows that would decide every search."""
    recommends: Callable[[Arbiter, Any], Recommendation | None] | None = None
    mending: Mending | None = None
    comes_first: bool = False
    """Until the user has mended it, no refit is worth offering."""

    figures: tuple[Figure, ...] = ()
    """The first that can be drawn is shown."""
    mild: bool = False
    """It leaves the coefficients standing, and changes how far or how surely they can be read."""
    fault: str = ""
    """Its name in a clear verdict's list of what was not found."""
    shows: str = ""
    """What it makes the residuals do, for a figure's title."""
