"""How a fit was asked for, so that a remedy can be given back as a command."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, repeat

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.finding import Proposal
from slopewise.formula.expressions import braced, columns_of
from slopewise.model.categories import category_called
from slopewise.model.spec import feature_keys
from slopewise.shell import command
from slopewise.tables.columns import Key
from slopewise.tables.sheet_cells import SheetCells
from slopewise.units.changes import Change

# Past this length a list of rows is no use on a command line.
_LONGEST_ROWS = 200


@dataclass(frozen=True)
class Recovery:
    """How a calibration's standards read back, for a saved model, which does not hold them."""

    tolerance: float
    failed: int
    working_range: tuple[float, ...] = ()
    """In the data's own units."""


@dataclass(frozen=True)
class Setting:
    paths: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    """Options that any refit needs too, as command-line words."""
    weights: str | None = None
    counts: str | None = None
    without: str = ""
    notes: tuple[str, ...] = ()
    """What was assumed or skipped in reading the data."""
    changes: tuple[Change, ...] = ()
    means: str | None = None
    """The category whose means are shown."""
    least_squares: bool = True
    """False for an adopted model whose coefficients are not the least-squares ones."""
    sigma: str | None = None
    """The error bars that `weights` come from, as a heading names them."""
    cells: SheetCells = field(default_factory=SheetCells)
    """Where stacked rows stand in the sheet. It is not saved."""
    details: bool = False
    """Whether it prints everything. It is not saved."""
    asks: tuple[str, ...] = ()
    """The quantities asked for, as written."""
    recovery: Recovery | None = None
    ask_stages: tuple[int, ...] = ()
    """For each of `asks`, how many of `changes` its units follow; all of them if it has none."""

    @property
    def staged_asks(self) -> list[tuple[str, int]]:
        stages = chain(self.ask_stages, repeat(len(self.changes)))
        return list(zip(self.asks, stages, strict=False))

    def with_asks(self, staged: Iterable[tuple[str, int]]) -> "Setting":
        unique = dict.fromkeys(staged)
        asks, stages = tuple(text for text, _ in unique), tuple(stage for _, stage in unique)
        return replace(self, asks=asks, ask_stages=stages)

    def before_replaying(self, again: Callable[[Change], bool]) -> "Setting":
        """For a new fit in the data's units, to which some of `changes` will be made again."""
        staged = ((text, sum(map(again, self.changes[:n]))) for text, n in self.staged_asks)
        return replace(self.with_asks(staged), changes=(), least_squares=True)

    @property
    def shareable(self) -> "Setting":
        """For a file that will be passed on: without this machine's folders."""
        return replace(self, paths=tuple(map(os.path.basename, self.paths)))

    def restated(self, column: Key, values: Array) -> Array:
        """Values from the data, in the units that the fit has been converted to."""
        for change in self.changes:
            values = change.apply(values) if change.column == column else values
        return values

    def unconverted(self, column: Key, values: Array) -> Array:
        """The reverse of `restated`."""
        for change in reversed(self.changes):
            values = (values - change.offset) / change.factor if change.column == column else values
        return values

    def with_means(self, column: str) -> "Setting":
        flags = list(self.flags)
        if self.means is not None and "--means" in flags:
            del flags[(place := flags.index("--means")) : place + 2]
        return replace(self, means=column, flags=(*flags, "--means", column))

    def _flags_for(self, refit: Proposal) -> Iterator[str]:
        """Without those that name a category which the refit no longer has as a term."""
        features, given = feature_keys(refit.formula), iter(self.flags)
        for word in given:
            if word not in ("--baseline", "--means"):
                yield word
                continue
            value = next(given, "")
            if category_called(value if word == "--means" else value.partition("=")[0], features):
                yield from (word, value)

    def command(self, refit: Proposal, *, outliers: bool, job: str = "fit") -> str:
        arguments = [*(self.paths or ["DATA"]), braced(refit.formula.text), *self._flags_for(refit)]
        arguments += [word for text in self.asks for word in ("--ask", braced(text))]
        if not self.sigma and (weights := refit.weights or self.weights):
            arguments += ["--weights", braced(weights)]
        without = words.row_ranges(refit.without)
        if (
            self.cells.columns
            and len(in_sheet := self.cells.written(refit.without)) <= _LONGEST_ROWS
        ):
            without = in_sheet
        if len(without) > _LONGEST_ROWS and outliers:
            without = ",".join(filter(None, [self.without, "outliers"]))
        if without:
            arguments += ["--without", without]
        for change in () if refit.unconverted else self.changes:
            if change.column in (*refit.formula.features, *columns_of(refit.formula.target)):
                arguments += ["--convert", f"{change.column}={change.asked}"]
        return command(["slopewise", job, *arguments])
