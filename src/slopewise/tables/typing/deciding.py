"""From a column's survey to its type and notation, or to a message where it is ambiguous."""

from dataclasses import replace

from slopewise.errors import DataError, LimitError
from slopewise.formula.expressions import as_category
from slopewise.tables.columns import Column
from slopewise.tables.names import loosely
from slopewise.tables.typing import numerals
from slopewise.tables.typing.evidence import Evidence
from slopewise.tables.typing.identifiers import refuse_inexact
from slopewise.tables.typing.levels import by_value, fitted_levels, level_of, value_of
from slopewise.tables.typing.notation import Notation
from slopewise.tables.typing.times import TimeDecision
from slopewise.words import listed, quoted

_MARKS = {".": "point", ",": "comma"}
_OTHER = {".": ",", ",": "."}
_MOST_CODED_LEVELS, _ROWS_A_LEVEL = 20, 4
_NEARLY_ALL = 0.75


class Decision(Evidence):
    def notation(self) -> Notation:
        like = self.want.like
        if self.want.as_category or (like and like.kind == "category"):
            return self._category()
        if self.survey.declared is not None and not like:
            return self._category()
        times = TimeDecision(self.name, self.want, self.survey, self.dialect, self.notes)
        if notation := times.notation():
            return notation
        return self._number() if like or self._is_numeric() else self._category()

    def _is_numeric(self) -> bool:
        counts, distinct = self.survey.counts, self.survey.distinct
        others = counts["text"] + counts["date"] + counts["clock"]
        if not counts["number"]:
            # With no number beside them, stars or dashes of several kinds are levels.
            signs = self.survey.missing.keys() - self.dialect.options.missing_levels(typed=False)
            return not others and len(signs) < 2
        if not others:
            if self.want.unused and _names_things(distinct, counts["number"]):
                return False
            codes = len(distinct) <= min(_MOST_CODED_LEVELS, counts["number"] / 2)
            written_as_text = self.dialect.typed and not counts["float"]
            return not (written_as_text and codes and all(map(str.isdecimal, distinct)))
        numbers = [text for text in distinct if numerals.values_by_mark(text)]
        words = len(distinct) - len(numbers) - len(self.survey.missing)
        varied = len(numbers) >= max(2, words)
        return counts["number"] >= others or bool(counts["bound"]) or varied

    def _number(self) -> Notation:
        self._refuse_other_kinds("numbers", "text", "date", "clock")
        symbols, counts = self.survey.kept["symbol"], self.survey.counts
        if len(symbols) > 1:
            raise DataError(
                f"{self.name} mixes {listed(sorted(symbols))}. Put it in one unit first, or "
                f"write {as_category(self.name)} if these are categories."
            )
        if "no power" in self.survey.examples:
            raise DataError(
                f"In {self.name}, {self._place('lone power')} could be a power of ten or have a "
                "footnote. Write it as a plain number."
            )
        unit, like = next(iter(symbols), None), self.want.like
        implied = unit == (self.want.unit or (like and like.unit))
        lacking = counts["number"] - counts["symbol"] - counts["bare zero"]
        if unit and lacking and not (implied or numerals.is_currency(unit)):
            sign, doubt = quoted(unit), "which may be on another scale"
            if unit == "%":
                sign, doubt = "a percent sign", "which could be shares or percentages"
            raise DataError(
                f"{self.name} has {sign} in some cells ({self._place('symbol')}) and not in "
                f"others, {doubt}. Write them all one way."
            )
        if unit and not (implied or self.want.unit):
            self.notes.append(f"The {unit} in the cells of {self.name} is taken as its unit.")
        elif self.dialect.typed and counts["number"] > counts["float"] and not (like or unit):
            self.notes.append(f"The text in {self.name} is read as numbers.")
        mark = self._decimal_mark()
        column = Column("number", unit, decimal=mark)
        return Notation(column, mark or ".", tuple(self.survey.missing))

    def _decimal_mark(self) -> str | None:
        """The first that the evidence gives, from the strongest to the weakest."""
        examples, dialect = self.survey.examples, self.dialect
        fitted = self.want.like.decimal if self.want.like else None
        mark = (
            self._mark_shown(fitted)
            or dialect.options.decimal
            or (fitted if self.want.stated else None)
            or self._mark_of_file()
            or (fitted if dialect.usual_decimal in (None, fitted) else None)
        )
        if not mark:
            self._ask_about(",")
            if fitted or dialect.semicolons or self.survey.counts["grouped"]:
                self._ask_about(".")
            return "." if "either ." in examples else None
        if f"either {_OTHER[mark]}" in examples:
            group = _MARKS[_OTHER[mark]]
            self.notes.append(f"In {self.name}, a {group} is read as a thousands mark.")
        elif dialect.decimal != "," and "only ," in examples:
            self.notes.append(f"In {self.name}, a comma is read as the decimal mark.")
        return mark

    def _mark_of_file(self) -> str | None:
        """Other columns cannot vouch for one whose own cells speak against them."""
        if self.dialect.decimal == "." and self.survey.counts["grouped"]:
            raise DataError(
                f"In {self.name}, {self._place('either .')} could have a thousands mark, since the "
                "cells with no point have no decimals. If so, write the column without those "
                'marks. If they are decimal points, add --decimal ".".'
            )
        return self.dialect.decimal

    def _mark_shown(self, fitted: str | None) -> str | None:
        """The mark of the cells that can be read in only one way."""
        examples, dialect = self.survey.examples, self.dialect
        shown = {mark: f"only {mark}" for mark in _MARKS if f"only {mark}" in examples}
        # Parts of a long file that were taken for plain numbers cannot settle a doubt in another.
        grouped = self.survey.counts["grouped"]
        if "fraction" in examples and (dialect.decimal == "," or "," in shown or not grouped):
            shown.setdefault(dialect.decimal or ".", "fraction")
        if len(shown) == 2:
            raise DataError(
                f"{self.name} has both a decimal point ({self._place(shown['.'])}) and a decimal "
                f"comma ({self._place(shown[','])}). Write them all one way."
            )
        mark, stated = next(iter(shown), None), dialect.options.decimal
        if mark and stated and mark != stated:
            raise DataError(
                f"{self.name} has {self._place(shown[mark])}, which is not a number with a "
                f"decimal {_MARKS[stated]}. Check --decimal."
            )
        if mark and dialect.sheet and not dialect.decimal and not mark == fitted == ".":
            self._ask_about(_OTHER[mark])
        return mark

    def _ask_about(self, mark: str) -> None:
        if f"either {mark}" in self.survey.examples:
            raise DataError(
                f"In {self.name}, {self._place(f'either {mark}')} could have a decimal "
                f"{_MARKS[mark]} or a thousands mark. Say which mark is the decimal "
                'one: --decimal "." or --decimal ",".'
            )

    def _category(self) -> Notation:
        options, survey, like = self.dialect.options, self.survey, self.want.like
        most = self.want.most_levels
        known = like.levels if like else ()
        missing = (survey.distinct - set(known)) & options.missing_levels(typed=self.dialect.typed)
        names = {name.strip() for name in survey.distinct} - missing
        if len(names) > most:
            raise LimitError(
                f"{self.name} has more than {most:,} different values, which is the limit for "
                "a category. If it names the rows, use it with --label instead."
            )
        mark, spelt = self.dialect.decimal, survey.counts["float"] < survey.counts["number"]
        if survey.counts["float"] and not spelt:
            refuse_inexact(max((abs(value_of(n, ".") or 0) for n in names), default=0), self.name)
        numbered = by_value(names, mark) if survey.declared is None else None
        declared = [name.strip() for name in survey.declared or () if name.strip() in names]
        order = numbered or declared or sorted(names)
        if like:
            level = fitted_levels(order, like, mark)
        else:
            level = {name: level_of(name) if numbered else name for name in order}
        levels = list(dict.fromkeys(level.values()))
        if self.dialect.typed and numbered and not (self.want.as_category or like):
            self.notes.append(f"{self.name} holds digits as text, and is read as categories.")
        if survey.declared is None and not (self.want.as_category or like):
            self._refuse_unread_numbers(levels)
            self._refuse_near_twins(levels)
        column = like or Column("category", decimal=(mark or ".") if spelt else None)
        return Notation(replace(column, levels=tuple(levels)), "", tuple(missing), level)

    def _refuse_unread_numbers(self, levels: list[str]) -> None:
        """A level for nearly every row, such as 4M or FY2001, would fit anything."""
        rows = sum(self.survey.counts[kind] for kind in ("text", "number", "date", "clock"))
        with_digits = sum(any(map(str.isdecimal, level)) for level in levels)
        each_its_own = with_digits >= max(_ROWS_A_LEVEL, _NEARLY_ALL * rows)
        if each_its_own and "text" in self.survey.examples and not self.want.unused:
            raise DataError(
                f"{self.name} has {self._place('text')}, which is not a number, and nearly every "
                "row would be a category of its own. Write each as a plain number, or write "
                f"{as_category(self.name)} if these are categories. If it names the rows, use it "
                "with --label instead."
            )

    def _refuse_near_twins(self, levels: list[str]) -> None:
        """ "Bern" and "bern" are probably one level, though "Aa" and "aa" are not."""
        seen: dict[str, str] = {}
        for level in levels:
            key = loosely(level).rstrip(".")
            if len(key) > 2 and seen.setdefault(key, level) != level:
                twins = f"{self.name} has both {quoted(seen[key])} and {quoted(level)}"
                if not self.dialect.typed:
                    raise DataError(
                        f"{twins}. Spell them alike, or write {as_category(self.name)} to keep "
                        "them apart."
                    )
                self.notes.append(f"{twins}, which count as different levels.")


def _names_things(texts: set[str], cells: int) -> bool:
    """Cells that differ where their numbers do not: 007 and 7, or often repeated 1.1 and 1.10."""
    repeated = _ROWS_A_LEVEL * len(texts) <= cells
    names = {level_of(text) for text in texts if repeated or text.isdecimal()}
    values = [value for name in names if (value := value_of(name, None))]
    return len(set(values)) < len(values)
