"""The commands for teachers and students."""

from typing import Annotated, Any

import typer

import slopewise
from slopewise.cli import options as o
from slopewise.cli.output import as_json, check_outputs, finish, long_work, rendered, save_figure
from slopewise.errors import OutputError
from slopewise.files import write_text

OptionalData = Annotated[
    list[str] | None, typer.Argument(metavar="[DATA FORMULA]", help="Your own table.")
]

_LINE = "Judge this line instead of the best one, such as '1 + 1.2*x' or 6."
_WORKING = (
    o.option("line", str, "EXPR", _LINE),
    o.option("fractions", bool, None, "Show exact fractions instead of rounded decimals."),
    o.option("format", str, "KIND", "text (the default), markdown or latex."),
)


@o.with_options(*_WORKING, o.OUTPUT, o.PLOT, *o.FIGURE, *o.ROWS, o.CONVERT, o.JSON, *o.FILE)
def work(
    arguments: Annotated[list[str], typer.Argument(metavar="DATA FORMULA")], **given: Any
) -> None:
    """Show the computation as one would do it by hand.

    \b
    Examples:
      slopewise work four.csv "y ~ x"
      slopewise work four.csv "y ~ x" --line 6 --format latex -o table.tex
      slopewise work four.csv "y ~ x" --plot squares.png
    """
    data, formula = o.data_and_formula(arguments)
    check_outputs(given, data or ())
    own = {name: given[name] for name in ("line", "flip_sign", "fractions")}
    own["convert"] = o.pairs("convert", given["convert"])
    with long_work():
        table = slopewise.work(formula, data, **own, **o.keywords(given))
    formats = {"text": lambda: f"{table}\n", "markdown": table.to_markdown, "latex": table.to_latex}
    suffix = (given["output"] or "").rpartition(".")[2]
    by_suffix = {"md": "markdown", "tex": "latex"}.get(suffix, "text")
    if not (render := formats.get(given["format"] or by_suffix)):
        raise OutputError("--format takes text, markdown or latex.")
    if given["plot"]:
        save_figure(table.plot(), given)
    if given["output"]:
        write_text(given["output"], render(), table.fit.inputs)
    if given["json"] or not (given["format"] or given["output"]):
        finish([rendered(table, given)], given)
    else:
        finish([] if given["output"] else [render()], given)


def _write_page(name: str, arguments: list[str] | None, given: o.Given, **own: Any) -> None:
    data, formula = o.data_and_formula(arguments)
    given["output"] = given["output"] or f"{name}.html"
    check_outputs(given, data or ())
    with long_work():
        getattr(slopewise, name)(given["output"], formula, data, **own, **o.keywords(given))
    finish([as_json({"output": given["output"]})] if given["json"] else [], given)


@o.with_options(o.OUTPUT, *o.WEIGHTING, *o.ROWS, o.JSON, *o.FILE)
def explore(arguments: OptionalData = None, **given: Any) -> None:
    """Write a page on which points can be dragged while the line follows.

    \b
    Examples:
      slopewise explore
      slopewise explore study.csv "score ~ hours" -o study.html
    """
    _write_page("explore", arguments, given)


@o.with_options(o.FLIP_SIGN, o.OUTPUT, *o.WEIGHTING, *o.ROWS, o.JSON, *o.FILE)
def lesson(arguments: OptionalData = None, **given: Any) -> None:
    """Write a lesson on reading a fit, with questions and hidden answers.

    \b
    Examples:
      slopewise lesson
      slopewise lesson class.csv "height ~ arm_span + age" -o lesson.html
    """
    _write_page("lesson", arguments, given, flip_sign=given["flip_sign"])


@o.with_options(o.PLOT, *o.FIGURE, o.JSON)
def demo(**given: Any) -> None:
    """Fit Anscombe's quartet: one line, one R², four verdicts.

    \b
    Example:
      slopewise demo --plot quartet.png
    """
    check_outputs(given, ())
    quartet = slopewise.demo()
    if given["plot"]:
        save_figure(quartet.plot(), given)
    finish([rendered(quartet, given)], given)
