"""Reads the sums back from a page's MathML and tables, and works them as a student would."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from xml.etree import ElementTree


class InWords(Exception):
    """A side of an equation that holds a name, and so has no value."""


def number(text):
    return Fraction(text.replace("−", "-"))


def value(element):
    match element.tag:
        case "mn":
            return number(element.text)
        case "mfrac":
            return value(element[0]) / value(element[1])
        case "msup":
            return value(element[0]) ** value(element[1])
        case "msqrt":
            return Fraction(math.sqrt(row_value(element)))
        case "mrow":
            return row_value(element)
    raise InWords


def row_value(elements):
    terms, sign = [], "+"
    for element in elements:
        if element.tag == "mo":
            sign = sign if element.text in "()" else element.text
        elif sign == "×":
            terms[-1] *= value(element)
        else:
            terms.append(-value(element) if sign == "−" else value(element))
    return sum(terms)


def rounds_to(worked, text, largest=1):
    """To the last digit printed. A zero must hold to four digits."""
    last = Decimal(text.replace("−", "-")).as_tuple().exponent
    unit = Fraction(10) ** last if number(text) else Fraction(min(largest, 1)) / 1000
    return 2 * abs(worked - number(text)) <= unit


def checked_equations(page):
    """Asserts each equation that is in numbers, and gives how many there were."""
    count = 0
    scientific = r"<mrow><mn>([^<]*)</mn><mo>×</mo><msup><mn>10</mn><mn>([^<]*)</mn></msup></mrow>"
    page = re.sub(scientific, r"<mn>\1e\2</mn>", page)
    for markup in re.findall(r'<span class="equation">.*?</span>', page):
        sides, links = [[]], []
        for piece in ElementTree.fromstring(markup.replace("<wbr>", "")):
            for element in piece:
                if element.tag == "mo" and element.text in "=≈:":
                    sides.append([])
                    links.append(element.text)
                else:
                    sides[-1].append(element)
        if any(list(element.iter("mtext")) for side in sides[-2:] for element in side):
            continue
        worked, (result,) = sides[-2:] if is_number(sides[-1]) else sides[:-3:-1]
        got, text = row_value(worked), re.sub("<.*?>", " ", markup)
        assert rounds_to(got, result.text), text
        assert links[-1] == "≈" or math.isclose(got, number(result.text), rel_tol=1e-15), text
        count += 1
    return count


def is_number(side):
    return [element.tag for element in side] == ["mn"]


def check_columns(rows):
    """The last of the rows is the sum of the others."""
    for *cells, total in list(zip(*rows, strict=True))[1:]:
        values = list(map(number, cells))
        assert rounds_to(sum(values), total, max(map(abs, values))), (cells, total)


def tables(page):
    for body in re.findall(r"<tbody>.*?</tbody>", page, re.DOTALL):
        yield [[cell.text for cell in row] for row in ElementTree.fromstring(body)]
