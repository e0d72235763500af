"""What is known of one column, and how a message points to its cells."""

import re
from dataclasses import dataclass, field

from slopewise.errors import DataError
from slopewise.formula.expressions import as_category
from slopewise.shell import option
from slopewise.tables.typing.dialect import Dialect
from slopewise.tables.typing.notation import Want
from slopewise.tables.typing.survey import Survey
from slopewise.words import counted, quoted

# A limit such as <0.5 says that no number was measured.
_HOLDS_NUMBER = re.compile(r"[^<>≤≥#]*\d")


@dataclass
class Evidence:
    name: str
    want: Want
    survey: Survey
    dialect: Dialect
    notes: list[str] = field(default_factory=list)

    def _place(self, kind: str) -> str:
        row, text = self.survey.examples[kind]
        return f"{quoted(text)} in row {row}"

    def _refuse_other_kinds(self, holds: str, *kinds: str) -> None:
        found = [kind for kind in kinds if kind in self.survey.examples]
        if not found:
            if other := next((kind for kind in kinds if self.survey.counts[kind]), None):
                raise DataError(f"{self.name} must hold {holds}, but it holds {other} values.")
            return
        first = min(found, key=self.survey.examples.__getitem__)
        more = sum(self.survey.counts[kind] for kind in found) - 1
        others = f", as well as {counted(more, 'more such cell')}" if more else ""
        term = as_category(self.name)
        as_levels = "" if self.want.like else f", or write {term} if these are categories"
        cell = self.survey.examples[first][1]
        remedy = f"Correct it, or leave such rows out with {option('--missing', cell)}"
        if holds == "numbers" and first == "text" and _HOLDS_NUMBER.match(cell):
            # Calling it missing would throw a measurement away.
            unit = self.want.unit or (self.want.like and self.want.like.unit)
            scale = f"in {unit}" if unit else "on the scale of the others"
            remedy = f"Write each as a plain number {scale}, with no unit or flag"
        raise DataError(
            f"{self.name} holds {holds}, but has {self._place(first)}{others}. {remedy}{as_levels}."
        )
