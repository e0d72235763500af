"""The functions that users call. Each loads only what its own job needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack, overload

from slopewise.errors import DataError
from slopewise.files import PathLike, write_text
from slopewise.narrative.answers import require_answers
from slopewise.pipeline.binding import bind
from slopewise.pipeline.fitting import fit_data, fit_first
from slopewise.pipeline.request import Options, Request
from slopewise.results.fit import Fit

if TYPE_CHECKING:
    from slopewise.pipeline.converting import Wanted
    from slopewise.results.calibration import Calibration
    from slopewise.results.comparison import Comparison, Score
    from slopewise.results.groups import Groups
    from slopewise.results.model_table import ModelTable
    from slopewise.results.quartet import Quartet
    from slopewise.results.worked import WorkedTable

    Units = Mapping[str, Wanted] | None


@overload
def fit(
    formula: str | None,
    data: Any,
    *,
    by: None = None,
    convert: Units = None,
    **options: Unpack[Options],
) -> Fit: ...
@overload
def fit(
    formula: str | None, data: Any, *, by: str, convert: Units = None, **options: Unpack[Options]
) -> Groups: ...
def fit(
    formula: str | None,
    data: Any,
    *,
    by: str | None = None,
    convert: Units = None,
    **options: Unpack[Options],
) -> Fit | Groups:
    """Fit `formula`, such as "y ~ x + z", to `data`; then check the fit and put it in words.

    `data` is a path, a list of paths, a dict of columns, or a pandas, Polars, Arrow, DuckDB or
    Dask table. The options are the command's: `units`, `weights`, `counts`, `order`, `cluster`,
    `errors`, `level`, `without` and so on. `checks=False` gives only the coefficients, their
    errors and R². `by` gives one fit for each level of that column. `convert` is as
    `Fit.convert`, and `details=True` makes the fit print everything.
    """
    request = Request.of(options, by)
    bound = bind(data, [formula], request)
    if convert:
        from slopewise.pipeline.converting import before_fitting

        bound, convert = before_fitting(bound, convert)
        # Questions that come with a conversion are in the new units.
        staged = ((text, len(convert)) for text in bound.setting.asks)
        bound = replace(bound, setting=bound.setting.with_asks(staged))
    if by is None:
        result: Fit | Groups = Fit.of(fit_first(bound, request))
    else:
        from slopewise.pipeline.grouping import fit_groups
        from slopewise.results import groups

        result = groups.Groups.of(fit_groups(bound, request))
    result = result.convert(convert) if convert else result
    whole = result if isinstance(result, Fit) else result.pooled
    require_answers(whole.model, whole.quoted, whole.setting.asks)
    return result


def fit_xy(
    x: Any,
    y: Any,
    *,
    intercept: bool = True,
    names: Sequence[str] | None = None,
    **options: Unpack[Options],
) -> Fit:
    """Fit `y` on `x`: one column, or a 2-D array or frame of them. `weights` may be an array."""
    from slopewise.interop.arrays_as_table import fit_arrays

    return Fit.of(fit_arrays(x, y, options, intercept=intercept, names=names))


def compare(
    formulas: Sequence[str], data: Any, *, test: Any = None, **options: Unpack[Options]
) -> Comparison:
    """Fit each formula to the same rows, and rank them by error on held-out rows or on `test`."""
    from slopewise.prediction import comparing
    from slopewise.results.comparison import Comparison

    return Comparison.of(comparing.compare(formulas, data, Request.of(options), test))


def table(
    models: Any,
    data: Any = None,
    *,
    names: Sequence[str] | None = None,
    stars: bool = False,
    by: str | None = None,
    convert: Units = None,
    **options: Unpack[Options],
) -> ModelTable:
    """Models side by side, for a paper. `save(path)` writes Markdown, LaTeX, HTML or CSV.

    `models` is a list, or a dict by heading, of fits, paths of saved models, comparisons, groups,
    and formulas to fit to `data` with the options of `fit`.
    """
    from slopewise.results import gathering
    from slopewise.results.model_table import ModelTable

    named = gathering.gather(models, data, Request.of(options, by))
    return ModelTable.of(gathering.converted(named, convert or {}), names, stars=stars)


def score(observed: Any, predicted: Any, data: Any = None, **options: Unpack[Options]) -> Score:
    """R² and residual checks for any predictions: two arrays, or two column names in `data`."""
    from slopewise.interop.arrays_as_table import naming_weights, one_column
    from slopewise.prediction import scoring
    from slopewise.results.comparison import Score

    named: Mapping[str, Any] = options
    if data is None:
        data = {"observed": one_column(observed), "predicted": one_column(predicted)}
        observed, predicted = data
        named = naming_weights(data, options)
    return Score(**vars(scoring.score(data, observed, predicted, Request.of(named))))


def check(model: Any, X: Any = None, y: Any = None, **options: Unpack[Options]) -> Fit | Score:
    """Read and check a fitted statsmodels result, or a scikit-learn regressor with its `X` and `y`.

    A regressor that is not linear in `X` has no coefficients to read, and gets a `Score`.
    """
    from slopewise.interop import adopting

    if hasattr(model, "params") and hasattr(model, "model"):
        return Fit.of(adopting.from_statsmodels(model, options))
    if X is None or y is None or not hasattr(model, "predict"):
        raise DataError("Pass a fitted statsmodels result, or a fitted regressor with its X and y.")
    result = adopting.from_sklearn(model, X, y, options)
    return score(y, model.predict(X), **options) if result is None else Fit.of(result)


def calibrate(
    formula: str | None,
    data: Any,
    readings: Any = None,
    *,
    unknowns: Any = None,
    blank: bool = False,
    tolerance: float | None = None,
    sample: str | None = None,
    dilution: str | None = None,
    convert: Units = None,
    **options: Unpack[Options],
) -> Calibration:
    """Fit the standards in `data` and read unknowns off the curve, as `Fit.calibrate` does.

    Rows with no x are unknowns. Rows with x = 0 are blanks: `blank=True` subtracts their mean
    reading, and they are left out where a weight or a log has no value.
    """
    from slopewise.calibration.sheet import fit_standards
    from slopewise.results.calibration import Calibration

    if not isinstance(blank, bool):
        raise DataError("blank is True or False. The blanks are the standards at zero.")
    request = Request.of(options)
    result, sheet = fit_standards(data, formula, request, convert or {}, blank=blank)
    reading = replace(request.file_options, sheet=None, header_line=None)
    return Calibration.of(
        Fit.of(result), sheet, tolerance, readings, unknowns, reading, sample, dilution
    )


def load(path: PathLike) -> Fit:
    """A model that `Fit.save` or `--save` wrote."""
    from slopewise.storage import saving

    return Fit.of(saving.load(path))


def work(
    formula: str | None,
    data: Any,
    *,
    line: str | None = None,
    flip_sign: bool = False,
    fractions: bool = False,
    convert: Units = None,
    **options: Unpack[Options],
) -> WorkedTable:
    """The computation by hand, in decimals or `fractions`, and in the units of `convert`.

    `line` judges another line; `flip_sign` uses fitted − observed.
    """
    from slopewise.results.worked import WorkedTable
    from slopewise.teaching import working

    options["checks"] = False
    result = fit(formula, data, convert=convert, **options)
    return WorkedTable.of(working.work(result, line, flip=flip_sign, fractions=fractions))


def demo() -> Quartet:
    """Anscombe's quartet: one line, one R², four verdicts."""
    from slopewise.results.quartet import Quartet
    from slopewise.teaching.datasets import quartet

    return Quartet({name: Fit.of(result) for name, result in quartet().items()})


def explore(
    path: PathLike, formula: str | None = None, data: Any = None, **options: Unpack[Options]
) -> None:
    """Write the page on which points can be dragged, starting from `data` if it is given."""
    from slopewise.teaching.exploring import starts
    from slopewise.views.pages import explorer_page

    own = None if data is None else fit_data(data, formula, options)
    write_text(path, explorer_page(starts(own)), own.inputs if own else ())


def lesson(
    path: PathLike,
    formula: str | None = None,
    data: Any = None,
    *,
    flip_sign: bool = False,
    **options: Unpack[Options],
) -> None:
    """Write the lesson page, with `data` in each section that it can serve."""
    from slopewise.teaching.lesson import material
    from slopewise.views.lesson_page import lesson_page

    found = material(data, formula, options, flip=flip_sign)
    write_text(path, lesson_page(found), found.inputs)
