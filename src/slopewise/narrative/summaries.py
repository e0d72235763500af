"""Sentences about the fit as a whole."""

import math
import re

import numpy as np

from slopewise import words
from slopewise.arrays import all_defined, defined
from slopewise.checks.case import name_rows
from slopewise.checks.diagnosis import Influence
from slopewise.formula.expressions import backticked, columns_of
from slopewise.inference.covariance import Covariance
from slopewise.model.model import Model
from slopewise.model.submodels import Alone, paths, responsible
from slopewise.narrative.curves import curve_shift, spline_formulas
from slopewise.narrative.parts import ExplainedGap, GapPart, MostInfluential
from slopewise.narrative.quantities import coefficient_writer, difference_text
from slopewise.tables.columns import name_of

NOT_CAUSE = "A fit compares rows; it does not show that one thing causes another."
NOT_BELL_SHAPED = "The residuals do not follow a bell curve, so the intervals assume less (HC3)."
# Alone and held fixed "differ much" from this share of the larger, if also by a standard error.
_WIDE_GAP = 1 / 3
_SPELT_OUT_PARTS, _MOST_GAPS = 3, 20
# A part this small beside the largest is rounding, as in a balanced design.
_NEGLIGIBLE = 1e-6


def r_squared_sentence(model: Model, held_out: float | None) -> str:
    share, target = model.r_squared, model.design.target_name
    if math.isnan(share):
        return f"There is no R², because {target} does not vary."
    shown = f"R² is {words.r_squared(share)}"
    if held_out is not None:
        shown += f" ({words.r_squared(held_out)} on held-out rows)"
    if share < 0:
        return (
            f"{shown}: the {model.noun} has {words.number(1 - share)} times the squared error of "
            f"always guessing the mean {target}, so it is worse than no model."
        )
    within = ""
    if absorbed := words.listed(model.design.formula.absorbed):
        within = (
            f" Of what is left once each {absorbed} has its own level, the terms remove "
            f"{words.percent(model.within_r_squared)} (within R²)."
        )
    return (
        f"{shown}: the {model.noun} removes {words.percent(share)} of the squared error left by "
        f"always guessing the mean {target}.{within}"
    )


def scatter_sentence(model: Model, *, weighted: bool) -> str:
    if not model.has_noise:
        return ""
    size = difference_text(model.design, model.residual_sd / math.sqrt(model.typical_weight), 3)
    if weighted:
        return f"A row of average weight typically misses it by {size}."
    return f"Rows typically miss it by {size} (residual SD)."


def _every_digit(value: float) -> str:
    """0.5 rather than 0.5000000000000009, where they differ only by rounding."""
    short = float(f"{value:.10g}")
    return words.exact(short if math.isclose(short, value, rel_tol=1e-14) else value)


def equation(model: Model) -> str:
    """Every digit, in a form that a spreadsheet or a program can take."""
    design, text = model.design, ""
    together: dict[object, list[int]] = {}
    for place in model.solution.kept[bool(design.absorbed) :].tolist():
        column = design.columns[place]
        together.setdefault((column.term, column.levels, column.pieces[1:]), []).append(place)
    for places in together.values():
        column = design.columns[places[0]]
        value = 1 if column.pieces else model.estimates[places[0]]
        factors = spline_formulas(model, places, _every_digit) or [_every_digit(abs(value))]
        for factor in model.design.formula.terms[column.term] if places[0] else ():
            if key := design.category_of(factor):
                name = backticked(columns_of(factor.base)[0])
                factors.append(f"[{name} = {design.levels[key][dict(column.levels)[key]]}]")
            elif not factor.spline:
                factors.append(re.sub(r"^I\(", "(", factor.spelled()))
        sign = "-" if value < 0 else "+"
        text += (f" {sign} " if text else sign.strip("+")) + "*".join(factors)
    own = (f" + [{backticked(name)}'s own level]" for name in design.formula.absorbed)
    return f"{design.target_name} = {text}{''.join(own)}"


def most_influential(
    model: Model, quoted: Covariance, influence: Influence, *, counted: bool
) -> MostInfluential:
    row, label, pull = influence.row, influence.label, influence.pull
    sentence = (
        f"{words.capitalised(name_rows([row], [label] if label else None))} has the most pull"
    )
    if pull is None:
        return MostInfluential(row, label, None, (None,) * len(model.names), f"{sentence}.")
    moves, kept = model.loadings @ pull, model.telling
    without = model.estimates - moves
    sentence += f": without {'one copy of it' if counted else 'it'} "
    place = int(kept[np.abs(moves[kept] / model.unit_errors[kept]).argmax()])
    if np.isnan(pull).any():
        sentence += "the fit cannot be made."
    elif model.design.columns[place].pieces:
        sentence += f"{curve_shift(model, place, pull)}."
    else:
        name = model.design.columns[place].name
        write = coefficient_writer(model, place, quoted)
        sentence += model.named(name) if place or model.noun == "line" else "the mean"
        sentence += f" is {words.contrasted(without[place], model.estimates[place], write)}."
    estimates = tuple(all_defined(without[model.design.first :]))
    return MostInfluential(row, label, defined(influence.cooks_distance), estimates, sentence)


