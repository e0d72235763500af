"""A fit's numbers and findings with their words. Every view arranges this and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slopewise import words
from slopewise.arrays import all_defined, defined
from slopewise.caching import cached_property
from slopewise.checks.diagnosis import Diagnosis
from slopewise.checks.finding import Evidence, Proposal, Refit, Unchecked
from slopewise.checks.rules import RANKS, rule_for
from slopewise.inference.chi_square import ChiSquare, chi_square
from slopewise.inference.coefficients import coefficient_table, further_columns
from slopewise.inference.covariance import Cluster, Covariance
from slopewise.model import submodels
from slopewise.model.categories import category_called
from slopewise.model.model import Model
from slopewise.narrative import parts, summaries
from slopewise.narrative.answers import Answer, answer_before
from slopewise.narrative.asking import kept_by
from slopewise.narrative.error_bars import chi_square_clause, weighting_sentence
from slopewise.narrative.joint_tests import JointTest, of_several_terms, tested_jointly
from slopewise.narrative.means import LevelMeans, PairDifference, level_means
from slopewise.narrative.quantities import coefficient_unit, rendered
from slopewise.narrative.sentences import Narrator
from slopewise.narrative.setting import Setting
from slopewise.narrative.undefined import why_undefined
from slopewise.narrative.verdict import verdict_of, warning_sentences


@dataclass(frozen=True, repr=False, eq=False)
class Account:
    model: Model
    quoted: Covariance
    """What every interval and p-value uses."""
    diagnosis: Diagnosis | None
    setting: Setting

    @property
    def formula(self) -> str:
        return self.model.design.formula.text

    @property
    def cluster(self) -> Cluster | None:
        return self.quoted.cluster

    @property
    def level(self) -> float:
        """Of every interval."""
        return self.quoted.level

    @property
    def df_residual(self) -> int:
        return self.model.df

    @property
    def residual_sd(self) -> float | None:
        return defined(self.model.residual_sd)

    @property
    def r_squared(self) -> float | None:
        return defined(self.model.r_squared)

    @property
    def within_r_squared(self) -> float | None:
        return defined(self.model.within_r_squared)

    @property
    def adjusted_r_squared(self) -> float | None:
        return defined(self.model.adjusted_r_squared) if self.setting.least_squares else None

    @property
    def uncentered_r_squared(self) -> float | None:
        return defined(self.model.uncentered_r_squared)

    @property
    def held_out_r_squared(self) -> float | None:
        return defined(self.model.share_of_total(self.diagnosis.press)) if self.diagnosis else None

    @property
    def f_statistic(self) -> float | None:
        """The analysis of variance's, which goes with the sums of squares."""
        return defined(self.model.f_statistic) if self.setting.least_squares else None

    @property
    def wald_f(self) -> float | None:
        """The same test on the quoted errors."""
        return defined(self.quoted.wald_f(self.model)) if self.setting.least_squares else None

    @property
    def chi_square(self) -> ChiSquare | None:
        return chi_square(self.model, self.quoted)

    @property
    def sums_of_squares(self) -> parts.SumsOfSquares:
        model = self.model
        squares = model.total, model.total - model.residual, model.residual
        return parts.SumsOfSquares(
            *(defined(model.squares_in_target_units(part)) for part in squares)
        )

    @cached_property
    def _alone(self) -> submodels.Alone:
        alone = submodels.alone(self.model)
        rounding = np.abs(alone.estimates) < words.NOISE * alone.errors
        return replace(alone, estimates=np.where(rounding, 0.0, alone.estimates))

    @cached_property
    def coefficient_numbers(self) -> list[dict[str, Any]]:
        return coefficient_table(self.model, self.quoted)

    @cached_property
    def narrator(self) -> Narrator:
        model = self.model
        return Narrator(model, self.quoted, self.quoted.margins(model, model.loadings))

    @cached_property
    def coefficients(self) -> parts.Coefficients:
        design, hc3 = self.model.design, self.diagnosis.hc3 if self.diagnosis else None
        further = further_columns(self.model, self.quoted, hc3, self._alone)
        return parts.Coefficients(
            parts.Coefficient(
                column.name,
                **self.coefficient_numbers[place],
                **further[place],
                interval_method=self.quoted.method,
                unit=coefficient_unit(design, column),
                sentence=self.narrator.sentence(place),
            )
            for place, column in enumerate(design.columns[design.first :], design.first)
        )

    @cached_property
    def answers(self) -> tuple[Answer, ...]:
        staged, changes = self.setting.staged_asks, self.setting.changes
        return tuple(answer_before(self.model, self.quoted, q, changes[n:]) for q, n in staged)

    @cached_property
    def joint_tests(self) -> tuple[JointTest, ...]:
        features = of_several_terms(self.model)
        return tuple(tested_jointly(self.model, self.quoted, key) for key in features)

    @cached_property
    def level_means(self) -> LevelMeans | None:
        """Those that `--means` asked for."""
        key = self.setting.means and category_called(self.setting.means, self.model.design.levels)
        return level_means(self.model, self.quoted, key) if key else None

    @property
    def differences(self) -> tuple[PairDifference, ...]:
        return self.level_means.differences if self.level_means else ()

    @cached_property
    def own_shares(self) -> dict[str, float | None]:
        """For each feature, the R² that is lost when it alone is removed."""
        if not self.diagnosis or not self.setting.least_squares:
            return {}
        return {str(k): defined(v) for k, v in submodels.own_shares(self.model).items()}

    @cached_property
    def gaps(self) -> tuple[parts.ExplainedGap, ...]:
        several = len(self.model.design.features) > 1
        if not (self.diagnosis and several and self.setting.least_squares):
            return ()
        return tuple(summaries.explained_gaps(self.model, self.quoted, self._alone))

    @cached_property
    def verdict(self) -> parts.Verdict:
        return verdict_of(self.model, self.quoted, self.diagnosis)

    @cached_property
    def caution(self) -> str:
        """The verdict's warnings alone, to follow a prediction."""
        if not self.diagnosis or self.verdict.level != "warning":
            return ""
        return " ".join(warning_sentences(self.model, self.diagnosis, f"this {self.model.noun}"))

    @property
    def evidence(self) -> Sequence[Evidence]:
        """The findings before they are worded."""
        return self.diagnosis.findings if self.diagnosis else ()

    @cached_property
    def findings(self) -> tuple[parts.Finding, ...]:
        return tuple(map(self.worded, self.evidence))

    @cached_property
    def remedy(self) -> parts.Remedy | None:
        """The one refit that the verdict offers."""
        offered = self.diagnosis.remedy if self.diagnosis else None
        return self._remedy(offered.refit) if offered and offered.refit else None

    def worded(self, found: Evidence) -> parts.Finding:
        sentence = rendered((found.phrase, found.outcome), self.model, found.quotes, self.quoted)
        remedy = self._remedy(found.refit) if found.refit else None
        if found.refit and found.refit.unconverted:
            sentence += " The refit is in the data's own units."
        return parts.Finding(found.kind, found.level, found.terms, found.rows, sentence, remedy)

    def _remedy(self, refit: Proposal) -> parts.Remedy:
        model = refit.model if isinstance(refit, Refit) else None
        terms = (model or self.model).names
        estimates = all_defined(model.estimates[model.design.first :]) if model else None
        setting = kept_by(refit, self.model, self.setting)
        return parts.Remedy(
            refit.formula.text,
            refit.without,
            refit.weights or self.setting.weights,
            tuple(terms),
            tuple(estimates or [None] * len(terms)),
            defined(model and model.r_squared),
            setting.command(refit, outliers=self._are_outliers(refit.without)),
        )

    def _are_outliers(self, rows: tuple[int, ...]) -> bool:
        others = (
            f for f in self.evidence if f.kind != "outlier" and f.level == "warning" and f.rows
        )
        return bool(rows) and not any(set(f.rows) <= set(rows) for f in others)

    @property
    def unchecked(self) -> tuple[Unchecked, ...]:
        if self.diagnosis:
            return self.diagnosis.unchecked
        kinds = sorted(RANKS, key=RANKS.__getitem__)
        return tuple(Unchecked(kind, "the checks were turned off") for kind in kinds)

    @cached_property
    def most_influential(self) -> parts.MostInfluential | None:
        if not self.diagnosis or not self.diagnosis.influence:
            return None
        counted = self.setting.counts is not None
        return summaries.most_influential(
            self.model, self.quoted, self.diagnosis.influence, counted=counted
        )

    @property
    def equation(self) -> str:
        return summaries.equation(self.model)

    @property
    def r_squared_sentence(self) -> str:
        scatter = summaries.scatter_sentence(self.model, weighted=self.setting.weights is not None)
        share = summaries.r_squared_sentence(self.model, self.held_out_r_squared)
        test = self.chi_square
        bars = f" The error bars give {chi_square_clause(test)}." if test else ""
        return f"{share} {scatter}".strip() + bars

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was assumed, skipped, dropped or converted."""
        columns = self.model.design.variables
        times = {
            key: columns[key] for key in self.model.design.numeric if columns[key].kind == "time"
        }
        origins = [
            f"{k} counts in {c.unit or 'steps'} from {c.moment(0)}." for k, c in times.items()
        ]
        converted = (change.sentence for change in self.setting.changes)
        absorbed = summaries.absorbed_sentence(self.model)
        spread = any(rule_for(found.kind).recommends for found in self.evidence)
        unasked = self.quoted.method == "HC3" and "--errors" not in self.setting.flags
        errors = summaries.NOT_BELL_SHAPED if unasked and not spread else ""
        dropped = summaries.dropped_sentence(self.model)
        if (cells := self.setting.cells).columns and (lost := self.model.totals.dropped).rows:
            origins.append(f"Not used from the sheet: {cells.named(lost.rows, lost.count)}.")
        own_levels = summaries.own_levels_sentence(self.model, self.quoted)
        stated = *self.setting.notes, *origins, dropped, absorbed, errors, own_levels, *converted
        weights = weighting_sentence(self.quoted, weighted=bool(self.setting.weights))
        return tuple(filter(None, (weights, *stated)))

    @property
    def undefined(self) -> dict[str, str]:
        """Why each null is null."""
        return why_undefined(
            self.model, self.quoted, self.diagnosis, least_squares=self.setting.least_squares
        )
