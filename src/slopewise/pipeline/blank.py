"""A subtracted blank: a number in the target, and the note that says it is a reading."""

from collections.abc import Mapping
from dataclasses import replace

from slopewise import words
from slopewise.formula.expressions import Binary, Call, Expression, Number, columns_of
from slopewise.model.conversion import affine, converted
from slopewise.model.model import Model
from slopewise.tables.columns import Key
from slopewise.units.changes import Change


def less_blank(reading: Expression, blank: float) -> Expression:
    return Binary("-" if blank > 0 else "+", reading, Number(abs(blank)))


def blank_note(blank: float, where: str) -> str:
    return f"{_opening(blank)}{where}), is subtracted from every reading."


def _opening(blank: float) -> str:
    return f"The mean blank, {words.number(blank, 6)} ("


def converted_with_blank(
    model: Model, notes: tuple[str, ...], changes: Mapping[Key, Change]
) -> tuple[Model, tuple[str, ...]]:
    target = model.design.formula.target
    new, bare, notes = _restated(target, notes, changes)
    if bare == target:
        return converted(model, changes), notes
    # A reading less its blank is a difference, which a new zero does not move.
    scaled: dict[Key, Change] = {
        name: replace(changes[name], offset=0.0) for name in columns_of(bare) if name in changes
    }
    moved = converted(_with_target(model, bare), changes, scaled)
    return _with_target(moved, new), notes


def _with_target(model: Model, target: Expression) -> Model:
    design = replace(model.design, formula=replace(model.design.formula, target=target))
    return Model(design, model.totals, model.solution)


def _restated(
    target: Expression, notes: tuple[str, ...], changes: Mapping[Key, Change]
) -> tuple[Expression, Expression, tuple[str, ...]]:
    """The target with its blank in the new units, the target without it, and the notes.

    Only its note tells a saved blank from a number that the user wrote, which stays as it is.
    """
    if isinstance(target, Call):
        new, bare, notes = _restated(target.argument, notes, changes)
        return replace(target, argument=new), replace(target, argument=bare), notes
    if not isinstance(target, Binary):
        return target, target, notes
    if target.operator in "+-" and isinstance(target.right, Number):
        old = target.right.value * (1 if target.operator == "-" else -1)
        if any(note.startswith(_opening(old)) for note in notes):
            factor, offset = affine(target.left, changes)
            blank = float(f"{old * factor + offset:.12g}")
            notes = tuple(note.replace(_opening(old), _opening(blank)) for note in notes)
            return less_blank(target.left, blank), target.left, notes
    left, bare_left, notes = _restated(target.left, notes, changes)
    right, bare_right, notes = _restated(target.right, notes, changes)
    sign = target.operator
    return Binary(sign, left, right), Binary(sign, bare_left, bare_right), notes
