"""Numbers and lists as a person would write them."""

import math
import re
from collections.abc import Callable, Iterable, Sequence

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# A value this small beside its own uncertainty is what rounding has left of a zero.
NOISE = 1e-9
# Two numbers that need more than this many further digits to differ are the same to a reader.
_FURTHER_DIGITS = 2


def visible(text: str) -> str:
    """Users' text with control characters spelt out, so that it cannot drive a terminal."""
    if text.isprintable():
        return text
    return _CONTROLS.sub(lambda found: ascii(found.group())[1:-1], text)


def shortened(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quoted(text: str) -> str:
    return f'"{visible(shortened(text))}"'


def number(value: float | None, digits: int = 3, *, zeros: bool = False) -> str:
    """`digits` significant digits; `zeros` keeps the trailing ones."""
    if value is None or not math.isfinite(value):
        return "undefined"
    if value == 0:
        return "0"
    rounded = f"{value:.{digits - 1}e}"
    mantissa, exponent = rounded.split("e")
    if not -5 <= (size := int(exponent)) < 12:
        return f"{mantissa if zeros else _bare(mantissa)}e{size}"
    text = f"{float(rounded):{',' if size >= 4 else ''}.{max(0, digits - 1 - size)}f}"
    return text if zeros else _bare(text)


def _bare(text: str) -> str:
    return text.rstrip("0").rstrip(".") if "." in text else text


def digits_for(value: float, margin: float | None) -> int:
    """How many digits of `value` reach the second digit of its uncertainty."""
    if not margin or not value or not math.isfinite(margin) or not math.isfinite(value):
        return 4
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(abs(margin))) + 2
    return min(12, max(2, digits))


def measured(value: float, margin: float | None, further: int = 0) -> str:
    """To the second digit of its uncertainty, and `further` digits more."""
    if margin and abs(value) < NOISE * margin < math.inf:
        return "0"
    return number(value, digits_for(value, margin) + further, zeros=bool(margin))


def significant(value: float, further: int = 0) -> str:
    return number(value, 3 + further, zeros=True)


def apart(
    first: float, second: float, write: Callable[[float, int], str] = significant
) -> tuple[str, str] | None:
    """Both with enough digits to differ, or None if they are the same to a reader.

    `write` takes a value and how many further digits to give it, as `r_squared` does.
    """
    for further in range(_FURTHER_DIGITS + 1):
        one, other = write(first, further), write(second, further)
        if _bare(one) != _bare(other) and not math.isclose(first, second):
            return one, other
    return None


def contrasted(
    new: float, old: float, write: Callable[[float, int], str] = significant, link: str = "not"
) -> str:
    """What follows "is": "2.004, not 2.001", or "still 2.00"."""
    pair = apart(new, old, write)
    return f"{pair[0]}, {link} {pair[1]}" if pair else f"still {write(old, 0)}"


def span(low: float, high: float) -> str:
    margin = (high - low) / 2
    return f"{measured(low, margin)} to {measured(high, margin)}"


def exact(value: float) -> str:
    """The shortest text that reads back as the same float."""
    return repr(float(value)).removesuffix(".0")


def percent(share: float) -> str:
    """A share in percent, never rounded up to all of it."""
    share = share if abs(share) > NOISE else 0
    digits = 2 if abs(share) < 1 else 3
    while share < 1 and digits < 8 and number(100 * share, digits) == "100":
        digits += 1
    return number(100 * share, digits) + "%"


def r_squared(value: float | None, further: int = 0) -> str:
    if value is None or not math.isfinite(value):
        return "undefined"
    if abs(value) >= 1000:
        return number(value, 3 + further)
    return f"{value:z.{(4 if value > 0.995 else 3) + further}f}"


def chance(p_value: float) -> str:
    return "p < 0.0001" if p_value < 1e-4 else f"p = {number(p_value, 2)}"


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 6, last: str = "and", total: int = 0) -> str:
    """ "a, b and c". `total` is the full count where `items` are only the first ones."""
    texts = [str(item) for item in items]
    total = max(total, len(texts))
    if total > most or total > len(texts):
        texts = texts[: most - 1]
        texts.append(f"{total - len(texts):,} more")
    return f"{', '.join(texts[:-1])} {last} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def row_ranges(rows: Sequence[int]) -> str:
    """Sorted row numbers as `--without` takes them: 3,7,10-14."""
    runs: list[list[int]] = []
    for row in rows:
        if runs and row == runs[-1][1] + 1:
            runs[-1][1] = row
        else:
            runs.append([row, row])
    return ",".join(
        str(first) if first == end else f"{first}{',' if end == first + 1 else '-'}{end}"
        for first, end in runs
    )


def level_of(column: object, level: str) -> str:
    """A bare number would read as an amount, so it takes its column's name: "dose 2"."""
    return level if level[:1].isalpha() else f"{column} {level}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
