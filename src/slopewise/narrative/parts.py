"""The plain records that a result is made of."""

from dataclasses import dataclass
from typing import Literal, SupportsIndex, overload

from slopewise.words import listed, quoted

Interval = tuple[float, float]


@dataclass(frozen=True)
class Coefficient:
    term: str
    estimate: float | None
    std_error: float | None
    classical_std_error: float | None
    robust_std_error: float | None
    """HC3."""
    interval: Interval | None
    p_value: float | None
    interval_method: str
    """How the interval and the p-value were worked out: classical, HC3 or HAC."""
    unit: str | None
    standardized: float | None
    alone: float | None
    """The coefficient with no other feature in the model."""
    sentence: str


class Coefficients(tuple[Coefficient, ...]):
    """A sequence that also answers to a term's name: `coefficients["educ"]`."""

    @overload
    def __getitem__(self, key: SupportsIndex | str) -> Coefficient: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[Coefficient, ...]: ...
    def __getitem__(
        self, key: SupportsIndex | str | slice
    ) -> Coefficient | tuple[Coefficient, ...]:
        if not isinstance(key, str):
            return super().__getitem__(key)
        if found := next((each for each in self if each.term == key), None):
            return found
        terms = listed((each.term for each in self), 20)
        raise KeyError(f"No term is called {quoted(key)}. The terms are {terms}.")

    def __contains__(self, item: object) -> bool:
        return any(item in (each, each.term) for each in self)


@dataclass(frozen=True)
class Remedy:
    formula: str
    without_rows: tuple[int, ...]
    weights: str | None
    terms: tuple[str, ...]
    estimates: tuple[float | None, ...]
    r_squared: float | None
    command: str


@dataclass(frozen=True)
class Finding:
    kind: str
    level: Literal["warning", "note"]
    terms: tuple[str, ...]
    rows: tuple[int, ...]
    sentence: str
    remedy: Remedy | None


@dataclass(frozen=True)
class Verdict:
    level: Literal["clear", "warning", "unknown"]
    sentence: str

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True)
class SumsOfSquares:
    total: float | None
    regression: float | None
    residual: float | None


@dataclass(frozen=True)
class MostInfluential:
    row: int
    label: str | None
    cooks_distance: float | None
    estimates: tuple[float | None, ...]
    """The coefficients without this row."""
    sentence: str


@dataclass(frozen=True)
class GapPart:
    term: str
    coefficient: float | None
    slope: float | None
    contribution: float | None


@dataclass(frozen=True)
class ExplainedGap:
    """alone = held_fixed + the sum of the parts' contributions."""

    term: str
    alone: float
    held_fixed: float
    parts: tuple[GapPart, ...]
    sentence: str
