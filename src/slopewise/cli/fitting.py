"""The commands that fit, predict and judge."""

from typing import Annotated, Any

import typer

import slopewise
from slopewise.cli import options as o
from slopewise.cli.output import check_outputs, finish, long_work, rendered, save_figure
from slopewise.errors import DataError, OutputError
from slopewise.words import quoted

_DATA = "Files, or - for standard input; then the formula."
DataAndFormula = Annotated[list[str], typer.Argument(metavar="DATA FORMULA", help=_DATA)]
NewRows = Annotated[list[str] | None, typer.Argument(metavar="[DATA]...", help="The new rows.")]
_KINDS = "summary, data, residuals, held-fixed, added-variable, leverage, quantile, squares or all"
_FIGURE = o.option("figure", str, "KIND", f"For --plot: {_KINDS}.")
_MOVE = o.option(
    "move", list[str], "ROW=Y", "For --plot: the line before and after a row moves to Y, or to X,Y."
)
_FORECAST = o.option("at", list[str], "COL=VALUE", "For --plot: mark the prediction there.")
_MEANS = o.option("means", str, "COL", "Each level's adjusted mean, and every pair's difference.")
_BY = o.option("by", str, "COL", "One fit for each level of this column.")
_AT = o.option(
    "at", list[str], "COL=VALUE", "A value, a list (6,8) or a range (0..10:2). Repeatable."
)
_TEST = o.option("test", str, "DATA", "Rank the models by their error on this file.")
_TABLE = o.option(
    "output", str, "FILE", "Write a table for a paper: .md, .tex, .html or .csv.", "-o"
)
_FITTING = (*o.ROWS, *o.MODEL, o.LEVEL, o.ASK, o.CONVERT, o.NO_CHECKS)
_DRAWING = (_FIGURE, _FORECAST, _MOVE)
_WRITING = (o.SAVE, o.REPORT, o.PLOT, *o.FIGURE, o.ROW_TABLE, o.DETAILS, o.JSON, o.STRICT)


def _conversions(given: o.Given) -> list[dict[str, str]]:
    """In rounds, since a column may be converted again."""
    rounds: list[dict[str, str]] = [{}]
    for text in given["convert"] or ():
        pair = o.pairs("convert", [text])
        if pair.keys() & rounds[-1].keys():
            rounds.append({})
        rounds[-1] |= pair
    return rounds


def _converted(result: Any, rounds: list[dict[str, str]]) -> Any:
    for units in filter(None, rounds):
        result = result.convert(units)
    return result


def _loaded(path: str, given: o.Given) -> Any:
    fit = slopewise.load(path)
    fit = fit.with_means(given["means"]) if given.get("means") else fit
    fit = _converted(fit.at_level(given["level"]) if given["level"] else fit, _conversions(given))
    return fit.asking(given.get("ask") or ())


def _is_saved(data: list[str], formula: str | None) -> bool:
    return formula is None and len(data) == 1 and data[0].lower().endswith(".json")


def _fitted(data: list[str], formula: str | None, given: o.Given) -> Any:
    """A new fit, or a saved model where that is all that was named."""
    if _is_saved(data, formula):
        options = (parameter.name for parameter in (*o.ROWS, *o.MODEL))
        if unusable := next((name for name in (*options, "by") if given.get(name)), None):
            raise DataError(f"--{unusable} needs the data. With a JSON table, give a formula too.")
        return _loaded(data[0], given)
    first, *later = _conversions(given)
    fitted = slopewise.fit(formula, data, by=given.get("by"), convert=first, **o.keywords(given))
    return _converted(fitted, later)


def _write(result: Any, given: o.Given) -> None:
    if given["rows"]:
        result.write_rows(given["rows"])
    if given["report"]:
        # The report of groups draws no residuals.
        flipped = given["flip_sign"] and not given.get("by")
        result.report(given["report"], **({"flip_sign": True} if flipped else {}))
    if given["plot"]:
        save_figure(_figure(result, given), given)


