"""Column names that read as formulas, such as Mkt-RF and C(ppm)."""

import re
from collections.abc import Callable, Iterable

from slopewise.formula.expressions import NAME_PATTERN, backticked

_OPERATOR = re.compile(r"[-+*/^:(]")
_WORD = re.compile(rf"({NAME_PATTERN})(\s*\()?")


def with_whole_names(
    formula: str, names: Iterable[str], is_column: Callable[[str], bool]
) -> tuple[str, list[str]]:
    """The formula with backticks around each such name that it spells out, and those names."""
    lowered = formula.lower()
    spelt = {n for n in names if _OPERATOR.search(n) and n.lower() in lowered}
    meant = sorted((name for name in spelt if _is_meant(name, is_column)), key=len, reverse=True)
    found: dict[str, None] = {}

    def quote(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        found[match[1]] = None
        return backticked(match[1])

    if meant:
        choices = "|".join(map(re.escape, meant))
        formula = re.sub(
            rf"(?i)`[^`]*`|\{{(?:[^}}]|\}}\}})+\}}|(?<![\w.])({choices})(?![\w.])", quote, formula
        )
    return formula, list(found)


def _is_meant(name: str, is_column: Callable[[str], bool]) -> bool:
    """log(x) beside a column x keeps its usual meaning. Nobody writes a-b to fit a alone."""
    parts = [word for word, is_call in _WORD.findall(name) if not is_call]
    return bool(parts) and ("-" in name[1:] or not all(map(is_column, parts)))
