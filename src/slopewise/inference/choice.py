"""Which covariance a fit quotes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from slopewise import words
from slopewise.errors import DataError, FitError
from slopewise.inference.covariance import LEVEL, Covariance
from slopewise.inference.estimator import Estimator
from slopewise.inference.estimators import ESTIMATORS
from slopewise.inference.index import Index, groups_of, order_of
from slopewise.model.measures import Measurer
from slopewise.tables.chunks import Table

AUTO, CLASSICAL, CLUSTERED = "auto", "classical", "CR2"


@dataclass(frozen=True)
class Method:
    name: str
    index: Index | None = None


@dataclass(frozen=True)
class Adopted:
    """Another tool's covariance for this very fit, and the nearest of ours for any refit."""

    name: str
    covariance: Callable[[Table, Measurer], Covariance]

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Choice:
    """What the user asked for."""

    errors: str = AUTO
    level: float = LEVEL
    adopted: Adopted | None = None

    @classmethod
    def of(cls, errors: object, level: object, *, clustered: bool) -> "Choice":
        names = {name.lower(): name for name in (AUTO, CLASSICAL, *ESTIMATORS)}
        if not (name := names.get(str(errors or AUTO).lower())):
            raise DataError(f"--errors takes {words.listed(names.values(), 9, 'or')}.")
        grouped = name in ESTIMATORS and ESTIMATORS[name].needs == "groups"
        if clustered and name != AUTO and not grouped:
            raise DataError(f"{name} errors take no groups. Leave out --cluster or --errors.")
        name = CLUSTERED if clustered and name == AUTO else name
        return cls(name, level_of(level), errors if isinstance(errors, Adopted) else None)


def level_of(given: Any) -> float:
    """0.9, 90 and "90%" all mean the same."""
    try:
        level = LEVEL if given is None else float(str(given).removesuffix("%"))
    except ValueError:
        level = 0
    level = level / 100 if level > 1 else level
    if not 0.5 <= level <= 0.9999:
        raise DataError(f"--level lies from 0.5 to 0.9999, such as 0.9, not {given}.")
    return level


@dataclass(frozen=True)
class Covariances:
    """Those of one fit. Each method passes over the table at most once."""

    table: Table
    measurer: Measurer
    choice: Choice
    order: Index | None = None
    """A sequence that was recognised in the data."""
    summaries: dict[tuple[str, str | None], Any] = field(default_factory=dict)
    _done: dict[tuple[str, str | None], Covariance] = field(default_factory=dict)

    def _estimated(self, method: Method) -> tuple[Estimator, Any]:
        index = method.index or self.order or order_of(self.table, self.measurer.spec.order)
        estimator, key = ESTIMATORS[method.name](self.measurer, index), _key(method)
        if key not in self.summaries:
            self.summaries[key] = estimator.over(index.table)
        return estimator, self.summaries[key]

    def summary(self, method: Method) -> Any:
        return self._estimated(method)[1]

    def __getitem__(self, method: Method) -> Covariance:
        if method.name == CLASSICAL:
            return Covariance.classical(self.measurer.model, self.choice.level)
        if _key(method) not in self._done:
            estimator, summary = self._estimated(method)
            self._done[_key(method)] = replace(estimator.finish(summary), level=self.choice.level)
        return self._done[_key(method)]

    @property
    def asked_groups(self) -> Index | None:
        cluster = self.measurer.spec.cluster
        return groups_of(self.table, cluster) if cluster else None

    def groups_among(self, recommended: Sequence[Method]) -> Index | None:
        found = (method.index for method in recommended if method.index and method.index.groups)
        return self.asked_groups or next(found, None)

    @property
    def is_known(self) -> bool:
        """Whether error bars set the intervals, as they do unless other errors are asked for."""
        return self.measurer.spec.sigma is not None and self.choice.errors == AUTO

    def choose(self, recommended: Sequence[Method] = ()) -> Covariance:
        if self.measurer.spec.sigma is None:
            return self._from_scatter(recommended)
        known = Covariance.known(self.measurer.model, self.choice.level)
        if self.is_known:
            return known
        return replace(self._from_scatter(recommended), known_noise=known.known_noise)

    def _from_scatter(self, recommended: Sequence[Method]) -> Covariance:
        """The user's choice, or else the one that allows for most of what the checks found."""
        asked, model = self.choice.errors, self.measurer.model
        if adopted := self.choice.adopted:
            return replace(adopted.covariance(self.table, self.measurer), level=self.choice.level)
        if not model.has_noise or (asked == AUTO and not recommended):
            return self[Method(CLASSICAL)]
        if asked == AUTO:
            return self[max(recommended, key=lambda method: list(ESTIMATORS).index(method.name))]
        if asked == CLASSICAL or ESTIMATORS[asked].needs != "groups":
            return self[Method(asked)]
        if not (groups := self.groups_among(recommended)):
            raise FitError(f"{asked} errors need groups. Name their column with --cluster.")
        return self[Method(asked, groups)]


def _key(method: Method) -> tuple[str, str | None]:
    return method.name, method.index.name if method.index else None
