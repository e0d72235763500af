"""A recursive-descent parser for formulas and for the arithmetic inside them."""

import math
from collections.abc import Callable
from functools import lru_cache

from slopewise import limits
from slopewise.errors import FormulaError
from slopewise.formula.expressions import (
    COMPARISONS,
    FUNCTIONS,
    Binary,
    Call,
    Expression,
    Name,
    Number,
    columns_of,
)
from slopewise.formula.tokens import Tokens
from slopewise.formula.tree import (
    CALENDAR,
    SPLINE_SIZES,
    USUAL_SPLINE,
    Constant,
    Dot,
    Factor,
    Node,
    Product,
    Season,
    Sum,
    Tree,
)
from slopewise.formula.vocabulary import unknown


def parse_formula(text: object, *, pi: bool = False) -> Tree:
    """With `pi`, that word is the number and not a column."""
    if not isinstance(text, str):
        raise FormulaError('The formula comes first and is text, as in fit("y ~ x", data).')
    return _parse_formula(text, pi)


@lru_cache(maxsize=64)
def _parse_formula(text: str, pi: bool) -> Tree:
    tokens = Tokens(text, pi=pi)
    target = _arithmetic(tokens)
    if not columns_of(target):
        tokens.fail("The target, left of the ~, must name a column.", 0)
    tokens.expect("~", '"~" (as in y ~ x)')
    features = _sum(tokens, outermost=True)
    absorbed = [_absorbed(tokens)] if tokens.take("|") else []
    while absorbed and tokens.take("+"):
        absorbed.append(_absorbed(tokens))
    tokens.expect("end", '"+" or the end')
    # A sum in brackets is read whole as the first operand.
    several = _is_sum_of_columns(target) and _signed(Tokens(text, pi=pi)) != target
    return Tree(target, features, tuple(absorbed), several)


def _is_sum_of_columns(expression: Expression) -> bool:
    match expression:
        case Binary("+", left, right):
            return bool(columns_of(left) and columns_of(right))
    return False


def _absorbed(tokens: Tokens) -> str:
    start = tokens.ahead
    term = _term(tokens)
    plain = isinstance(term, Factor) and isinstance(term.base, Name) and term.power == 1
    if (
        not (isinstance(term, Factor) and plain)
        or term.season
        or term.spline
        or tokens.ahead.kind in (":", "*")
    ):
        tokens.fail('Only plain columns can be absorbed, as in "y ~ x | firm + year".', start.place)
    return columns_of(term.base)[0]


@lru_cache(maxsize=64)
def parse_expression(text: str, *, pi: bool = False) -> Expression:
    tokens = Tokens(text, pi=pi)
    expression = _arithmetic(tokens)
    tokens.expect("end", "an operator or the end")
    return expression


def _sum(tokens: Tokens, *, outermost: bool = False) -> Sum:
    parts: list[tuple[bool, Node]] = []
    sign = tokens.take("+", "-")
    while sign or not parts:
        token = tokens.ahead
        if outermost and token.kind == "number" and token.text in ("0", "1"):
            tokens.take("number")
            part: Node = Constant(token.text == "1")
        else:
            part = _product(tokens, "*", lambda: _product(tokens, ":", lambda: _term(tokens)))
        parts.append((not sign or sign.kind == "+", part))
        sign = tokens.take("+", "-")
    return Sum(tuple(parts))


def _product(tokens: Tokens, sign: str, part: Callable[[], Node]) -> Node:
    parts = [part()]
    while tokens.take(sign):
        parts.append(part())
    return parts[0] if len(parts) == 1 else Product(tuple(parts), crossed=sign == "*")