def _figure(result: Any, given: o.Given) -> Any:
    if given.get("move"):
        return result.plot_move(dict(map(_move, given["move"])))
    if given.get("at"):
        return result.predict(at=_typed(given), **o.file_keywords(given)).plot()
    return result.plot(given["figure"]) if given.get("figure") else result.plot()


def _check_drawing(given: o.Given) -> None:
    asked = [f"--{option.name}" for option in _DRAWING if given[option.name]]
    if asked and not given["plot"]:
        raise OutputError(f"{asked[0]} is for a figure. Add --plot FILE.")
    if len(asked) > 1:
        raise OutputError(f"{asked[0]} and {asked[1]} ask for different figures. Give one.")
    if given["by"] and (single := next(iter(asked), given["save"] and "--save")):
        raise OutputError(
            f"{single} is for one model. Leave out --by, or add the column to the formula."
        )


def _typed(given: o.Given) -> dict[str, list[str]]:
    at: dict[str, list[str]] = {}
    for text in given["at"] or ():
        for name, value in o.pairs("at", [text]).items():
            at.setdefault(name, []).append(value)
    return at


def _move(text: str) -> tuple[int, list[float]]:
    row, _, place = text.partition("=")
    try:
        return int(row), [float(value) for value in place.split(",")]
    except ValueError:
        message = f"--move takes ROW=Y or ROW=X,Y, such as 4=10, not {quoted(text)}."
        raise DataError(message) from None


@o.with_options(*_FITTING, _BY, _MEANS, *_WRITING, *_DRAWING, *o.FILE)
def fit(arguments: DataAndFormula, **given: Any) -> None:
    """Fit a table, read the fit in words, and check it.

    \b
    Examples:
      slopewise fit study.csv "score ~ hours" --unit score=points
      slopewise fit flats.xlsx "log(rent) ~ area + district" --report fit.html
      slopewise fit penguins.csv "mass ~ flipper" --by species
      slopewise fit model.json --convert hours=min
    """
    data, formula = o.data_and_formula(arguments)
    assert data
    check_outputs(given, data)
    _check_drawing(given)
    with long_work():
        result = _fitted(data, formula, given)
        if given["save"]:
            result.save(given["save"])
        _write(result, given)
        text = rendered(result, given)
    finish([text], given, result.verdict.level)


@o.with_options(_AT, o.LEVEL, o.CONVERT, o.ROW_TABLE, o.PLOT, *o.FIGURE, o.JSON, o.STRICT, *o.FILE)
def predict(
    model: Annotated[str, typer.Argument(metavar="MODEL.json", help="A model written by --save.")],
    data: NewRows = None,
    **given: Any,
) -> None:
    """Predict new rows from a saved model, and flag those that it cannot vouch for.

    \b
    Examples:
      slopewise predict model.json --at hours=8 --plot beyond.png
      slopewise predict model.json --at hours=2..10:2 --at class=a,b
      slopewise predict model.json new.csv --rows predictions.csv
    """
    from slopewise.views import documents

    check_outputs(given, [model, *(data or ())])
    with long_work():
        fitted = _loaded(model, given)
        predictions = fitted.predict(data or None, at=_typed(given), **o.file_keywords(given))
        if given["rows"]:
            predictions.write_rows(given["rows"])
        if given["plot"]:
            save_figure(predictions.plot(), given)
    if given["json"]:
        finish(documents.prediction_text(predictions), given, fitted.verdict.level)
    else:
        finish([rendered(predictions, given)], given, fitted.verdict.level)


