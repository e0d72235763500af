"""A term tree multiplied out into R's ordered list of terms."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from slopewise import limits
from slopewise.caching import cached_property
from slopewise.errors import FormulaError, LimitError
from slopewise.formula.expressions import Expression, Name, backticked, braced, columns_of, renamed
from slopewise.formula.tree import Constant, Dot, Factor, Node, Product, Sum, Tree
from slopewise.formula.vocabulary import is_pi
from slopewise.shell import option
from slopewise.words import visible

Term = tuple[Factor, ...]
# Terms as sets of factor numbers, in the order written.
_Terms = dict[frozenset[int], None]


@dataclass(frozen=True)
class Formula:
    target: Expression
    terms: tuple[Term, ...]
    intercept: bool = True
    absorbed: tuple[str, ...] = ()

    @cached_property
    def text(self) -> str:
        parts = [":".join(factor.spelled() for factor in term) for term in self.terms]
        if not self.intercept:
            parts.insert(0, "0")
        text = f"{Factor(self.target).spelled()} ~ {' + '.join(parts) or '1'}"
        return " | ".join(filter(None, [text, " + ".join(map(backticked, self.absorbed))]))

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        return tuple(dict.fromkeys(factor for term in self.terms for factor in term))

    @cached_property
    def splines(self) -> tuple[Factor, ...]:
        return tuple(factor for factor in self.factors if factor.spline)

    @cached_property
    def features(self) -> tuple[str, ...]:
        """The columns on the right of the ~."""
        return tuple(dict.fromkeys(n for factor in self.factors for n in columns_of(factor.base)))

    @property
    def reads_pi(self) -> bool:
        """Whether pi in its text is a column."""
        return any(map(is_pi, (*columns_of(self.target), *self.features, *self.absorbed)))

    def beyond(self, other: "Formula") -> list[str]:
        """What this one has and the other lacks, as each is written."""
        known = {frozenset(term) for term in other.terms}
        new: list[Term] = [(Factor(self.target),)] * (self.target != other.target)
        new += [term for term in self.terms if frozenset(term) not in known]
        names = [":".join(factor.spelled(str) for factor in term) for term in new]
        return names + ["an intercept"] * (self.intercept and not other.intercept)

    def plus(self, *terms: Term) -> "Formula":
        known = {frozenset(term) for term in self.terms}
        added = [term for term in terms if frozenset(term) not in known]
        return replace(self, terms=tuple(sorted([*self.terms, *added], key=len)))

    def minus(self, terms: Iterable[Term]) -> "Formula":
        gone = set(terms)
        return replace(self, terms=tuple(term for term in self.terms if term not in gone))

    def replacing(self, old: Expression, new: Expression) -> "Formula":
        terms = (tuple(replace(f, base=new) if f.base == old else f for f in t) for t in self.terms)
        return replace(self, terms=tuple(dict.fromkeys(terms)))


def expand(
    tree: Tree, rename: Callable[[str], str] = str, others: Callable[[], Sequence[str]] = tuple
) -> Formula:
    """`rename` gives each column its one spelling, and `others` is what a dot stands for."""
    if tree.several_targets:
        raise _sum_or_stack(tree.target)
    expansion = _Expansion(rename, others)
    found = sorted(expansion.terms(tree.features), key=len)
    intercept = True
    for added, part in tree.features.parts:
        if isinstance(part, Constant):
            intercept = part.present == added
    if not found and not intercept:
        raise FormulaError("The formula has no terms and no intercept. Add a feature: y ~ x.")
    factors = list(expansion.numbers)
    terms = tuple(tuple(factors[number] for number in sorted(term)) for term in found)
    target = renamed(tree.target, rename)
    if (Factor(target),) in terms:
        raise FormulaError(
            f"{Factor(target).spelled()} is on both sides of the ~. Remove it from the right."
        )
    absorbed = tuple(dict.fromkeys(map(rename, tree.absorbed)))
    if absorbed and not terms:
        raise FormulaError("The formula has nothing left of the | to estimate. Add a feature.")
    if twice := set(absorbed) & set(columns_of(target)):
        raise FormulaError(f"{twice.pop()} is the target, so it cannot be absorbed.")
    # The absorbed levels hold an intercept whether one is written or not.
    return Formula(target, terms, intercept or bool(absorbed), absorbed)


def _sum_or_stack(target: Expression) -> FormulaError:
    stack = option("--stack", f"y={','.join(columns_of(target))}")
    return FormulaError(
        f"Is the target a sum, or several columns? For the sum, write "
        f"{visible(braced(Factor(target).spelled()))} left of the ~. For replicates or treatments "
        f"side by side, add {stack} and write y there. Otherwise fit each on its own."
    )


class _Expansion:
    def __init__(self, rename: Callable[[str], str], others: Callable[[], Sequence[str]]) -> None:
        self._rename, self._others = rename, others
        self._work = 0
        self.numbers: dict[Factor, int] = {}

    def _single(self, factor: Factor) -> frozenset[int]:
        return frozenset([self.numbers.setdefault(factor, len(self.numbers))])

    def terms(self, node: Node) -> _Terms:
        found: _Terms = {}
        match node:
            case Factor(base):
                found[self._single(replace(node, base=renamed(base, self._rename)))] = None
            case Dot():
                found = dict.fromkeys(self._single(Factor(Name(n))) for n in self._others())
            case Sum(parts):
                for added, part in parts:
                    terms = self.terms(part)
                    if added:
                        found.update(terms)
                    else:
                        found = {term: None for term in found if term not in terms}
            case Product(factors, crossed):
                found = self.terms(factors[0])
                for part in factors[1:]:
                    right = self.terms(part)
                    self._spend(len(found) * len(right))
                    pairs = dict.fromkeys(a | b for a in found for b in right)
                    found = found | right | pairs if crossed else pairs
        self._spend(len(found))
        if len(found) > limits.TERMS:
            raise too_many_terms(len(found))
        return found

    def _spend(self, steps: int) -> None:
        self._work += steps
        if self._work > 100 * limits.TERMS:
            raise too_many_terms(None)


def too_many_terms(count: int | None) -> LimitError:
    return LimitError(
        f"The model has {'too many' if count is None else f'{count:,}'} terms; the limit is "
        f"{limits.TERMS:,}. Use fewer columns, interactions or category levels."
    )
