"""Formula text as a stream of tokens, with errors that point at the place."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

from slopewise import limits
from slopewise.errors import FormulaError, LimitError
from slopewise.formula.expressions import COMPARISONS, NAME_PATTERN
from slopewise.formula.vocabulary import foreign, is_pi, our_name
from slopewise.words import quoted, visible

_TOKEN = re.compile(
    r"(?P<space>\s+)"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"
    rf"|(?P<name>{NAME_PATTERN})"
    r"|`(?P<ticked>(?:[^`]|``)+)`"
    r"|\{(?P<braced>(?:[^}]|\}\})+)\}"
    r"|(?P<sign>\*\*|[<>=!]=|[-+*/^:~().|,<>])"
)
_OPENING = re.compile(r"\s*\(")
_SHOWN_EITHER_SIDE = 34


class Token(NamedTuple):
    kind: str
    text: str
    place: int


class Tokens:
    def __init__(self, text: str, *, pi: bool = False) -> None:
        """With `pi`, that word is the number and not a column."""
        if len(text) > limits.FORMULA_LENGTH:
            raise LimitError(
                f"The formula has {len(text):,} characters; the limit is "
                f'{limits.FORMULA_LENGTH:,}. Write "y ~ ." for all columns.'
            )
        self._text, self._pi = text, pi
        self._foreign: list[tuple[str, int]] = []
        self._tokens = [*self._split(), Token("end", "", len(text))]
        self._next = 0
        self._depth = 0

    def _split(self) -> Iterator[Token]:
        place = 0
        while place < len(self._text):
            found = _TOKEN.match(self._text, place)
            if not found:
                self._refuse_character(place)
            kind = found.lastgroup or ""
            if kind == "ticked":
                yield Token(kind, found[kind].replace("``", "`"), place)
            elif kind == "braced":
                yield Token("ticked", found[kind].replace("}}", "}"), place)
            elif kind == "sign":
                yield Token(found[kind].replace("**", "^"), found[kind], place)
            elif kind == "name" and _OPENING.match(self._text, found.end()):
                if advice := foreign(found[kind]):
                    self._foreign.append((advice, place))
                yield Token(kind, our_name(found[kind]), place)
            elif kind == "name" and is_pi(found[kind]) and (self._pi or "." in found[kind]):
                yield Token("pi", found[kind], place)
            elif kind != "space":
                yield Token(kind, found[kind], place)
            place = found.end()

    def _refuse_character(self, place: int) -> NoReturn:
        character = self._text[place]
        if character == "`":
            self.fail("This backtick needs a name and a closing backtick.", place)
        if character == "{":
            self.fail("This brace needs a name and a closing brace.", place)
        if character == "=" and re.search(r"spline\(.*,\s*\w+\s*$", self._text[:place]):
            self.fail("Give a spline's number of columns with no name: spline(x, 6).", place)
        if character in "\"'" and re.search(r"[=!]=\s*$", self._text[:place]):
            self.fail("Only numbers can be compared. For categories, write the column.", place)
        if character == "&" and re.search("[<>]", self._text[:place]):
            self.fail("Multiply conditions that must both hold: I((a > 1)*(b > 2)).", place)
        if character == "=" and self._text.count("(", 0, place) > self._text.count(")", 0, place):
            self.fail('Arguments have no names here. To compare, write "==": I(x == 1).', place)
        if character == "=":
            self.fail('Write "~" between the target and the features: y ~ x.', place)
        self.fail(
            f"{quoted(character)} has no meaning in a formula. "
            "Put {braces} or backticks around a column name that holds it.",
            place,
        )

    @property
    def ahead(self) -> Token:
        return self._tokens[self._next]

    @property
    def at_call(self) -> bool:
        return self.ahead.kind == "name" and self._tokens[self._next + 1].kind == "("

    def take(self, *kinds: str) -> Token | None:
        token = self.ahead
        if token.kind not in kinds:
            return None
        self._next += token.kind != "end"
        return token

    def expect(self, kind: str, wanted: str) -> None:
        if not self.take(kind):
            self.unexpected(wanted)

    def unexpected(self, wanted: str) -> NoReturn:
        token = self.ahead
        found = "the end" if token.kind == "end" else quoted(token.text)
        before = self._tokens[self._next - 1].kind if self._next else ""
        hint = ""
        if token.kind in ("name", "number") and before in ("name", "number"):
            hint = " Put {braces} or backticks around a name with spaces or a leading digit."
        elif token.kind in "|,":
            hint = " Put {braces} or backticks around a column name that holds it."
        elif token.kind in COMPARISONS:
            hint = " A condition goes inside I(), as in I(x > 60); a name, inside {braces}."
        elif token.kind == "/":
            hint = " Arithmetic goes inside I(), as in I(a/b)."
        self.fail(f"Expected {wanted} but found {found}.{hint}", token.place)

    def deepen(self) -> None:
        self._depth += 1
        if self._depth > limits.FORMULA_NESTING:
            raise LimitError(
                f"The formula nests more than {limits.FORMULA_NESTING} deep, which is the limit. "
                "Compute the expression as a column first.\n" + self._pointer(self.ahead.place)
            )

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Undo, on leaving, any `deepen` done inside."""
        depth = self._depth
        yield
        self._depth = depth

    def fail(self, message: str, place: int) -> NoReturn:
        # Another tool's function is the cause of whatever goes wrong in its arguments.
        message, place = next(iter(self._foreign), (message, place))
        raise FormulaError(f"{message}\n{self._pointer(place)}")

    def _pointer(self, place: int) -> str:
        before = visible(self._text[max(0, place - _SHOWN_EITHER_SIDE) : place])
        after = visible(self._text[place : place + _SHOWN_EITHER_SIDE])
        return f"  {before}{after}\n  {' ' * len(before)}^"
