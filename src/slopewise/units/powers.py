"""Units as powers of labels, so that those of a product cancel."""

import re
from collections.abc import Mapping

from slopewise.units.labels import grouped, raised, singular

Powers = Mapping[str, float]

_PLAIN_DIGITS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_FACTOR = r"(1|[°%$€£]?[^\W\d⁰¹²³⁴⁵⁶⁷⁸⁹]*)(?:\^(-?\d)|(⁻?[¹²³⁴⁵⁶⁷⁸⁹]))?"
_PRODUCT = re.compile("[·*]")


def product(left: Powers, right: Powers, power: float = 1) -> Powers:
    """left × right to this power."""
    both = {label: left.get(label, 0) + power * right.get(label, 0) for label in {**left, **right}}
    return {label: total for label, total in both.items() if abs(total) > 1e-9}


def powers_of(unit: str) -> Powers:
    """ "J/(mol·K)" taken apart. A label that is not so plain stays whole."""
    powers: Powers = {}
    for place, part in enumerate(unit.split("/")):
        bracketed = part.startswith("(") and part.endswith(")")
        factors = _PRODUCT.split(part[1:-1] if bracketed else part)
        for factor in factors:
            found = re.fullmatch(_FACTOR, factor.strip())
            if not (found and found[1]) or (place and len(factors) > 1 and not bracketed):
                return {unit: 1}
            power = int((found[2] or found[3] or "1").translate(_PLAIN_DIGITS))
            if found[1] != "1":
                powers = product(powers, {found[1]: -power if place else power})
    return powers


def label_of(powers: Powers) -> str | None:
    """ "m/s²"; None for a pure number."""
    above = [_raised(label, n) for label, n in powers.items() if n > 0]
    below = [_raised(singular(label), -n) for label, n in powers.items() if n < 0]
    if not below:
        return next(iter(powers)) if list(powers.values()) == [1] else "·".join(above) or None
    if not above:
        return "·".join(_raised(singular(label), n) for label, n in powers.items())
    return f"{'·'.join(above)}/{below[0] if len(below) == 1 else '(' + '·'.join(below) + ')'}"


def _raised(label: str, power: float) -> str:
    if power == 1:
        return grouped(label)
    return raised(label, int(power)) if power == int(power) else f"{grouped(label)}^{power:.3g}"
