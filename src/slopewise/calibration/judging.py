"""A calibration's verdict and its refit, both decided by how the standards read back."""

import os
from dataclasses import dataclass, replace

from slopewise import words
from slopewise.arrays import all_defined, defined
from slopewise.caching import cached_property
from slopewise.calibration.refit import Offer, best_refit
from slopewise.calibration.sheet import Sheet
from slopewise.calibration.standards import TOLERANCE, Standards
from slopewise.calibration.unknowns import Samples
from slopewise.calibration.weighting import Weighting, recommended_weights
from slopewise.narrative.parts import Finding, Remedy, Verdict
from slopewise.narrative.quantities import rendered
from slopewise.shell import command


@dataclass(frozen=True, repr=False, eq=False)
class Judged(Standards):
    sheet: Sheet | None
    samples: Samples

    @cached_property
    def is_bounded(self) -> bool:
        """Whether the slope can be told from zero."""
        return self._curve.has_clear_slope(self.fit.quoted)

    @cached_property
    def verdict(self) -> Verdict:
        fit, recovery = self.fit, self.recovery
        warned = fit.diagnosis.findings if fit.diagnosis else ()
        doubts = "; ".join(rendered(f.headline, fit.model) for f in warned if f.level == "warning")
        also = f" Also, {doubts}." if doubts else ""
        if not self.is_bounded and fit.model.df:
            sentence = f"Do not rely on this calibration: its slope cannot be told from zero.{also}"
        elif recovery and recovery.failed:
            standards = words.counted(recovery.failed, "standard reads", "standards read")
            sentence = (
                f"Do not rely on this calibration throughout its range: {standards} back outside "
                f"the tolerance.{also}"
            )
        elif fit.verdict.level != "warning":
            return fit.verdict
        elif recovery:
            sentence = (
                f"Every standard reads back to within {words.percent(self.tolerance)}, but read "
                f"this calibration with care: {doubts}."
            )
        else:
            sentence = fit.caution
        return Verdict("warning", f"{sentence} {self._offer.sentence}" if self._offer else sentence)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """The fit's, without their own refits, which may be curves that cannot be run backwards."""
        if not (diagnosis := self.fit.diagnosis):
            return ()
        bare = tuple(replace(found, outcome=()) for found in diagnosis.findings)
        fit = replace(self.fit, diagnosis=replace(diagnosis, findings=bare))
        return tuple(replace(found, remedy=None) for found in fit.findings)

    @cached_property
    def _offer(self) -> Offer | None:
        return best_refit(self.fit, self.sheet, self.tolerance) if self.sheet else None

    @cached_property
    def weighting(self) -> Weighting | None:
        if not self.sheet:
            return None
        return recommended_weights(self.fit, self.sheet, self.tolerance, self._offer)

    @property
    def remedy(self) -> Remedy | None:
        """The one refit that the verdict offers. Its estimates are in the data's own units."""
        if not self._offer:
            return None
        asked, model = self._offer.proposal, self._offer.trial.model
        estimates = tuple(all_defined(model.estimates[model.design.first :]))
        numbers = tuple(model.names), estimates, defined(model.r_squared)
        return Remedy(asked.formula.text, asked.without, asked.weights, *numbers, self.command())

    def command(self, *, shareable: bool = False) -> str:
        """The refit's, with no folders if it is to be passed on."""
        assert self._offer and self.sheet
        setting, flags = replace(self.fit.setting, weights=None), list(self.samples.flags)
        if shareable:
            setting = setting.shareable
            if "--unknowns" in flags:
                place = flags.index("--unknowns") + 1
                flags[place] = os.path.basename(flags[place])
        switches = ["--blank"] * self.sheet.subtracts + ["--no-checks"] * (not self.fit.diagnosis)
        if self.tolerance != TOLERANCE:
            flags += ["--tolerance", words.exact(self.tolerance)]
        start = setting.command(self._offer.proposal, outliers=False, job="calibrate")
        return " ".join(filter(None, [start, command(flags), *switches]))
