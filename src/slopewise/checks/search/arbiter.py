"""Which rules have something to report, once symptoms are set aside."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.checks.allowance import error_ratio
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence, Unchecked
from slopewise.checks.scatter import Scatter
from slopewise.checks.search.competition import Competition, Precedence
from slopewise.checks.search.rule import Recommendation, Rule
from slopewise.inference.choice import Covariances, Method
from slopewise.inference.covariance import Covariance
from slopewise.inference.noise import NoiseProfile
from slopewise.inference.tails import Tails, tails_of


@dataclass(frozen=True)
class Arbiter:
    """Everything is worked out when first asked for, so no result depends on the order of calls."""

    case: Case
    scatter: Scatter
    covariances: Covariances
    rules: Mapping[str, Rule]
    precedences: Sequence[Precedence]
    _facts: dict[str, Any] = field(default_factory=dict, init=False)
    _remedied: dict[int, Competition] = field(default_factory=dict, init=False)

    @cached_property
    def unchecked(self) -> dict[str, str]:
        case, model, reasons = self.case, self.case.model, {}
        for kind, rule in self.rules.items():
            if not rule.spare_rows or (rule.applies and not rule.applies(case)):
                continue
            if reason := rule.unable and rule.unable(case):
                reasons[kind] = reason
            elif model.df and not model.has_noise:
                reasons[kind] = "an exact fit leaves no residuals to look at"
            elif model.df < rule.spare_rows and not (rule.sooner and rule.sooner(case)):
                reasons[kind] = f"it needs at least {model.size + rule.spare_rows} rows"
        return reasons

    @cached_property
    def search(self) -> Competition:
        return self.unfinished.finished()

    @cached_property
    def unfinished(self) -> Competition:
        case = self.case
        for kind, rule in self.rules.items():
            if rule.sets_aside and (facts := self.facts(kind)):
                case = rule.sets_aside(case, facts) or case
        return self._competition(case)

    def _competition(self, case: Case) -> Competition:
        rivals = {k: r.rival for k, r in self.rules.items() if r.rival and k not in self.unchecked}
        return Competition(case, rivals, self.precedences)

    def facts(self, kind: str) -> Any:
        if kind not in self._facts:
            rule, facts = self.rules[kind], None
            if kind not in self.unchecked and (not rule.applies or rule.applies(self.case)):
                facts = rule.detect(self) if rule.detect else rule.rival and self.search.found(kind)
            self._facts[kind] = facts
        return self._facts[kind]

    def cured(self, rule: Rule, remedied: Case) -> bool:
        """Whether the rule finds nothing that matters in a case that has another's remedy."""
        if not remedied.model.has_noise:
            return True
        if id(remedied) not in self._remedied:
            self._remedied[id(remedied)] = self._competition(remedied).finished()
        search = self._remedied[id(remedied)]
        return not (rule.persists(search) if rule.persists else search.admitted(rule.kind))

    def stands(self, kind: str, *asking: str) -> bool:
        """Whether it was found and is no symptom. A finding cannot be its own symptom's symptom."""
        rule, others = self.rules[kind], self.rules.values()
        explaining = (o for o in others if kind in o.explains and o.kind not in asking)
        return bool(self.facts(kind)) and not any(
            self.stands(o.kind, kind, *asking) and o.accounts_for(self, self.facts(o.kind), rule)
            for o in explaining
        )

    def settled(self) -> "Arbiter":
        for kind, rule in self.rules.items():
            if not rule.withdraws or not self.facts(kind) or self.stands(kind):
                continue
            if case := rule.withdraws(self.case):
                return replace(self, case=case)
        return self

    @cached_property
    def recommendations(self) -> list[Recommendation]:
        """A symptom that is still worth a word is still worth allowing for."""
        advice = (
            rule.recommends(self, self.facts(kind))
            for kind, rule in self.rules.items()
            if rule.recommends and (self.facts(kind) if rule.as_symptom else self.stands(kind))
        )
        return list(filter(None, advice))

    @property
    def profile(self) -> NoiseProfile | None:
        if self.covariances.is_known:
            return None
        return next((advice.profile for advice in self.recommendations if advice.profile), None)

    @cached_property
    def tails(self) -> Tails | None:
        model = self.case.model
        estimated = model.has_noise and not self.covariances.is_known
        return tails_of(model, self.case.sample, self.profile) if estimated else None

    @cached_property
    def hc3(self) -> Covariance:
        return self.covariances[Method("HC3")]

    @cached_property
    def quoted(self) -> Covariance:
        methods = [advice.method for advice in self.recommendations]
        # With a long tail or a bend, a few rows carry a slope's error, and classical ones miss it.
        if self.tails and error_ratio(self.case.model, self.hc3) > 1:
            methods.append(Method("HC3"))
        return self.covariances.choose(methods)

    @cached_property
    def groups(self) -> Array | None:
        """Of the searched rows, if the quoted errors are clustered."""
        index = self.covariances.groups_among([advice.method for advice in self.recommendations])
        if not (index and self.quoted.cluster):
            return None
        return index.values(index.table.take(self.search.case.sample.chunk.numbers()))

    def report(self, kind: str) -> Iterable[Evidence | Unchecked]:
        rule = self.rules[kind]
        if rule.from_model:
            return rule.from_model(self.case.model, self.quoted)
        tell = rule.report if self.stands(kind) else rule.as_symptom
        return tell(self, self.facts(kind)) if tell and self.facts(kind) else ()
