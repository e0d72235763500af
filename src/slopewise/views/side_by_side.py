"""Several models in one table, as a paper prints them."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from html import escape

from slopewise import words
from slopewise.caching import cached_property
from slopewise.formula.expressions import columns_of
from slopewise.narrative.parts import Coefficient
from slopewise.pipeline.result import Result
from slopewise.tables.columns import Key
from slopewise.views.grid import Grid, latex, markdown, spreadsheet_text
from slopewise.views.grids import share_cell

Rows = list[list[str]]
_STARS = (0.05, 0.01, 0.001)
_NUMBER = re.compile(r"-?[0-9][0-9,.]*(e-?[0-9]+)?")
_RULE = "border-top: 1px solid"


@dataclass(frozen=True, repr=False, eq=False)
class SideBySide:
    models: Mapping[str, Result]
    """By the names that head their columns."""
    stars: bool = False

    def _row(self, label: str, cell: Callable[[Result], str]) -> Rows:
        """No row, if no model has anything to put in it."""
        cells = [cell(result) for result in self.models.values()]
        return [[label, *cells]] if any(cells) else []

    @cached_property
    def _sections(self) -> list[Rows]:
        results = self.models.values()
        absorbed = dict.fromkeys(name for r in results for name in _absorbed(r))
        effects = [
            [f"{name} effects", *("yes" if name in _absorbed(r) else "no" for r in results)]
            for name in absorbed
        ]
        measures = [
            *self._row("Errors", _kind_of_error),
            *self._row("Clusters", lambda r: f"{r.cluster.groups:,}" if r.cluster else ""),
            *self._row("Weights", lambda r: "" if r.setting.sigma else r.setting.weights or ""),
            *self._row("N", lambda r: f"{r.model.totals.observations:,.0f}"),
            *self._row("Rows dropped", _dropped),
            *self._row("R²", lambda r: share_cell(r.r_squared)),
            *self._row("Adjusted R²", _adjusted),
            *self._row("Within R²", lambda r: share_cell(r.within_r_squared) * bool(_absorbed(r))),
        ]
        return list(filter(None, [self._row("Target", _target), self._terms(), effects, measures]))

    def _terms(self) -> Rows:
        """A term in other units, or against another baseline, has a row of its own."""
        held = [dict(_labelled(result)) for result in self.models.values()]
        rows = []
        for label in sorted(dict.fromkeys(k for h in held for k in h), key="Intercept".__eq__):
            cells = [self._cells(found.get(label)) for found in held]
            rows += [[label, *(top for top, _ in cells)], ["", *(error for _, error in cells)]]
        return rows

    def _cells(self, found: Coefficient | None) -> tuple[str, str]:
        if found is None or found.estimate is None:
            return "redundant" if found else "", ""
        error, p_value = found.std_error, found.p_value
        stars = sum(p_value < cut for cut in _STARS) if self.stars and p_value is not None else 0
        estimate = words.measured(found.estimate, error, 1) + "*" * stars
        return estimate, f"({words.number(error, 3, zeros=True)})"

    @property
    def notes(self) -> list[str]:
        key = ", ".join(f"{'*' * n} p < {cut}" for n, cut in enumerate(_STARS, 1))
        notes = ["Standard errors are in brackets." + f" Stars: {key}." * self.stars]
        for name, result in self.models.items():
            if result.verdict.level in ("warning", "unknown"):
                notes.append(f"{name}: {result.caution or result.verdict.sentence}")
        return notes

    @property
    def grid(self) -> Grid:
        return Grid(["", *self.models], [row for section in self._sections for row in section])

    def to_markdown(self) -> str:
        return self.grid.to_markdown() + "".join(f"\n{markdown(note)}\n" for note in self.notes)

    def to_latex(self) -> str:
        """A `tabular` and its notes, which need no package."""
        lines = [rf"\begin{{tabular}}{{l{'c' * len(self.models)}}}", r"\hline"]
        head, *sections = self._sections
        for section in ([list(self.grid.head), *head], *sections):
            lines += [" & ".join(map(_latex_cell, row)) + r" \\" for row in section] + [r"\hline"]
        notes = (rf"\par{{\footnotesize {latex(note)}}}" for note in self.notes)
        return "\n".join([*lines, r"\end{tabular}", *notes]) + "\n"

    def to_html(self) -> str:
        """A `table` to paste into a page or a word processor."""
        lines = ['<table style="border-collapse: collapse">']
        lines.append(f"<thead>{_html_row(list(self.grid.head), 'th')}</thead>")
        for section in self._sections:
            lines += [f'<tbody style="{_RULE}">', *map(_html_row, section), "</tbody>"]
        notes = "<br>".join(map(_html, self.notes))
        cell = f'<td colspan="{len(self.models) + 1}" style="max-width: 30em">{notes}</td>'
        lines += [f'<tfoot style="{_RULE}"><tr>{cell}</tr></tfoot>', "</table>"]
        return "\n".join(lines) + "\n"

    def to_csv(self) -> str:
        """Errors are in square brackets, since a spreadsheet reads (0.5) as -0.5."""
        text = io.StringIO()
        notes = ([note, *[""] * len(self.models)] for note in self.notes)
        rows = (map(_csv_cell, row) for row in (self.grid.head, *self.grid.rows, *notes))
        csv.writer(text, lineterminator="\n").writerows(rows)
        return text.getvalue()


def _absorbed(result: Result) -> tuple[str, ...]:
    return result.model.design.formula.absorbed


def _dropped(result: Result) -> str:
    count = result.model.totals.dropped.count
    return f"{count:,}" if count else ""


def _adjusted(result: Result) -> str:
    return "" if result.adjusted_r_squared is None else share_cell(result.adjusted_r_squared)


def _kind_of_error(result: Result) -> str:
    return result.quoted.method + (f" by {result.cluster.column}" if result.cluster else "")


def _with_units(result: Result, name: str, keys: tuple[Key, ...]) -> str:
    columns = result.model.design.variables
    units = {key: unit for key in keys if (unit := columns[key].unit) and f"({unit})" not in name}
    # The unit is the column's, and not that of its log or its square.
    stated = (unit if key == name else f"{key} in {unit}" for key, unit in units.items())
    return f"{name} ({', '.join(stated)})" if units else name


def _target(result: Result) -> str:
    design = result.model.design
    return _with_units(result, design.target_name, columns_of(design.formula.target))


def _labelled(result: Result) -> Iterator[tuple[str, Coefficient]]:
    design = result.model.design
    used = {level for column in design.columns for level in column.levels if column.is_main_effect}
    for column, found in zip(design.columns[design.first :], result.coefficients, strict=True):
        # A spline's coefficients are in the target's unit, whatever its argument's is.
        measured = () if column.pieces else tuple(k for k in column.keys if k not in design.levels)
        label = _with_units(result, found.term, measured)
        if column.levels and column.is_main_effect:
            key = column.levels[0][0]
            others = [name for n, name in enumerate(design.levels[key]) if (key, n) not in used]
            label += f" vs {others[0]}" if len(others) == 1 else ""
        yield label, found


def _latex_cell(text: str) -> str:
    signed = text.startswith("-") and _NUMBER.fullmatch(text.rstrip("*"))
    return latex("−" + text[1:] if signed else text)


def _html(text: str) -> str:
    """In ASCII, since a fragment cannot declare its encoding."""
    return escape(words.visible(text)).encode("ascii", "xmlcharrefreplace").decode()


def _html_row(row: list[str], tag: str = "td") -> str:
    sides = ["left", *["center"] * (len(row) - 1)]
    cells = (
        f'<{tag} style="padding: 0 .6em; text-align: {side}">{_html(text)}</{tag}>'
        for side, text in zip(sides, row, strict=True)
    )
    return f"<tr>{''.join(cells)}</tr>"


def _csv_cell(text: str) -> str:
    if text[:1] + text[-1:] == "()" and _NUMBER.fullmatch(text[1:-1]):
        return f"[{text[1:-1].replace(',', '')}]"
    return (
        text.replace(",", "") if _NUMBER.fullmatch(text) else spreadsheet_text(words.visible(text))
    )
