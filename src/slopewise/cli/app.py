"""The commands, gathered under one name."""

from typing import Annotated

import typer

from slopewise import __version__
from slopewise.cli import fitting, serving, tabling, teaching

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
    serving.app,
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
