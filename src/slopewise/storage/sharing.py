"""What a saved model may say: no row's label, residual or record."""

import re
from dataclasses import replace

from slopewise.checks.diagnosis import Influence
from slopewise.checks.finding import Evidence, Proposal, Refit, parts_of
from slopewise.model.model import Model
from slopewise.pipeline.result import Result


def shareable(result: Result) -> Result:
    notes = (re.sub(r'the totals row ".*?"', "a totals row", note) for note in result.setting.notes)
    setting, diagnosis = replace(result.setting.shareable, notes=tuple(notes)), result.diagnosis
    if diagnosis:
        findings = tuple(_shared(found, result.model) for found in diagnosis.findings)
        influence = diagnosis.influence and Influence(diagnosis.influence.row)
        # One far row makes up most of HC3's matrix, and could be read back from it.
        hc3 = None if any(found.kind == "outlier" for found in findings) else diagnosis.hc3
        remedy = diagnosis.remedy and _shared(diagnosis.remedy, result.model)
        shared = replace(diagnosis, findings=findings, remedy=remedy)
        diagnosis = replace(shared, influence=influence, hc3=hc3)
    return replace(result, model=_bare(result.model), diagnosis=diagnosis, setting=setting)


def _shared(found: Evidence, model: Model) -> Evidence:
    phrases = found.headline, found.phrase, found.outcome
    headline, phrase, outcome = (list(parts_of(each, shared=True)) for each in phrases)
    refit, beside = (_shared_refit(each, model) for each in (found.refit, found.beside))
    worded = replace(found, headline=headline, phrase=phrase, outcome=outcome)
    return replace(worded, refit=refit, beside=beside)


def _shared_refit(refit: Proposal | None, model: Model) -> Proposal | None:
    if not isinstance(refit, Refit):
        return refit
    # The difference between the fits with and without a row is that row.
    if refit.model.totals.rows != model.totals.rows:
        return Proposal(refit.formula, refit.without, refit.weights, refit.unconverted)
    return replace(refit, model=_without_levels(refit.model))


def _bare(model: Model) -> Model:
    """A level's shifts are its rows' means, so a level of one row keeps only its fitted effect."""
    if not (absorbed := model.design.absorbed) or not absorbed.singletons:
        return model
    effects = []
    for effect in absorbed.effects:
        shifts, lone = effect.shifts.copy(), effect.lone
        shifts[-1, lone] -= model.solution.high[1:] @ shifts[:-1, lone]
        shifts[:-1, lone] = 0
        effects.append(replace(effect, shifts=shifts))
    absorbed = replace(absorbed, effects=tuple(effects))
    return replace(model, design=replace(model.design, absorbed=absorbed))


def _without_levels(model: Model) -> Model:
    """A saved refit is only read, and never predicts."""
    design = model.design
    variables = {key: replace(column, ids=None) for key, column in design.variables.items()}
    absorbed = design.absorbed and replace(design.absorbed, effects=())
    return replace(model, design=replace(design, variables=variables, absorbed=absorbed))
