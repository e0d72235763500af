"""The entry point."""

import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from slopewise import __version__
from slopewise.cli import fitting, tabling, teaching
from slopewise.cli.output import errors_as_messages

app = typer.Typer(
    name="slopewise",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(fitting.fit, fitting.predict, fitting.compare, fitting.score, fitting.calibrate),
    tabling.table,
    *(teaching.work, teaching.explore, teaching.lesson, teaching.demo),
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"slopewise {__version__}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Fit a least-squares line, read it in words and units, and learn when not to believe it.

    \b
    Start with:
      slopewise demo
      slopewise fit data.csv "y ~ x"
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # As an exception, so that temporary and half-written files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Importing the libraries makes many objects and no garbage; collecting costs a fifth of a run.
    gc.set_threshold(500_000)
    # Idle BLAS threads would otherwise spin, on cores that the reading needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    try:
        with errors_as_messages():
            app(prog_name="slopewise")
    finally:
        gc.freeze()
