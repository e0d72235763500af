"""The choices that settle how an ambiguous file is read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from slopewise.caching import cached_property
from slopewise.errors import DataError
from slopewise.words import listed, quoted

# These can only mean "no value". The rest can also be a category, such as "None" or "-".
_ALWAYS_MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"})
_MISSING_NUMBER = frozenset(
    {spelling.casefold() for spelling in _ALWAYS_MISSING}
    | {"none", "nil", "missing", "n.a.", "n.a", "nat", "undetermined"}
    | {"–", "—", "?", ":", ".", ".."}
    | {"...", "…", "\\n", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
# A comma before three digits may be a thousands mark, so such a code is matched as text.
_CODE = re.compile(r"[-+]?[0-9]+(?:\.[0-9]*|,(?![0-9]{3}$)[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_CHOICES = {
    "decimal": (".", ","),
    "dates": ("day-first", "month-first"),
    "totals": ("keep", "skip"),
}


@dataclass(frozen=True)
class ReadOptions:
    sheet: str | int | None = None
    missing: tuple[str, ...] | None = None
    separator: str | None = None
    header_line: int | None = None
    decimal: str | None = None
    dates: str | None = None
    totals: str | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        for option, choices in _CHOICES.items():
            if getattr(self, option) not in (None, *choices):
                raise DataError(f"--{option} takes {listed(map(quoted, choices), last='or')}.")
        if self.separator is not None and (
            len(self.separator.encode()) != 1 or self.separator in '"\r\n'
        ):
            raise DataError('--separator takes one plain character, or "tab".')

    def with_missing(self, spellings: Iterable[str]) -> "ReadOptions":
        return replace(self, missing=tuple(dict.fromkeys((*(self.missing or ()), *spellings))))

    @cached_property
    def _stated(self) -> frozenset[str]:
        return frozenset({"", *(spelling.strip() for spelling in self.missing or ())})

    @property
    def only_stated(self) -> bool:
        """Stating the empty spelling turns off those that are otherwise assumed."""
        return "" in (self.missing or ())

    @cached_property
    def missing_values(self) -> tuple[float, ...]:
        """Stated spellings that are themselves numbers, such as -999."""
        return tuple(float(t.replace(",", ".")) for t in self._stated if _CODE.fullmatch(t))

    def is_missing_number(self, text: str) -> bool:
        usual = text.casefold() in _MISSING_NUMBER or "" in (text.strip("*"), text.strip("-"))
        return text in self._stated or (usual and not self.only_stated)

    def missing_levels(self, *, typed: bool) -> frozenset[str]:
        """A typed source has real nulls, so there "NA" is a level like any other."""
        stated = self._stated | {f"{code}" for code in self.missing_values}
        return stated if typed or self.only_stated else stated | _ALWAYS_MISSING
