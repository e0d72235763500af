"""The options that several commands share, declared once."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter
from typing import Annotated, Any

import typer

from slopewise.errors import DataError, FormulaError
from slopewise.words import quoted

Given = dict[str, Any]
Command = Callable[..., None]


def option(name: str, kind: Any, metavar: str | None, text: str, *flags: str) -> Parameter:
    flag = f"--{name.replace('_', '-')}"
    declared = typer.Option(flag, *flags, metavar=metavar, help=text, show_default=False)
    typed: Any = Annotated[kind if kind is bool else kind | None, declared]
    default = False if kind is bool else None
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=typed)


_MISSING = "A further spelling of 'no value'. Repeatable. An empty one turns off the usual ones."
FILE = [
    option("sheet", str, "NAME", "The sheet of a workbook, by name or number."),
    option("missing", list[str], "TEXT", _MISSING),
    option("decimal", str, ".|,", "The decimal mark, where the file does not show it."),
    option("dates", str, "ORDER", "day-first or month-first, where the file does not show it."),
    option("totals", str, "keep|skip", "What to do with a row that looks like a total."),
    option("separator", str, "CHAR", "The character between cells, or 'tab'."),
    option("header_line", int, "N", "The line that holds the column names; 0 if none does."),
]
ROWS = [
    option("unit", list[str], "COL=UNIT", "The unit a column is in: any label. Repeatable."),
    option("stack", list[str], "NAME=COLS", "Read columns side by side as one: A=r1,r2 or A=r*."),
    option("label", str, "COL", "Name rows by this column."),
    option("without", list[str], "ROWS", "Leave out these rows, such as 3,7,10-14, or 'outliers'."),
]
WEIGHTING = [
    option("weights", str, "EXPR", "Precision weights (1 / variance): a column, or such as 1/x^2."),
    option(
        "sigma", str, "EXPR", "The known SD of each target value: a column, a number or 0.02*x."
    ),
    option("counts", str, "COL", "Each row stands for this many identical rows."),
]
MODEL = [
    *WEIGHTING,
    option("order", str, "COL", "The rows form a sequence in this column."),
    option("baseline", list[str], "COL=LEVEL", "The level that the others are compared with."),
    option("cluster", list[str], "COL", "Rows that share this column's value are not independent."),
    option("errors", str, "NAME", "auto (the default), classical, HC3, HAC, CR1 or CR2."),
    option("focus", list[str], "TERM", "The term you care about. Default: the first. Repeatable."),
    option("scheduler", str, "ADDRESS", "Do the work on this Dask cluster."),
]
LEVEL = option("level", str, "0.9", "The level of every interval. Default 0.95.")
ASK = option(
    "ask", list[str], "EXPR", "A quantity made of coefficients: a/b, or a = 1 to test. Repeatable."
)
NO_CHECKS = option("no_checks", bool, None, "Coefficients, errors and R² only.")
CONVERT = option(
    "convert", list[str], "COL=UNIT", "Restate in another unit, or by a factor: rent=EUR*100."
)
DETAILS = option("details", bool, None, "Print everything. The default is the short reading.")
JSON = option("json", bool, None, "Print one JSON document and nothing else.")
STRICT = option("strict", bool, None, "Exit with status 1 if the verdict is a warning.")
SAVE = option("save", str, "FILE", "Write the model (JSON).")
REPORT = option("report", str, "FILE", "Write the report (HTML).")
PLOT = option("plot", str, "FILE", "Write a figure (PNG, SVG or PDF).")
FLIP_SIGN = option("flip_sign", bool, None, "Take a residual as fitted minus observed.")
FIGURE = [
    option("title", str, "TEXT", "For --plot: its title. An empty one leaves none."),
    option("x_label", str, "TEXT", "For --plot: the horizontal axis's label."),
    option("y_label", str, "TEXT", "For --plot: the vertical axis's label."),
    option("size", str, "WxH", "For --plot: such as 85x60mm, 7x3in or 600x400 (pixels)."),
    option("x_range", str, "LOW..HIGH", "For --plot: the horizontal range."),
    option("y_range", str, "LOW..HIGH", "For --plot: the vertical range."),
    option("log_x", bool, None, "For --plot: a logarithmic horizontal axis."),
    option("log_y", bool, None, "For --plot: a logarithmic vertical axis."),
    FLIP_SIGN,
]
ROW_TABLE = option("rows", str, "FILE", "Write the per-row table (CSV, TSV or Parquet).")
OUTPUT = option("output", str, "FILE", "Where to write it.", "-o")


def with_options(*parameters: Parameter) -> Callable[[Command], Command]:
    """Offer these options on a command, which receives them in `**given`."""

    def declare(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        command.__signature__ = signature.replace(parameters=[*own, *parameters])  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in (*own, *parameters)}
        return command

    return declare


def pairs(flag: str, texts: Sequence[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts or ():
        name, sign, value = text.partition("=")
        if not sign or not name.strip():
            raise DataError(f"--{flag} takes COLUMN=VALUE, not {quoted(text)}.")
        if found.setdefault(name.strip().strip("`"), value.strip()) != value.strip():
            raise DataError(f"--{flag} gives {name} two values. Give it one.")
    return found


def file_keywords(given: Mapping[str, Any]) -> Given:
    return {p.name: given[p.name] for p in FILE if given.get(p.name) is not None}


def keywords(given: Mapping[str, Any]) -> Given:
    """The command's options as the library's keywords."""
    found = file_keywords(given) | {name: given.get(name) for name in ("label", "level")}
    found |= {p.name: given.get(p.name) for p in MODEL}
    if len(clusters := set(given.get("cluster") or ())) > 1:
        raise DataError("--cluster takes one column; errors clustered two ways are not offered.")
    found["cluster"] = next(iter(clusters), None)
    found["ask"] = given.get("ask")
    if len(stacks := given.get("stack") or [None]) > 1:
        raise DataError("Give --stack once, with all its columns: A=rep1,rep2,rep3.")
    found["stack"] = stacks[0]
    found["baseline"] = pairs("baseline", given.get("baseline"))
    found["means"] = given.get("means")
    found["units"] = pairs("unit", given.get("unit"))
    found["without"] = ",".join(given.get("without") or ())
    found["checks"] = not given.get("no_checks")
    return found


def data_and_formulas(arguments: Sequence[str] | None) -> tuple[list[str], list[str]]:
    """The first argument is a file. After it, whatever is not a file is a formula."""
    files: list[str] = []
    formulas: list[str] = []
    for place, text in enumerate(arguments or ()):
        is_file = text == "-" or os.path.exists(text)
        has_suffix = text.lower().endswith((".csv", ".parquet", ".xlsx", ".gz"))
        looks_like_file = "~" not in text[1:] and (not place or has_suffix)
        (files if is_file or looks_like_file else formulas).append(text)
    if formulas and not files:
        raise DataError('Name the data too, as in: slopewise fit data.csv "y ~ x"')
    return files, formulas


def data_and_formula(arguments: Sequence[str] | None) -> tuple[list[str] | None, str | None]:
    files, formulas = data_and_formulas(arguments)
    if len(formulas) > 1:
        raise FormulaError(
            f"{quoted(formulas[0])} is not a file, and only one formula is taken. "
            'Put quotes around the formula, as in "y ~ x"; for several, use slopewise compare.'
        )
    return files or None, next(iter(formulas), None)
