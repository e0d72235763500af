"""Matching the names that a user writes to a table's headers."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Sequence

from slopewise.caching import cached_property
from slopewise.errors import ColumnError
from slopewise.formula.expressions import backticked, braced
from slopewise.units.labels import split_header
from slopewise.words import listed, quoted, shortened, visible


def loosely(name: str) -> str:
    """A name without its letter case and stray spaces, and with underscores as spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def aliases(header: str) -> tuple[str, ...]:
    """What a header answers to, from the strictest match to the loosest."""
    stem = split_header(header)[0]
    return header, stem, loosely(header), loosely(stem), loosely(split_header(stem)[0])


class Headers:
    """Column names, made unique; a name that the source repeats cannot be used."""

    def __init__(self, written: Sequence[str]) -> None:
        self.written = tuple(written)
        counts = Counter(written)
        self.names = tuple(
            name if name and counts[name] == 1 else f"{name or 'column'} #{place + 1}"
            for place, name in enumerate(written)
        )
        self.place = {name: place for place, name in enumerate(self.names)}

    @cached_property
    def named(self) -> tuple[str, ...]:
        return tuple(name for name, given in zip(self.names, self.written, strict=True) if given)

    @cached_property
    def _index(self) -> list[dict[str, list[str]]]:
        index: list[dict[str, list[str]]] = [{}, {}, {}, {}, {}]
        for name, given in zip(self.names, self.written, strict=True):
            for level, alias in zip(index, aliases(given), strict=True):
                level.setdefault(alias, []).append(name)
        return index

    def _matches(self, name: str) -> list[str]:
        if name in self.place:
            return [name]
        keys = (name, name, *[loosely(name)] * 3)
        return next(
            (found[k] for found, k in zip(self._index, keys, strict=True) if k in found), []
        )

    def __contains__(self, name: str) -> bool:
        return bool(self._matches(name))

    def among(self, names: Sequence[str]) -> list[str]:
        """The headers that answer to any of these names."""
        return list(dict.fromkeys(header for name in names for header in self._matches(name)))

    def find(self, name: str) -> str:
        matches = self._matches(name)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise ColumnError(
                f"{len(matches)} columns answer to {quoted(name)}: columns "
                f"{listed(self.place[match] + 1 for match in matches)}. Rename one, or write "
                f"{listed((visible(braced(backticked(m))) for m in matches), last='or')}."
            )
        loose = self._index[3]
        near = difflib.get_close_matches(loosely(name)[:100], loose, n=1)
        hint = f" Did you mean {quoted(self.short(loose[near[0]][0]))}?" if near else ""
        known = listed((visible(shortened(header)) for header in self.named), most=20)
        raise ColumnError(f"No column is called {quoted(name)}.{hint} The columns are {known}.")

    def short(self, header: str) -> str:
        """The header without its unit, where that still names it alone."""
        stem = split_header(header)[0]
        return stem if self._matches(stem) == [header] else header
