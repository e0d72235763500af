"""Pieces on Dask workers. Rows stay there; only summaries travel."""

import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

from slopewise.errors import DataError
from slopewise.tables.cells import Cells
from slopewise.tables.chunks import Summary
from slopewise.tables.execution.pieces import Numbering, Piece, Receipt

try:
    import dask
    import distributed
except ImportError as error:
    raise DataError(
        'A cluster needs the dask extra. In the project folder: pip install ".[dask]"'
    ) from error

_FAN_IN = 8
_CONNECT_SECONDS = 10


class _Scheduler:
    """Dask's current scheduler, or a client of our own that closes with the last of its pieces."""

    def __init__(self, address: str | None) -> None:
        self._client = None
        if not address:
            return
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise DataError(
                f"No Dask scheduler answers at {address}. Start one, or correct --scheduler."
            ) from error
        weakref.finalize(self, self._client.close)

    def persist(self, tasks: Iterable[Any]) -> Any:
        return self._client.persist(list(tasks)) if self._client else dask.persist(*tasks)

    def compute(self, *tasks: Any) -> Any:
        try:
            return dask.compute(*tasks, scheduler=self._client)
        except distributed.KilledWorker as error:
            raise DataError(
                "Several workers died on the same part of the data. Give them more memory."
            ) from error


def delayed(work: Callable[..., Any]) -> Any:
    """Dask passes the work on whole, without looking inside for tasks or keys."""
    return dask.delayed(work, pure=False, traverse=False)


@dataclass(frozen=True)
class DaskPieces:
    tasks: Sequence[Any]
    receipts: Sequence[Receipt]
    scheduler: _Scheduler

    @classmethod
    def collect(cls, tasks: Iterable[Any], address: str | None) -> "DaskPieces":
        """Read each piece once, then count rows so that their numbers are global."""
        scheduler, numbering = _Scheduler(address), Numbering()
        kept = scheduler.persist(tasks)
        receipts = scheduler.compute(*map(delayed(lambda piece: piece.receipt), kept))
        numbered = [
            delayed(partial(replace, first=numbering.admit(receipt)))(task)
            for task, receipt in zip(kept, receipts, strict=True)
        ]
        return cls(numbered, receipts, scheduler)

    def fold(
        self, summarise: Callable[[Piece], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        level = list(map(delayed(summarise), self.tasks))
        combine = delayed(lambda *summaries: reduce(merge, summaries))
        while len(level) > 1:
            level = [combine(*level[at : at + _FAN_IN]) for at in range(0, len(level), _FAN_IN)]
        summary: Summary = self.scheduler.compute(level[0])[0]
        return summary

    def first(self, summarise: Callable[[Piece], Summary]) -> Summary:
        task = next(t for t, receipt in zip(self.tasks, self.receipts, strict=True) if receipt.rows)
        summary: Summary = self.scheduler.compute(delayed(summarise)(task))[0]
        return summary

    def adding(self, derive: Callable[[Piece], Mapping[str, Cells]]) -> "DaskPieces":
        extend = delayed(lambda piece: piece.adding(derive(piece)))
        return replace(self, tasks=self.scheduler.persist(map(extend, self.tasks)))

    def __iter__(self) -> Iterator[Piece]:
        return (self.scheduler.compute(task)[0] for task in self.tasks)

    def __reversed__(self) -> Iterator[Piece]:
        return iter(replace(self, tasks=self.tasks[::-1]))
