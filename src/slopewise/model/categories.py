"""The categories that options name."""

from collections.abc import Collection, Mapping

from slopewise import limits, words
from slopewise.errors import FormulaError, LimitError
from slopewise.tables.columns import Key, name_of
from slopewise.tables.names import aliases


def category_called(name: str, categories: Collection[Key]) -> Key | None:
    """By its term, such as `month(day)`, or by any spelling of its column."""
    name = name.replace("`", "").strip()
    found = [key for key in categories if name in (str(key), f"C({key})")]
    for place, spelling in enumerate(aliases(name)):
        found += [key for key in categories if aliases(name_of(key))[place] == spelling]
    return next(iter(found), None)


def require_category(flag: str, name: str, categories: Collection[Key]) -> Key:
    if (key := category_called(name, categories)) is not None:
        return key
    others = f"Choose {words.listed(categories, 12, 'or')}." if categories else "It has none."
    raise FormulaError(
        f"{flag} takes a category among the formula's terms, and {words.quoted(name)} is not one. "
        f"{others} In a formula, C(x) makes a category of numbers."
    )


def category_for_means(name: str, levels: Mapping[Key, tuple[str, ...]]) -> Key:
    key = require_category("--means", name, levels)
    if len(levels[key]) > limits.MEANS_LEVELS:
        raise LimitError(
            f"{key} has {len(levels[key]):,} levels, and --means compares at most "
            f"{limits.MEANS_LEVELS:,}. Merge some levels, or fit fewer of them."
        )
    return key
