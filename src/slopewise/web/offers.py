"""Buttons. Each is a change to the choices, which the page makes and sends back."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from slopewise import words
from slopewise.results.calibration import Calibration
from slopewise.results.fit import Fit
from slopewise.web.choices import Choices

_MOST_LISTED = 40
_WORD = r""""[^"]*"|'[^']*'|[\w./:=+-]*\w"""
# For each option that a message may name: the values that it takes, and what each means.
_ANSWERS: dict[str, tuple[str, dict[str, str]]] = {
    "dates": ("day-first|month-first", {"day-first": "Day first", "month-first": "Month first"}),
    "totals": ("skip|keep", {"skip": "Leave it out", "keep": "Fit it as data"}),
    "decimal": ('"[.,]"', {".": "Decimal point (1.5)", ",": "Decimal comma (1,5)"}),
    "header-line": (r"\d+", {"0": "There is no header", "": "The header is line {}"}),
    "missing": (_WORD, {"": "{} means no value"}),
    "sheet": (r'"[^"]*"', {"": "Read the sheet {}"}),
    "unit": (r'"[^"]*=[^"]*"|[\w./:+-]+=[\w:/-]+', {"": "Read it as {}"}),
    "without": (r'"[\d,-]+"|\d+', {"": "Leave out row {}"}),
}


@dataclass(frozen=True)
class Offer:
    label: str
    change: dict[str, Any]


def answers_to(message: str, choices: Choices) -> Iterator[Offer]:
    """One for each option, with its value, that the message names."""
    for option, (values, labels) in _ANSWERS.items():
        for written in dict.fromkeys(re.findall(rf"--{option}[ =]({values})", message)):
            value = "".join(shlex.split(written))
            label = labels.get(value) or labels[""].format(value)
            if value not in re.split("[\n,]", choices.texts.get(option, "")):
                yield Offer(label, _setting(option, value, choices))


def _setting(option: str, value: str, choices: Choices) -> dict[str, Any]:
    if option == "unit":
        name, _, unit = value.partition("=")
        return {"units": {**choices.units, name: unit}}
    earlier = choices.lines(option) if option in ("missing", "without") else []
    joiner = "\n" if option == "missing" else ","
    return {option.replace("-", "_"): joiner.join([*earlier, value])}


def refit_of(result: object) -> Offer | None:
    if not isinstance(result, Fit | Calibration) or not (remedy := result.remedy):
        return None
    change = {"formula": remedy.formula, "without": words.row_ranges(remedy.without_rows)}
    if isinstance(result, Fit) and result.setting.asks:
        change["ask"] = "\n".join(result.refit().setting.asks)
    fit = result.fit if isinstance(result, Calibration) else result
    return Offer("Refit", change | {"weights": "" if fit.setting.sigma else remedy.weights or ""})


def rows_to_put_back(choices: Choices) -> Iterator[Offer]:
    entries = [entry.strip() for entry in choices.texts.get("without", "").split(",")]
    for entry in filter(None, entries[:_MOST_LISTED]):
        rest = ",".join(other for other in entries if other != entry)
        yield Offer(f"Put back {'row ' * entry.isdecimal()}{entry}", {"without": rest})
    if len(entries) > 1:
        yield Offer("Put them all back", {"without": ""})
