"""A question about coefficients, such as `4*pi^2/L = 9.81`, as arithmetic on their terms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from slopewise import words
from slopewise.errors import FormulaError, LimitError
from slopewise.formula.expressions import (
    NAME_PATTERN,
    Binary,
    Expression,
    backticked,
    braced,
    columns_of,
    renamed,
)
from slopewise.formula.parser import parse_expression
from slopewise.formula.vocabulary import our_name

_LONGEST = 1000
_PIECE = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)(?:\s*\[(?P<unit>[^][]+)\])?"
    r"|`(?P<ticked>(?:[^`]|``)+)`|\{(?P<braced>(?:[^}]|\}\})+)\}"
    rf"|(?P<name>{NAME_PATTERN})(?P<level>\[[^]]*\]|(?::{NAME_PATTERN})+)?|(?P<equals>==?)|.",
    re.S,
)
_END_OF_NAME = re.compile(r"(?<=\S)(?![\w.:(\[])")
_RESPELLINGS = (
    (r"[`{}]", ""),
    (r"\s+(?!\w)|(?<!\w)\s+", ""),
    (r"\*\*", "^"),
    (r"\[T\.", "["),
    (r"\bC\(([^()]+)\)\[", r"\1["),
    (r"\bI\((\w+\^\d+)\)", r"\1"),
    (r"^\(Intercept\)$", "Intercept"),
)


@dataclass(frozen=True)
class Question:
    quantity: Expression
    against: Expression | None
    """What it is tested against, which names no term."""
    subject: str
    """The quantity as text."""
    constants: dict[str, tuple[float, str]]
    """Numbers with a unit, such as 8.314[J/mol/K], by the names that stand for them."""


def parse_question(text: str, terms: Sequence[str]) -> Question:
    """Whatever spells a term is that term's coefficient, so x^2 is a square only if it is none."""
    if len(text) > _LONGEST:
        raise LimitError(f"--ask takes up to {_LONGEST:,} characters.")
    reader = _Reader(text, terms)
    written, sides = zip(*reader.sides(), strict=True)
    if len(sides) > 2 or not all(side.strip() for side in sides):
        raise FormulaError(
            f'--ask takes a quantity, such as "a/b" or "a - b = 0", not {words.quoted(text)}.'
        )
    left, *right = (renamed(parse_expression(side, pi=True), reader.term) for side in sides)
    named = [set(columns_of(side)) - set(reader.constants) for side in (left, *right)]
    if not any(named):
        raise FormulaError(f"{words.quoted(text)} names no coefficient. {reader.choices}")
    if right and not named[0]:
        return Question(right[0], left, written[1], reader.constants)
    if right and named[1]:
        subject = f"The difference between {written[0]} and {written[1]}"
        zero = parse_expression("0")
        return Question(Binary("-", left, right[0]), zero, subject, reader.constants)
    return Question(left, right[0] if right else None, written[0], reader.constants)


def _plainly(term: str) -> str:
    """The same for every way to spell one term."""
    term = re.sub(rf"({NAME_PATTERN})(?=\()", lambda call: our_name(call[1]), term)
    for pattern, plain in _RESPELLINGS:
        term = re.sub(pattern, plain, term)
    return ":".join(sorted(term.split(":")))


class _Reader:
    def __init__(self, text: str, terms: Sequence[str]) -> None:
        self._text, self._terms = text, terms
        self._spelt: dict[str, list[str]] = {}
        for term in terms:
            self._spelt.setdefault(_plainly(term).casefold(), []).append(term)
        # Room for spaces and longer spellings, and a bound on the search.
        self._reach = 2 * max(map(len, terms), default=0) + 20
        self.constants: dict[str, tuple[float, str]] = {}

    @property
    def choices(self) -> str:
        shown = (words.visible(words.shortened(term)) for term in self._terms)
        return f"The terms are {words.listed(shown, 20)}."

    def _find(self, written: str) -> str | None:
        plain = _plainly(written)
        alike = self._spelt.get(plain.casefold(), [])
        if written in alike:
            return written
        # As in a formula, a column called PI answers to pi.
        alike = [term for term in alike if _plainly(term) == plain] or alike
        return alike[0] if len(alike) == 1 else None

    def term(self, written: str) -> str:
        if found := written if written in self.constants else self._find(written):
            return found
        shown = words.quoted(braced(written))
        raise FormulaError(f"This fit has no coefficient called {shown}. {self.choices}")

    def _term_at(self, start: int) -> tuple[str, int] | None:
        """The longest that is spelt from here, and where it ends."""
        ends = (found.end() for found in _END_OF_NAME.finditer(self._text, start + 1))
        for end in reversed([end for end in ends if end <= start + self._reach]):
            written = self._text[start:end]
            closed = written.count("`") % 2 == 0 and written.count("{") == written.count("}")
            if closed and (term := self._find(written)):
                return term, end
        return None

    def sides(self) -> Iterator[tuple[str, str]]:
        """Each side of any "=", as written and with its terms in backticks."""
        text, start, place, side = self._text, 0, 0, ""
        while piece := _PIECE.match(text, place):
            named = piece["name"] or piece["ticked"] or piece["braced"]
            end = piece.end()
            if named and (found := self._term_at(place)):
                side, end = side + f"`{found[0].replace('`', '``')}`", found[1]
            elif piece["equals"]:
                yield text[start:place].strip(), side
                start, side = end, ""
            elif piece["unit"]:
                self.constants[piece[0]] = float(piece["number"]), piece["unit"].strip()
                side += backticked(piece[0])
            else:
                side += backticked(piece[0]) if piece["level"] else piece[0]
            place = end
        yield text[start:].strip(), side
