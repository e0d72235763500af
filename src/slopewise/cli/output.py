"""Standard output, standard error and the exit status."""

import importlib.util
import json
import os
import re
import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations
from typing import TYPE_CHECKING, Any

import typer

from slopewise.cli.options import FIGURE
from slopewise.errors import OutputError, SlopewiseError
from slopewise.files import refuse_inputs, same_file
from slopewise.progress import STATUS
from slopewise.words import visible

if TYPE_CHECKING:
    from slopewise.results.shown import Shown
    from slopewise.views.figure import Figure
    from slopewise.views.page import Page

WARNED, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
_QUIET_SECONDS, _WIDEST = 1.0, 100
_WRITTEN = ("save", "report", "plot", "rows", "output")


def new_page() -> "Page":
    from slopewise.views.page import Page

    if not sys.stdout.isatty():
        return Page()
    width = max(40, min(_WIDEST, shutil.get_terminal_size().columns))
    return Page(width, colour=not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")


def emit(pieces: Iterable[str]) -> None:
    try:
        sys.stdout.writelines(pieces)
        sys.stdout.flush()
    except OSError as error:
        # Or Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise typer.Exit(PIPE_CLOSED) from None
        raise OutputError(f"Cannot write the output: {error.strerror}.") from error


def as_json(document: Mapping[str, Any]) -> str:
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def rendered(result: "Shown", given: Mapping[str, Any]) -> str:
    if given["json"]:
        return as_json(result.to_dict())
    page = new_page()
    page.details = bool(given.get("details"))
    result.show_on(page)
    return f"{page}\n"


def finish(pieces: Iterable[str], given: Mapping[str, Any], level: str = "") -> None:
    emit(pieces)
    if not given.get("json"):
        for path in filter(None, map(given.get, _WRITTEN)):
            print(f"Wrote {visible(path)}", file=sys.stderr)
    if given.get("strict") and level == "warning":
        raise typer.Exit(WARNED)


def _figure_options(given: Mapping[str, Any]) -> dict[str, Any]:
    chosen = {p.name: given[p.name] for p in FIGURE if given.get(p.name) not in (None, False)}
    for name in {"x_range", "y_range"} & chosen.keys():
        chosen[name] = re.split(r"\.\.|,", chosen[name])
    return chosen


def save_figure(figure: "Figure", given: Mapping[str, Any]) -> None:
    figure.styled(**_figure_options(given)).save(given["plot"])


def check_outputs(given: Mapping[str, Any], inputs: Iterable[str | None]) -> None:
    """Before the work, so that a wrong name costs no waiting."""
    idle = [name for name in _figure_options(given) if given.get(name)]
    if not given.get("plot") and (name := next((n for n in idle if n != "flip_sign"), None)):
        raise OutputError(f"--{name.replace('_', '-')} is for a figure. Add --plot FILE.")
    paths = [given[name] for name in _WRITTEN if given.get(name)]
    if any(same_file(*pair) for pair in combinations(paths, 2)):
        raise OutputError("Two outputs have the same name. Give each its own.")
    sources = list(filter(None, inputs))
    for path in paths:
        refuse_inputs(path, sources)


@contextmanager
def errors_as_messages() -> Iterator[None]:
    try:
        yield
    except SlopewiseError as error:
        print("slopewise:", "\n".join(map(visible, str(error).split("\n"))), file=sys.stderr)
        sys.exit(BAD_INPUT)
    except MemoryError:
        print("slopewise: Out of memory. Use fewer terms or category levels.", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _defer_numpy_extras() -> None:
    """SciPy's import touches every part of NumPy, though a fit never uses these."""
    numpy = importlib.import_module("numpy")
    for name in {"f2py", "testing"} - vars(numpy).keys():
        if (spec := importlib.util.find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)


@contextmanager
def long_work() -> Iterator[None]:
    """Work that Ctrl-C can stop, with a status line on a terminal once it has taken a while."""
    # Polars makes a blocked read carry on after Ctrl-C, so load it and then undo that.
    importlib.import_module("polars")
    if hasattr(signal, "siginterrupt"):
        signal.siginterrupt(signal.SIGINT, True)
    _defer_numpy_extras()
    if not sys.stderr.isatty():
        yield
        return
    done, started = threading.Event(), time.monotonic()

    def show() -> None:
        if done.wait(_QUIET_SECONDS):
            return
        while not done.is_set():
            elapsed = time.monotonic() - started
            print(f"\r\x1b[K{STATUS.text} ({elapsed:.0f} s)", end="", file=sys.stderr, flush=True)
            done.wait(0.2)
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
