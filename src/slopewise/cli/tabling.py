"""The command that sets models side by side."""

from typing import Annotated, Any

import typer

import slopewise
from slopewise.cli import options as o
from slopewise.cli.output import check_outputs, finish, long_work, rendered

_OWN = (
    o.option("output", str, "FILE", "Write the table: .md, .tex, .html or .csv.", "-o"),
    o.option("names", list[str], "TEXT", "A column's heading. Repeat it for each model."),
    o.option("stars", bool, None, "Mark p-values below 0.05, 0.01 and 0.001."),
    o.option("by", str, "COL", "A column for each level of this column."),
)


@o.with_options(*_OWN, *o.ROWS, *o.MODEL, o.CONVERT, o.NO_CHECKS, o.JSON, o.STRICT, *o.FILE)
def table(
    arguments: Annotated[list[str], typer.Argument(metavar="[DATA] FORMULA|MODEL.json...")],
    **given: Any,
) -> None:
    """Set formulas and saved models side by side, as a paper does.

    \b
    Examples:
      slopewise table panel.csv "y ~ x" "y ~ x | firm + year" -o table.tex
      slopewise table first.json second.json --stars -o table.md
    """
    from slopewise.results.gathering import is_saved

    # Before a formula, a JSON file in first place is the data, unless other data are named.
    saved = list(filter(is_saved, arguments))
    others = [text for text in arguments if text not in saved]
    if others and arguments[0] in saved and all("~" in text[1:] for text in others):
        others.insert(0, saved.pop(0))
    data, _ = o.data_and_formulas(others)
    check_outputs(given, [*data, *saved])
    with long_work():
        result = slopewise.table(
            [text for text in arguments if text not in data],
            data or None,
            **{name: given[name] for name in ("names", "stars", "by")},
            convert=o.pairs("convert", given["convert"]),
            **o.keywords(given),
        )
        if given["output"]:
            result.save(given["output"])
    warned = any(fit.verdict.level == "warning" for fit in result.models.values())
    finish([rendered(result, given)], given, "warning" * warned)
