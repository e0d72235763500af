"""Where a fit's error bars come from, and what is said about them and about weights."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from slopewise import words
from slopewise.errors import DataError, UnitError
from slopewise.formula.expressions import (
    Binary,
    Expression,
    Name,
    Number,
    backticked,
    braced,
    columns_of,
    spelled,
)
from slopewise.model.spec import Spec
from slopewise.shell import option
from slopewise.tables.columns import Column, Key
from slopewise.tables.names import loosely
from slopewise.units.changes import change_of

_SPREAD = re.compile(
    r"\b(?:[xyd]?(?:sigma|err|errors?)|σ|sd|se|sem|std|stde?v|stderr|unc|uncertainty|deviation)\b"
)


def with_sigma(spec: Spec, sigma: Expression | None) -> Spec:
    if sigma is None:
        return spec
    weights = Binary("/", Number(1), Binary("^", sigma, Number(2)))
    return replace(spec, sigma=sigma, weights=weights)


def require_one_target(specs: Sequence[Spec]) -> None:
    if any(spec.sigma for spec in specs) and len({spec.formula.target for spec in specs}) > 1:
        raise DataError(
            "Error bars are in the units of the fitted target, so models that share them need "
            "the same target."
        )


def in_unit_of(name: str, sigma: Name, columns: Mapping[Key, Column]) -> Expression:
    """A column of error bars, in the unit of the column that they belong to."""
    own, wanted = columns[sigma.name].unit, columns[name].unit
    if not own or own == wanted or not (wanted or own == "%"):
        return sigma
    try:
        if wanted:
            return Binary("*", sigma, Number(change_of(sigma.name, own, wanted).factor))
    except UnitError:
        pass
    share = braced(f"{backticked(name)}*{backticked(sigma.name)}/100")
    remedy = f"If they are a share of it, write {option('--sigma', share)}."
    raise UnitError(
        f"The error bars are in {own}, but {name} is {f'in {wanted}' if wanted else 'not'}. "
        + (remedy if own == "%" else "Put them in one unit.")
    )


def given_sigma_notes(spec: Spec) -> list[str]:
    target = spec.formula.target
    if isinstance(target, Name):
        return []
    return [
        f"Sigma is taken as the SD of {spelled(target, str)}, which is what is fitted, and not "
        f"of {words.listed(columns_of(target))}."
    ]


def cell_notes(spec: Spec, paired: Sequence[str], *, used: bool) -> list[str]:
    """For the columns whose cells have a ±."""
    target = spec.formula.target
    own = [name for name in paired if used and name in columns_of(target)]
    notes = []
    if own:
        carried = f", and carried over to {spelled(target, str)} to first order"
        carried *= not isinstance(target, Name)
        notes.append(f"The ± in {words.listed(own)} is read as one SD{carried}.")
    if unused := [name for name in paired if name not in own]:
        notes.append(f"The ± in {words.listed(unused)} is not used, only the values before it.")
    return notes


def weights_hints(weights: Expression | None) -> list[str]:
    names = [n for n in (columns_of(weights) if weights else ()) if _SPREAD.search(loosely(n))]
    if not names:
        return []
    backwards = " As weights, they make the least certain rows count most."
    return [
        f"If {names[0]} holds error bars, use {option('--sigma', names[0])} in place of --weights."
        + backwards * isinstance(weights, Name)
    ]