def explained_gaps(model: Model, quoted: Covariance, alone: Alone) -> list[ExplainedGap]:
    """The coefficients that differ much from their values alone, slopes and wide gaps first."""
    gaps = np.abs(alone.estimates - model.estimates)
    sizes = np.fmax(np.abs(alone.estimates), np.abs(model.estimates))
    errors = np.nan_to_num(
        np.fmin(model.std_errors, alone.errors) * quoted.against_classical(model)
    )
    wide = (gaps > _WIDE_GAP * sizes) & (gaps > errors) & (sizes > 2 * errors)
    # A feature that absorbs a redundant one has changed its meaning, which no other term explains.
    wide &= not model.redundant
    columns = model.design.columns
    places = np.flatnonzero(wide & [column.stands_alone for column in columns])
    ranked = sorted(
        places.tolist(), key=lambda p: (not columns[p].powers, -round(gaps[p] / sizes[p], 1))
    )
    return [
        explain_gap(model, quoted, place, float(alone.estimates[place]))
        for place in ranked[:_MOST_GAPS]
    ]


def explain_gap(model: Model, quoted: Covariance, place: int, alone: float) -> ExplainedGap:
    name, fixed = model.design.columns[place].name, float(model.estimates[place])
    found = sorted(paths(model, place), key=lambda path: -abs(path.contribution))
    parts = tuple(
        GapPart(p.term, *map(defined, (p.coefficient, p.slope, p.contribution))) for p in found
    )
    least = _NEGLIGIBLE * abs(found[0].contribution) if found else 0
    found = found[:1] + [path for path in found[1:] if abs(path.contribution) > least]
    write = coefficient_writer(model, place, quoted)
    if not found or not (pair := words.apart(alone, fixed, write)):
        sentence = (
            f"Alone, {name} has the same coefficient, {write(fixed, 0)}: holding the other terms "
            "fixed makes no difference to it."
        )
        return ExplainedGap(name, alone, fixed, parts, sentence)
    products = []
    for path in found[:_SPELT_OUT_PARTS]:
        if (other_place := model.place_of.get(path.term)) is None:  # A spline, taken whole.
            products.append(f"{_factor(words.number(path.contribution))} from {path.term}")
            continue
        theirs = coefficient_writer(model, other_place, quoted)(path.coefficient, 0)
        products.append(f"{_factor(theirs)} × {_factor(words.number(path.slope))}")
    if rest := found[_SPELT_OUT_PARTS:]:
        others = words.number(sum(path.contribution for path in rest))
        products.append(f"{_factor(others)} from other terms")
    feature = responsible(found)
    main = next(path for path in found if path.feature == feature)
    design = model.design
    own, other = design.columns[place], next(c for c in design.columns if c.label == main.term)
    rows = f"{name} rows" if own.levels else f"rows that are higher in {name}"
    tendency = f"tend to be {'higher' if main.slope > 0 else 'lower'} in {main.term}"
    if other.pieces:
        tendency = f"tend to lie where {main.term} is {'higher' if main.slope > 0 else 'lower'}"
    elif not other.powers:
        tendency = f"are {'more' if main.slope > 0 else 'less'} often {main.term}"
    sign = "=" if math.isclose(float(pair[0].replace(",", "")), alone) else "≈"
    sentence = (
        f"Alone, {name} has a coefficient of {pair[0]}, not {pair[1]}, "
        f"{'mainly ' if len(found) > 1 else ''}because {rows} {tendency}: {pair[0]} {sign} "
        f"{pair[1]} + {' + '.join(products)} (each other term's coefficient × its "
        f"slope on {name})."
    )
    return ExplainedGap(name, alone, fixed, parts, sentence)


def _factor(number: str) -> str:
    return f"({number})" if number.startswith("-") else number


def dropped_sentence(model: Model, *, rows: bool = True) -> str:
    dropped = model.totals.dropped
    if not dropped.count:
        return ""
    reasons = words.listed(f"{reason} ({count:,})" for reason, count in dropped.reasons.items())
    sentence = f"Dropped {words.counted(dropped.count, 'row')}: {reasons}."
    if not rows:
        return sentence
    return (
        f"{sentence} {'It is row' if dropped.count == 1 else 'They are rows'} "
        f"{words.listed(dropped.rows, 11, total=dropped.count)}."
    )


def absorbed_sentence(model: Model) -> str:
    if not (absorbed := model.design.absorbed):
        return ""
    counts = (
        f"{words.counted(effect.levels, 'level')} of {effect.name}" for effect in absorbed.effects
    )
    sentence = f"Absorbed: {words.listed(counts)}."
    if absorbed.singletons:
        has = words.counted(absorbed.singletons, "level has", "levels have")
        sentence += f" {has} only one row, which says nothing about the slopes."
    if implied := [effect.name for effect in absorbed.effects if effect.implied]:
        sentence += f" The other levels already account for {words.listed(implied)}."
    divided = [e.sets[e.masses > 0] for e in absorbed.needed if e.sets is not None]
    if len(divided) > 1:
        sets = len(np.unique(divided[0]))
        sentence += f" They fall into {sets:,} sets that no row links."
    return sentence


def own_levels_sentence(model: Model, quoted: Covariance) -> str:
    name = quoted.cluster.column if quoted.cluster else ""
    if name not in map(name_of, model.design.levels):
        return ""
    return (
        f"One group alone decides each level of {name}, so those errors cannot be clustered. They "
        "take a group's rows as independent, and may be too small."
    )
