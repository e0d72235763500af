"""A formula as columns to click. What was typed about the other columns is kept."""

from contextlib import suppress
from dataclasses import dataclass, replace

from slopewise.errors import SlopewiseError
from slopewise.formula.expressions import Name, columns_of
from slopewise.formula.parser import parse_formula
from slopewise.formula.terms import Formula, expand
from slopewise.formula.tree import Factor
from slopewise.formula.whole_names import with_whole_names
from slopewise.tables.previewing import Preview


@dataclass(frozen=True)
class Picker:
    formula: Formula | None
    numeric: list[str]

    @classmethod
    def of(cls, text: str | None, preview: Preview) -> "Picker":
        """With no text and just two columns of numbers, the second is fitted on the first."""
        headers = preview.headers

        def spelling(name: str) -> str:
            return headers.short(headers.find(name))

        numeric = [column.name for column in preview.columns if column.kind in ("number", "time")]
        if text is None:
            blank = cls(None, numeric)
            return blank.with_feature_toggled(numeric[0]) if len(numeric) == 2 else blank
        with suppress(SlopewiseError):
            text = with_whole_names(text, headers.named, headers.__contains__)[0]
            tree = parse_formula(text, pi="pi" not in headers)
            taken = set(map(spelling, columns_of(tree.target)))
            others = [column.name for column in preview.columns if column.name not in taken]
            return cls(expand(tree, spelling, lambda: others), numeric)
        return cls(None, numeric)

    @property
    def features(self) -> tuple[str, ...]:
        return (*self.formula.features, *self.formula.absorbed) if self.formula else ()

    def is_target(self, name: str) -> bool:
        return bool(self.formula and name in columns_of(self.formula.target))

    def with_target(self, name: str) -> "Picker":
        if self.is_target(name):
            return self
        formula = _without(self.formula, name) if self.formula else Formula(Name(name), ())
        return replace(self, formula=replace(formula, target=Name(name)))

    def with_feature_toggled(self, name: str) -> "Picker":
        """If there is no target yet, the last other column of numbers stands in."""
        if not self.formula:
            others = [other for other in self.numeric if other != name]
            return self.with_target(others[-1]).with_feature_toggled(name) if others else self
        if name in self.features:
            return replace(self, formula=_without(self.formula, name))
        added = self.formula.plus((Factor(Name(name)),))
        return self if self.is_target(name) else replace(self, formula=added)


def _without(formula: Formula, name: str) -> Formula:
    using = (term for term in formula.terms if any(name in columns_of(f.base) for f in term))
    absorbed = tuple(other for other in formula.absorbed if other != name)
    return replace(formula.minus(using), absorbed=absorbed)