@o.with_options(
    _TEST,
    _TABLE,
    *o.ROWS,
    *o.MODEL,
    o.LEVEL,
    o.NO_CHECKS,
    o.REPORT,
    o.DETAILS,
    o.JSON,
    o.STRICT,
    *o.FILE,
)
def compare(
    arguments: Annotated[list[str], typer.Argument(metavar="DATA FORMULA FORMULA...")], **given: Any
) -> None:
    """Fit several formulas to the same rows, and rank them on rows they have not seen.

    \b
    Example:
      slopewise compare cars.csv "dist ~ speed" "log(dist) ~ log(speed)"
    """
    data, formulas = o.data_and_formulas(arguments)
    check_outputs(given, [*data, given["test"]])
    with long_work():
        result = slopewise.compare(formulas, data, test=given["test"], **o.keywords(given))
        if given["report"]:
            result.report(given["report"])
        if given["output"]:
            result.table().save(given["output"])
        text = rendered(result, given)
    finish([text], given, result.models[result.best].verdict.level)


@o.with_options(*o.ROWS, *o.MODEL, o.DETAILS, o.JSON, o.STRICT, *o.FILE)
def score(
    data: Annotated[list[str], typer.Argument(metavar="DATA...")],
    observed: Annotated[str, typer.Option(metavar="COL", help="The column of true values.")],
    predicted: Annotated[str, typer.Option(metavar="COL", help="The column of predictions.")],
    **given: Any,
) -> None:
    """R² and residual checks for anyone's predictions.

    \b
    Example:
      slopewise score results.csv --observed price --predicted forecast
    """
    with long_work():
        result = slopewise.score(observed, predicted, data, **o.keywords(given))
    finish([rendered(result, given)], given, result.verdict.level)


@o.with_options(
    o.option(
        "reading", list[str], "VALUE", "A reading. Repeat NAME=VALUE for replicates of one sample."
    ),
    o.option("unknowns", str, "DATA", "A table of readings."),
    o.option("sample", str, "COL", "The unknowns' column that names each sample."),
    o.option("dilution", str, "COL", "The unknowns' column of dilution factors."),
    o.option("blank", bool, None, "Subtract the mean reading of the standards at zero."),
    o.option("tolerance", str, "PERCENT", "How far off a standard may read back. Default 15%."),
    *_FITTING,
    *_WRITING,
    *o.FILE,
)
def calibrate(arguments: DataAndFormula, **given: Any) -> None:
    """Go from readings back to x, with the standards or a saved model as DATA.

    \b
    Examples:
      slopewise calibrate standards.csv "signal ~ conc" --reading 0.52
      slopewise calibrate standards.csv "signal ~ conc" --weights "1/conc^2" \\
          --unknowns samples.csv --rows results.csv
    """
    from slopewise.calibration.readings import by_sample
    from slopewise.calibration.sheet import fit_standards
    from slopewise.pipeline.request import Request, read_options
    from slopewise.results.calibration import Calibration
    from slopewise.results.fit import Fit

    data, formula = o.data_and_formula(arguments)
    assert data
    check_outputs(given, [*data, given["unknowns"]])
    readings = by_sample(given["reading"] or ())
    with long_work():
        if not _is_saved(data, formula):
            first, *later = _conversions(given)
            request = Request.of(o.keywords(given))
            fitted, sheet = fit_standards(data, formula, request, first, blank=given["blank"])
            fitted = _converted(Fit.of(fitted), later)
        elif given["blank"]:
            raise DataError("--blank needs the standards. A saved calibration keeps its blank.")
        else:
            fitted, sheet = _fitted(data, formula, given), None
        tolerance = _share(given["tolerance"]) if given["tolerance"] else None
        files = read_options(o.file_keywords(given | {"sheet": None, "header_line": None}))
        asked = readings, given["unknowns"], files, given["sample"], given["dilution"]
        result = Calibration.of(fitted, sheet, tolerance, *asked)
        if given["save"]:
            result.save(given["save"])
        _write(result, given)
    finish([rendered(result, given)], given, result.verdict.level)


def _share(text: str) -> float:
    """15%, 15 and 0.15 all mean the same."""
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        message = f"--tolerance takes a percentage such as 15%, not {quoted(text)}."
        raise DataError(message) from None
    return value / 100 if text.endswith("%") or value >= 1 else value
