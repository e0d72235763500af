"""Equations as MathML. Names are set as text, so a user's stays what it is."""

from collections.abc import Iterator

from markupsafe import Markup

from slopewise.teaching.arithmetic import Equation, Node, Number, Operation, Word
from slopewise.words import visible

_LAYOUTS = {
    "/": Markup("<mfrac><mrow>{}</mrow><mrow>{}</mrow></mfrac>"),
    "√": Markup("<msqrt><mrow>{}</mrow></msqrt>"),
    "²": Markup("<msup><mrow>{}</mrow><mn>2</mn></msup>"),
    "Σ": Markup('<mo largeop="false">∑</mo>{}'),
}
_SUBSCRIPTED = Markup("<msub>{}<mtext>{}</mtext></msub>")
_SCIENTIFIC = Markup("<mrow>{}<mo>×</mo><msup><mn>10</mn><mn>{}</mn></msup></mrow>")
_BRACKETS = Markup('<mrow><mo stretchy="false">(</mo>{}<mo stretchy="false">)</mo></mrow>')


def _operator(sign: str) -> Markup:
    return Markup('<mo lspace="0.25em" rspace="0.25em">{}</mo>').format(sign.replace("-", "−"))


def _operand(node: Operation, place: int) -> Markup:
    """The bar of a fraction or a root does the work of brackets."""
    operand = node.operands[place]
    barred = node.sign in "/√" or (isinstance(operand, Operation) and operand.sign == "/")
    if node.needs_brackets(place) and not barred:
        return _BRACKETS.format(_set(operand))
    return _set(operand)


def _word(word: Word) -> Markup:
    name = Markup("<mtext>{}</mtext>").format(visible(word.text))
    return _SUBSCRIPTED.format(name, word.subscript) if word.subscript else name


def _number(number: Number) -> Markup:
    digits, _, power = number.text.replace("-", "−").partition("e")
    plain = Markup("<mn>{}</mn>").format(digits)
    return _SCIENTIFIC.format(plain, power) if power else plain


def _set(node: Node) -> Markup:
    if isinstance(node, Word):
        return _word(node)
    if isinstance(node, Number):
        return _number(node)
    assert isinstance(node, Operation)
    operands = [_operand(node, place) for place in range(len(node.operands))]
    if layout := _LAYOUTS.get(node.sign):
        return layout.format(*operands)
    return _operator(node.sign).join(operands)


def _terms(node: Node) -> Iterator[Markup]:
    if isinstance(node, Operation) and node.sign in "+-":
        yield from _terms(node.operands[0])
        yield _operator(node.sign) + _operand(node, 1)
    else:
        yield _set(node)


def mathml(equation: Equation) -> Markup:
    """One element for each term, since browsers break a line only between two."""
    pieces = list(_terms(equation.sides[0]))
    for link, side in zip(equation.links, equation.sides[1:], strict=True):
        first, *rest = _terms(side)
        pieces += [_operator(link) + first, *rest]
    maths = (Markup('<math displaystyle="true">{}</math>').format(piece) for piece in pieces)
    return Markup('<span class="equation">{}</span>').format(Markup("<wbr>").join(maths))
