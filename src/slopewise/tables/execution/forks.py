"""Polars's threads do not survive a fork, and a child that needs them would wait for ever."""

import os
import threading
from functools import cache

import polars as pl

from slopewise.errors import DataError

_IMPORTED_BY = os.getpid()
_PATIENCE_SECONDS = 3


def require_polars() -> None:
    if (process := os.getpid()) != _IMPORTED_BY and not _answers(process):
        raise DataError(
            "This process was forked after Polars had started its threads, so it cannot read "
            'files, text or dates. Start workers with multiprocessing.get_context("spawn"), or '
            "use threads."
        )


@cache
def _answers(process: int) -> bool:
    """Polars does not say whether its threads had started, so each process tries them once."""
    answered = threading.Event()

    def query() -> None:
        pl.Series(["a", "b"]).value_counts()
        pl.LazyFrame({"a": [2, 1]}).sort("a").collect()
        answered.set()

    threading.Thread(target=query, daemon=True).start()
    return answered.wait(_PATIENCE_SECONDS)