def _term(tokens: Tokens) -> Node:
    start = tokens.ahead
    if tokens.take("."):
        return Dot()
    if tokens.take("("):
        with tokens.scope():
            tokens.deepen()
            group = _sum(tokens)
        tokens.expect(")", '")"')
        if tokens.ahead.kind == "^":
            tokens.fail(
                "A power of a group can mean two things. "
                "Write I((a + b)^2) for the square, or a*b for the interaction.",
                tokens.ahead.place,
            )
        return group
    if tokens.at_call and start.text in ("C", "season", *CALENDAR):
        return _categories(tokens, start.text)
    if tokens.at_call and start.text == "spline":
        return _spline(tokens)
    if start.kind not in ("name", "ticked"):
        tokens.unexpected("a column name (arithmetic goes inside I())")
    expression = _power(tokens)
    if not columns_of(expression):
        tokens.fail("A term must name a column.", start.place)
    match expression:
        case Binary("^", base, Number(power)) if power.is_integer() and power >= 1:
            if power > limits.POWER:
                tokens.fail(f"The highest power allowed is {limits.POWER}.", start.place)
            return Factor(base, int(power))
    return Factor(expression)


def _categories(tokens: Tokens, function: str) -> Factor:
    tokens.take("name")
    tokens.take("(")
    column = tokens.take("name", "ticked") or tokens.unexpected("a column name")
    season: Season | None = None if function == "C" else function
    if function == "season":
        tokens.expect(",", "the length of the cycle, as in season(t, 12)")
        length = tokens.take("number") or tokens.unexpected("the length of the cycle")
        if not 0 < (season := float(length.text)) < math.inf:
            tokens.fail("The length of a cycle is a positive number.", length.place)
    if tokens.ahead.kind == "," and function == "C":
        tokens.fail(
            "C takes only the column. Choose its baseline with --baseline COLUMN=LEVEL.",
            tokens.ahead.place,
        )
    tokens.expect(")", '")"')
    return Factor(Name(column.text), as_category=True, season=season)


def _spline(tokens: Tokens) -> Factor:
    tokens.take("name")
    tokens.take("(")
    start, argument, size = tokens.ahead, _arithmetic(tokens), USUAL_SPLINE
    if not columns_of(argument):
        tokens.fail("A term must name a column.", start.place)
    if tokens.take(","):
        given = tokens.ahead
        if not tokens.take("number") or float(given.text) not in SPLINE_SIZES:
            tokens.fail(
                f"A spline has {SPLINE_SIZES[0]} to {SPLINE_SIZES[-1]} columns, "
                "as in spline(x, 6).",
                given.place,
            )
        size = int(float(given.text))
    tokens.expect(")", '")"')
    return Factor(argument, spline=size)


def _arithmetic(tokens: Tokens) -> Expression:
    return _chain(tokens, "+-", lambda: _chain(tokens, "*/", lambda: _signed(tokens)))


def _chain(tokens: Tokens, signs: str, operand: Callable[[], Expression]) -> Expression:
    with tokens.scope():
        left = operand()
        while sign := tokens.take(*signs):
            tokens.deepen()
            left = Binary(sign.kind, left, operand())
    return left


def _signed(tokens: Tokens) -> Expression:
    with tokens.scope():
        tokens.deepen()
        if tokens.take("-"):
            return Call("-", _signed(tokens))
        return _signed(tokens) if tokens.take("+") else _power(tokens)


def _power(tokens: Tokens) -> Expression:
    base = _atom(tokens)
    return Binary("^", base, _signed(tokens)) if tokens.take("^") else base


def _atom(tokens: Tokens) -> Expression:
    token = tokens.ahead
    if tokens.at_call:
        if token.text == "spline":
            tokens.fail(
                "A spline is a whole term, right of the ~. Put any arithmetic inside it, "
                "as in y ~ spline(log(x)).",
                token.place,
            )
        if token.text != "I" and token.text not in FUNCTIONS:
            tokens.fail(unknown(token.text), token.place)
        tokens.take("name")
        argument = _atom(tokens)
        return argument if token.text == "I" else Call(token.text, argument)
    if tokens.take("name", "ticked"):
        return Name(token.text)
    if tokens.take("pi"):
        return Number(math.pi)
    if tokens.take("number"):
        if not math.isfinite(float(token.text)):
            tokens.fail("This number is too large.", token.place)
        return Number(float(token.text))
    tokens.expect("(", "a column name or a number")
    inner = _arithmetic(tokens)
    if sign := tokens.take(*COMPARISONS):
        inner = Binary(sign.kind, inner, _arithmetic(tokens))
    tokens.expect(")", '")"')
    return inner
