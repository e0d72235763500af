"""What a question means in a model, and whether a conversion or a refit keeps that meaning."""

from dataclasses import replace

from slopewise import words
from slopewise.checks.finding import Proposal, Refit
from slopewise.errors import FormulaError
from slopewise.formula.expressions import Binary, Call, Expression, columns_of
from slopewise.formula.questions import Question, parse_question
from slopewise.model.design import Design
from slopewise.model.model import Model
from slopewise.narrative.setting import Setting


def baseline_terms(model: Model) -> dict[str, str]:
    """The terms that baseline levels would have, each with that of another level."""
    design, found = model.design, {}
    for column in design.columns[design.first :]:
        for key, _ in column.levels:
            baseline, *others = design.levels[key]
            for other in others[:1]:
                name = column.name.replace(f"{key}[{other}]", f"{key}[{baseline}]")
                if name not in model.place_of:
                    found[name] = column.name
    return found


def question_of(model: Model, text: str) -> Question:
    return parse_question(text, [*model.names, *baseline_terms(model)])


def terms_of(model: Model, question: Question) -> list[str]:
    """Those that it names, with another level standing in for a baseline."""
    baselines, named = baseline_terms(model), columns_of(question.quantity)
    return [baselines.get(name, name) for name in named if name not in question.constants]


def holds_value(model: Model, text: str) -> bool:
    """Whether it makes a test or adds a constant, which other units would give another meaning."""
    try:
        question = question_of(model, text)
    except FormulaError:
        return False

    def adds(expression: Expression) -> bool:
        if not isinstance(expression, Binary):
            return isinstance(expression, Call) and adds(expression.argument)
        sides = expression.left, expression.right
        fixed = any(set(columns_of(side)) <= set(question.constants) for side in sides)
        return (fixed and expression.operator in "+-") or any(map(adds, sides))

    return question.against is not None or adds(question.quantity)


def kept_by(refit: Proposal, model: Model, setting: Setting) -> Setting:
    """With only the questions that mean the same in the refit, and in the units that it has."""

    def kept(text: str, stage: int) -> bool:
        if stage != (0 if refit.unconverted else len(setting.changes)) and holds_value(model, text):
            return False
        try:
            terms = terms_of(model, question_of(model, text))
        except FormulaError:
            return False
        if not isinstance(refit, Refit):
            return refit.formula == model.design.formula
        return all(_meaning(model, term) == _meaning(refit.model, term) for term in terms)

    asks = tuple(text for text, stage in setting.staged_asks if kept(text, stage))
    lost = words.listed(words.quoted(text) for text in setting.asks if text not in asks)
    notes = [f"Not answered, since it would mean something else in this refit: {lost}."]
    return replace(setting, asks=asks, ask_stages=(), notes=(*setting.notes, *notes * bool(lost)))


def _meaning(model: Model, term: str) -> object:
    """What a coefficient measures: its target, and where the terms built on it are zero."""
    if term not in model.names:
        return None
    design: Design = model.design
    if not (keys := set(design.columns[model.place_of[term]].keys)):
        baselines = {key: levels[0] for key, levels in design.levels.items()}
        return design.formula.target, set(design.bases), baselines
    return design.formula.target, {c.name for c in design.columns if keys <= set(c.keys)}
