"""Fits, saved models, formulas, groups and comparisons as one list of named fits."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from slopewise.errors import DataError
from slopewise.pipeline.binding import bind
from slopewise.pipeline.converting import Wanted
from slopewise.pipeline.fitting import fit_bound
from slopewise.pipeline.grouping import Grouped, fit_groups
from slopewise.pipeline.request import Request
from slopewise.pipeline.result import Result
from slopewise.prediction.comparing import Ranking
from slopewise.results.fit import Fit
from slopewise.storage.saving import load
from slopewise.tables.names import Headers
from slopewise.words import quoted

Named = list[tuple[str, Fit]]


def is_saved(item: Any) -> bool:
    if isinstance(item, str):
        return item.lower().endswith(".json") and ("~" not in item[1:] or os.path.exists(item))
    return isinstance(item, os.PathLike)


def gather(models: Any, data: Any, request: Request) -> Named:
    """A name is empty where the model has none. Each formula keeps all the rows that it can."""
    if isinstance(models, str | os.PathLike | Result | Grouped | Ranking):
        models = [models]
    given = list(models.items()) if isinstance(models, Mapping) else [("", m) for m in models]
    formulas = [item for _, item in given if isinstance(item, str) and not is_saved(item)]
    if formulas and data is None:
        raise DataError(f"Name the data to fit {quoted(formulas[0])} to.")
    if not formulas and (data is not None or request != Request(level=request.level)):
        raise DataError(
            "Data and options for fitting need a formula. Fitted models stay as they are."
        )
    fitted = dict(zip(formulas, _fitted(formulas, data, request), strict=True))
    named: Named = []
    for place, (name, item) in enumerate(given, 1):
        found = load(item) if is_saved(item) else fitted[item] if isinstance(item, str) else item
        if isinstance(found, Grouped):
            if found.unfitted:
                raise DataError(
                    f"Some groups of {found.by} could not be fitted, so the table would lack them. "
                    "slopewise fit with --by says why."
                )
            lead = f"{name or f'Model {place}'}, " * bool(name or len(given) > 1)
            named += [(lead + group, Fit.of(fit)) for group, fit in found.groups.items()]
        elif isinstance(found, Ranking):
            named += [("", Fit.of(fit)) for fit in found.models]
        elif isinstance(found, Result):
            named.append((str(name), Fit.of(found)))
        else:
            raise DataError(
                f"A table takes fits, saved models and formulas, not a {type(item).__name__}. "
                "slopewise.check makes a fit of another tool's model."
            )
    return named


def _fitted(formulas: list[str], data: Any, request: Request) -> Iterator[Result | Grouped]:
    if request.by:
        yield from (fit_groups(bind(data, [formula], request), request) for formula in formulas)
    elif formulas:
        bound = bind(data, formulas, request)
        yield from (fit_bound(bound, spec, request) for spec in bound.specs)


def converted(named: Named, units: Mapping[str, Wanted]) -> Named:
    """Each model in those of `units` that are for its own columns."""
    columns = [fit.model.design.numeric for _, fit in named]
    everything = Headers(list(dict.fromkeys(name for own in columns for name in own)))
    wanted = {everything.find(name): unit for name, unit in units.items()}
    chosen = ({k: unit for k, unit in wanted.items() if k in own} for own in columns)
    return [
        (name, fit.convert(own) if own else fit)
        for (name, fit), own in zip(named, chosen, strict=True)
    ]
