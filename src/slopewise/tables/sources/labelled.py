"""Stata, SPSS and SAS files, with the labels of their columns and values."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from slopewise.errors import DataError
from slopewise.tables.cells import Cells, as_text
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.frames import FrameSource, cells_of
from slopewise.tables.sources.inputs import File
from slopewise.words import listed, quoted

Labels = Mapping[Any, str]
_CODES = "{}_code"


class LabelledSource(FrameSource):
    """A column whose every value has a label is a category; its numbers go by another name."""

    def __init__(
        self, program: str, reader: str, file: File, names: Sequence[str], options: ReadOptions
    ) -> None:
        frame, titles, labels = _read(program, reader, file)
        columns: dict[str, Any] = {series.name: series for series in frame}
        self._codes: set[str] = set()
        remarks = {}
        for name, own in labels.items():
            cells = cells_of(columns[name])
            if (category := _category(cells, own, options)) is None:
                remarks[name] = _partly_labelled(name, cells, own, options)
                continue
            columns[name], codes = category, _CODES.format(name)
            if isinstance(cells, np.ndarray) and codes not in columns:
                columns[codes] = cells
                self._codes.add(codes)
                remarks[name] = f"{name} is read by its labels; {codes} has its numbers."
        super().__init__(columns, options)
        asked = [*dict.fromkeys(self.headers.find(n) for n in names if n in self.headers)]
        meant = [f"{h} is {quoted(titles[h])}" for h in asked if titles.get(h) not in (None, "", h)]
        self.notes = [f"In the file, {listed(meant)}."] if meant else []
        self.notes += filter(None, map(remarks.get, asked))

    @property
    def usable(self) -> Sequence[str]:
        return [header for header in super().usable if header not in self._codes]


def _read(
    program: str, reader: str, file: File
) -> tuple[pl.DataFrame, Mapping[str, str], Mapping[str, Labels]]:
    """The values, each column's label, and its values' labels."""
    try:
        import pyreadstat
    except ImportError:
        raise DataError(
            f"{file.name} is a {program} file, and reading it needs pyreadstat. Install it with "
            "pip install pyreadstat, or export the table as CSV."
        ) from None
    try:
        frame, about = getattr(pyreadstat, reader)(file.path, output_format="polars")
        sets = dict(about.value_labels)
        for catalogue in _catalogues(file.name) if program == "SAS" else ():
            sets |= pyreadstat.read_sas7bcat(catalogue, output_format="dict")[1].value_labels
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        raise DataError(
            f"Cannot read {file.name} as a {program} file ({error}). Save it again, or as CSV."
        ) from error
    file.require_unchanged()
    labels = {name: sets[used] for name, used in about.variable_to_label.items() if used in sets}
    return frame, about.column_names_to_labels, labels


def _catalogues(path: str) -> Iterator[str]:
    """SAS keeps the labels of values in a file of their own."""
    stems = os.path.join(os.path.dirname(path), "formats"), os.path.splitext(path)[0]
    return filter(os.path.isfile, (f"{stem}.sas7bcat" for stem in stems))


def _present(cells: Cells, options: ReadOptions) -> list[Any]:
    if isinstance(cells, np.ndarray):
        return list(np.setdiff1d(cells[~np.isnan(cells)], options.missing_values).tolist())
    return sorted(set(cells.drop_nulls().cast(pl.String)) - options.missing_levels(typed=True))


def _category(cells: Cells, labels: Labels, options: ReadOptions) -> pl.Series | None:
    """In the order of the codes. Two codes with one label stay apart."""
    codes = _present(cells, options)
    if not codes or not all(labels.get(code, "").strip() for code in codes):
        return None
    texts, uses = as_text(cells_of(codes)), Counter(labels[code] for code in codes)
    levels = [
        labels[code] + f" ({text})" * (uses[labels[code]] > 1)
        for code, text in zip(codes, texts, strict=True)
    ]
    return as_text(cells).replace_strict(texts, levels, default=None).cast(pl.Enum(levels))


def _partly_labelled(name: str, cells: Cells, labels: Labels, options: ReadOptions) -> str:
    """Such labels mark the ends of a scale, or codes such as 99 for "refused"."""
    codes = [code for code in _present(cells, options) if code in labels]
    if not codes or not isinstance(cells, np.ndarray):
        return ""
    said = listed((f"{code:.15g} is {quoted(labels[code])}" for code in codes), most=6)
    return (
        f"{name} is read as numbers, though {said}. If one is no measurement, leave it out, as "
        f"with --missing={max(codes, key=abs):.15g}."
    )


stata = partial(LabelledSource, "Stata", "read_dta")
spss = partial(LabelledSource, "SPSS", "read_sav")
sas = partial(LabelledSource, "SAS", "read_sas7bdat")
sas_transport = partial(LabelledSource, "SAS", "read_xport")
