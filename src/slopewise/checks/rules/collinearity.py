"""`collinearity`: terms that move together, so that the data cannot say which one matters."""

from collections.abc import Iterator

import numpy as np

from slopewise import words
from slopewise.arrays import Array, inverse_of, row_squares, triangle_of
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence, Level, Refit, Relations
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.rule import Rule
from slopewise.inference.covariance import Covariance
from slopewise.model.focus import focused
from slopewise.model.model import Model
from slopewise.model.submodels import relations
from slopewise.tables.columns import Key

# An interval in focus this many times as wide (a variance inflation factor of 10) is reported. It
# is a warning if that coefficient is then within this many standard errors of zero.
WIDER, UNSURE = 10**0.5, 4.0
_LEANS = 0.25


def _report(arbiter: Arbiter, _: object) -> Iterator[Evidence]:
    case, model = arbiter.case, arbiter.case.model
    if model.swallowed:
        yield _swallowed(case)
    if len(model.redundant) > len(model.swallowed):
        yield _redundant(case)
    if (
        model.has_noise
        and len(model.design.features) > 1
        and (found := _tangled(case, arbiter.quoted))
    ):
        yield found


def _without(case: Case, places: list[int]) -> Refit | None:
    """The fit without these design columns, if they make up whole terms and none is in focus."""
    design, formula = case.model.design, case.spec.formula
    terms = {design.columns[place].term for place in places}
    if set(places) & set(focused(case.model)) or any(
        column.term in terms and place not in places for place, column in enumerate(design.columns)
    ):
        return None
    return case.refit(formula.minus(formula.terms[term] for term in terms))


def _swallowed(case: Case) -> Evidence:
    model = case.model
    terms = tuple(dict.fromkeys(model.design.columns[place].label for place in model.swallowed))
    lost, absorbed = words.listed(terms), words.listed(model.design.formula.absorbed)
    has, it = ("has", "it") if len(terms) == 1 else ("have", "them")
    sentence = (
        f"Once each {absorbed} has its own level, nothing is left of {lost} (collinearity), so "
        f"{'it' if len(terms) == 1 else 'they'} {has} no estimate. The other coefficients are "
        f"not affected. To estimate {it}, absorb less, and use --cluster for rows that belong "
        "together."
    )
    headline = f"{words.listed(terms, 4)} cannot be told apart from the levels of {absorbed}"
    refit = _without(case, model.swallowed)
    return Evidence(RULE.kind, "warning", headline, sentence, terms, refit=refit)


def _redundant(case: Case) -> Evidence:
    model, columns = case.model, case.model.design.columns
    involved = (p for place, parts in relations(model).items() for p in (place, *parts) if p)
    terms = tuple(dict.fromkeys(columns[place].name for place in involved))
    repeating = list(relations(model))
    lost, one = words.listed(columns[place].name for place in repeating), len(repeating) == 1
    if all(columns[place].pieces for place in repeating):
        return _redundant_curve(tuple(dict.fromkeys(columns[place].label for place in repeating)))
    absorbed = words.listed(model.design.formula.absorbed)
    phrase = (
        f"Once each {absorbed} has its own level, " if absorbed else "In every row, ",
        Relations(),
        f". So {lost} {'adds' if one else 'add'} nothing and {'has' if one else 'have'} no "
        "estimate, and the other coefficients would change if a different one of these terms "
        "were left out.",
    )
    headline = f"{lost} only {'repeats' if one else 'repeat'} what the other terms say"
    refit = _without(case, model.redundant)
    return Evidence(RULE.kind, "warning", headline, phrase, terms, refit=refit)


def _redundant_curve(terms: tuple[str, ...]) -> Evidence:
    headline = f"part of {words.listed(terms, 4)} only repeats what the other terms say"
    sentence = (
        f"Part of {words.listed(terms)} has no estimate (collinearity). Either another term "
        "holds that part, as x does beside spline(x), or a group has no rows along part of the "
        "curve. Remove that term, or give the spline fewer columns."
    )
    return Evidence(RULE.kind, "warning", headline, sentence, terms)


def _widening(model: Model) -> tuple[list[int], Array, Array]:
    """Main effects, how much wider other features make each interval, and the couplings."""
    design, root = model.design, model.solution.root
    kept = model.solution.kept.tolist()
    places = [p for p in kept if design.columns[p].is_main_effect]
    if not model.design.formula.intercept and design.constant:
        places = [p for p in places if p != min(design.constant)]
    columns = root[1:, places]  # Without its first row the root is centred.
    sizes = np.hypot.reduce(columns, axis=0)
    varying = sizes > 1e-12 * model.working_sizes[places]
    places, columns = np.array(places)[varying].tolist(), columns[:, varying] / sizes[varying]
    if len(places) < 2:
        return [], np.empty(0), np.empty(0)
    inverse = _inverse_root(columns)
    inflation = row_squares(inverse)
    if inflation.max() >= WIDER**2:
        # A feature's own powers and levels always move together; only the excess counts.
        families: dict[tuple[Key, ...], list[int]] = {}
        for row, place in enumerate(places):
            families.setdefault(design.columns[place].keys, []).append(row)
        for rows in (rows for rows in families.values() if len(rows) > 1):
            inflation[rows] /= row_squares(_inverse_root(columns[:, rows]))
    inflation[[bool(design.columns[p].pieces) for p in places]] = 1  # None is read alone.
    return places, np.sqrt(inflation), inverse


def _inverse_root(columns: Array) -> Array:
    triangle = triangle_of(columns)
    triangle.flat[:: len(triangle) + 1] += np.copysign(1e-15, triangle.diagonal())
    return inverse_of(triangle)


def _tangled(case: Case, quoted: Covariance) -> Evidence | None:
    model, design = case.model, case.model.design
    places, widening, inverse = _widening(model)
    in_focus = np.isin(places, focused(model))
    if not len(rows := np.flatnonzero(in_focus & (widening >= WIDER))):
        return None
    worst = int(rows[widening[rows].argmax()])
    own = design.columns[places[worst]]
    # Its partners are the other features' columns on which it leans.
    leaning = np.abs(inverse @ inverse[worst]) / (inverse[worst] @ inverse[worst])
    leaning *= [design.columns[place].keys != own.keys for place in places]
    strongest = np.argsort(-leaning)[: (leaning > _LEANS * min(1, leaning.max())).sum()]
    partners = [design.columns[places[row]] for row in strongest]
    names = dict.fromkeys(str(c.keys[0]) if c.levels else c.label for c in partners)
    together = f"{own.label} moves together with {words.listed(names, 4)}"
    sentence = (
        f"{together} (collinearity), which makes its interval {words.number(widening[worst], 2)} "
        "times as wide as it would be otherwise (a variance inflation factor of "
        f"{words.number(widening[worst] ** 2, 2)}). "
    )
    errors = quoted.errors(model, model.solution.inverse[model.solution.kept == places[worst]])
    level: Level = "note"
    if abs(model.solution.high[places[worst]]) >= UNSURE * errors[0]:
        sentence += "There are enough rows to tell them apart all the same."
    elif own.powers and all(column.levels for column in partners):
        sentence += f"That is the price of comparing only rows with the same {words.listed(names)}."
    else:
        level = "warning"
        sentence += (
            "The interval allows for that, and predictions for rows like these are not harmed. "
            "Rows in which they differ would narrow it."
        )
    headline = f"{together}, so its own coefficient is unsure"
    terms = tuple(dict.fromkeys(column.label for column in (own, *partners)))
    return Evidence(RULE.kind, level, headline, sentence, terms)


RULE = Rule("collinearity", _report, lambda _: True, figures=("pair",), mild=True)
