"""The coefficients that the reader cares about."""

from slopewise import words
from slopewise.errors import FormulaError
from slopewise.formula.expressions import columns_of
from slopewise.formula.terms import Formula, Term
from slopewise.model.model import Model

# A factor with more levels than this is a backdrop, such as schools or states, unless it is named.
MANY_LEVELS = 8


def _plain(text: str) -> str:
    return "".join(text.replace("`", "").split())


def _answers_to(term: Term, asked: str) -> bool:
    """A column's name stands for every term that reads it."""
    parts = set(_plain(asked).split(":"))
    own = [{_plain(f.spelled(str)), *map(_plain, columns_of(f.base))} for f in term]
    whole = any(_plain(asked) in names for names in own)
    return whole or all(any(part in names for names in own) for part in parts)


def _asked_for(model: Model, asked: str) -> list[int]:
    columns, terms = model.design.columns, model.design.formula.terms
    places = range(1, len(columns))
    found = [p for p in places if _answers_to(terms[columns[p].term], asked)]
    return found or [p for p in places if _plain(columns[p].name) == _plain(asked)]


def focused(model: Model) -> list[int]:
    """The design columns of `--focus`, or else those of the first feature written."""
    design = model.design
    places = [place for asked in design.focus for place in _asked_for(model, asked)]
    if not places and design.features:
        few = (key for key in design.features if len(design.levels.get(key, ())) <= MANY_LEVELS)
        places = design.places.get(next(few, design.features[0]), [])
    return list(dict.fromkeys(places))


def require_focus(model: Model) -> None:
    for asked in model.design.focus:
        if not _asked_for(model, asked):
            raise _unknown(asked, model.design.formula)


def _unknown(asked: str, formula: Formula) -> FormulaError:
    terms = (":".join(factor.spelled(str) for factor in term) for term in formula.terms)
    return FormulaError(
        f"--focus {words.quoted(asked)} is no term of this formula. "
        f"Its terms are {words.listed(terms, 12) or 'none'}."
    )
