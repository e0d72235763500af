"""What was chosen on the page, as the library's keywords, a command and a few lines of Python."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from slopewise.calibration.readings import by_sample
from slopewise.errors import DataError
from slopewise.formula.expressions import braced
from slopewise.pipeline.request import Request
from slopewise.shell import command
from slopewise.tables.sources.grid import is_value
from slopewise.words import quoted

# No option that names a file or an address is among these, so a page cannot reach one.
_TEXTS = (
    *("sheet", "decimal", "dates", "totals", "separator", "header_line", "stack", "label"),
    *("without", "weights", "sigma", "counts", "order", "cluster", "errors", "level", "means"),
)
_LINES = ("missing", "ask")
_OWN = ("formula", "by", "calibrate", "readings")
_BY_COLUMN = ("units", "at")


@dataclass(frozen=True)
class Choices:
    """Each is the text of a field, or such a text for each of some columns."""

    texts: Mapping[str, str]
    units: Mapping[str, str]
    at: Mapping[str, str]

    @classmethod
    def of(cls, given: Any) -> "Choices":
        texts = _filled(given, but=_BY_COLUMN)
        if unknown := texts.keys() - {*_TEXTS, *_LINES, *_OWN}:
            raise DataError(f"The page has no choice called {min(unknown)}.")
        return cls(texts, *(_filled(given.get(name, {})) for name in _BY_COLUMN))

    @property
    def formula(self) -> str | None:
        return self.texts.get("formula")

    @property
    def by(self) -> str | None:
        return None if self.calibrates else self.texts.get("by")

    @property
    def calibrates(self) -> bool:
        return "calibrate" in self.texts

    def lines(self, name: str) -> list[str]:
        return list(filter(None, map(str.strip, self.texts.get(name, "").splitlines())))

    @property
    def _readings(self) -> list[str]:
        """A row pasted from a sheet is a sample's name and then its readings."""
        typed = []
        for name, *values in (line.split("\t") for line in self.lines("readings")):
            if values and is_value(name):
                raise DataError(
                    f"In the readings, {quoted(name)} could be a sample's name or a replicate. "
                    f"Start the row with a name that has a letter, such as S{name}."
                )
            typed += [f"{name}={value}" for value in values if value.strip()] or [name]
        return typed

    @property
    def options(self) -> dict[str, Any]:
        found: dict[str, Any] = {name: self.texts[name] for name in _TEXTS if name in self.texts}
        found |= {name: self.lines(name) for name in _LINES if name in self.texts}
        if line := found.get("header_line"):
            if not (line.isdecimal() and len(line) < 10):
                raise DataError("The header's line is a whole number; 0 means that there is none.")
            found["header_line"] = int(line)
        return found | ({"units": dict(self.units)} if self.units else {})

    @property
    def call(self) -> tuple[str, dict[str, Any]]:
        """The library's function, and its keywords."""
        if self.calibrates:
            readings = {"readings": by_sample(self._readings)} if self._readings else {}
            return "calibrate", readings | self.options
        return "fit", ({"by": self.by} if self.by else {}) | self.options

    def commands(self, file: str, *, predicting: bool) -> str:
        words = ["slopewise", self.call[0], file, *map(braced, filter(None, [self.formula]))]
        words += Request.of(self.options, self.by).flags
        named = [(name, self.texts[name]) for name in ("weights", "without") if name in self.texts]
        named += [("ask", text) for text in self.lines("ask")]
        words += [word for name, text in named for word in (f"--{name}", braced(text))]
        words += [
            word for text in self._readings if self.calibrates for word in ("--reading", text)
        ]
        if not predicting:
            return command(words)
        values = (word for pair in self.at.items() for word in ("--at", "=".join(pair)))
        predict = ["slopewise", "predict", "model.json", *values]
        return f"{command([*words, '--save', 'model.json'])}\n{command(predict)}"

    def python(self, file: str, *, predicting: bool) -> str:
        function, keywords = self.call
        arguments = [repr(self.formula), repr(file), *(f"{k}={v!r}" for k, v in keywords.items())]
        lines = ["import slopewise", f"result = slopewise.{function}({', '.join(arguments)})"]
        shown = ["result", *[f"result.predict(at={dict(self.at)!r})"] * predicting]
        return "\n".join([*lines, *(f"print({each})" for each in shown)])


def _filled(given: Any, but: tuple[str, ...] = ()) -> dict[str, str]:
    if not isinstance(given, dict) or not all(type(given[k]) is str for k in given if k not in but):
        raise DataError("The page's choices are malformed. Reload it.")
    return {name: text.strip() for name, text in given.items() if name not in but and text.strip()}
