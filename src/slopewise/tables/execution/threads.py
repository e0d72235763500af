"""Using this machine's cores. Results come in order, so they never depend on the timing."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, reduce
from typing import Any, TypeVar

Item = TypeVar("Item")
Summary = TypeVar("Summary")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_MOST_THREADS, _FEWEST_ITEMS = 8, 4
# One fold at a time spreads over the cores; any inside it, or beside it, runs in line.
_CORES_IN_USE = threading.Lock()
# The limit on BLAS is for the whole process, so only its first taker may set and restore it.
_BLAS_LIMITED = threading.Lock()


def in_order(
    work: Callable[[Item], Summary], items: Iterable[Item], threads: int
) -> Iterator[Summary]:
    """Like `map`, with only a few results waiting at any time. The caller is one of the threads."""
    ahead: deque[tuple[Item, Future[Summary]]] = deque()

    def first() -> Summary:
        """Waking a thread costs as much as a short item, so take on work rather than wait."""
        for place in range(len(ahead)):
            if ahead[0][1].done():
                break
            item, future = ahead[place]
            if future.cancel():
                ahead[place] = item, _at_once(work, item)
        return ahead.popleft()[1].result()

    with ThreadPoolExecutor(threads - 1) as pool:
        for item in items:
            ahead.append((item, pool.submit(work, item)))
            if len(ahead) > threads + 1:
                yield first()
        while ahead:
            yield first()


def _at_once(work: Callable[[Item], Summary], item: Item) -> Future[Summary]:
    """An error is held back, since an earlier item's comes first."""
    future: Future[Summary] = Future()
    try:
        future.set_result(work(item))
    except Exception as error:
        future.set_exception(error)
    return future


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads spin for a while after each call, and would compete with ours."""
    if not _BLAS_LIMITED.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1, user_api="blas"):
            yield
    finally:
        _BLAS_LIMITED.release()


def fold_on_threads(
    summarise: Callable[[Item], Summary],
    merge: Callable[[Summary, Summary], Summary],
    items: Sequence[Item],
) -> Summary:
    if len(items) < _FEWEST_ITEMS or _CORES == 1 or not _CORES_IN_USE.acquire(blocking=False):
        return reduce(merge, map(summarise, items))
    try:
        with one_blas_thread():
            return reduce(merge, in_order(summarise, items, min(_CORES, _MOST_THREADS)))
    finally:
        _CORES_IN_USE.release()
