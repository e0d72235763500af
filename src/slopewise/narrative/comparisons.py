"""A difference in the fitted target between two kinds of row, as a clause with its interval."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from slopewise import words
from slopewise.model.design import Design
from slopewise.narrative.quantities import LARGEST_LOG, logged_target, target_unit
from slopewise.units.labels import with_unit

# Outside these ratios, for the estimate and for its interval, a percentage is hard to take in.
_AS_PERCENT, _ENDS_AS_PERCENT = (0.1, 1.99), (0.01, 10.0)


def with_interval(value: float, margin: float, percent: str, suffix: str = "") -> str:
    """A coefficient as the table has it."""
    ends = f" ({percent} interval {words.span(value - margin, value + margin)})"
    return words.measured(value, margin) + suffix + (ends if margin > 0 else "")


@dataclass(frozen=True)
class Difference:
    """On the target's fitted scale; for a logged target it reads as a percentage or a factor."""

    design: Design
    value: float
    margin: float
    percent: str = ""
    """The level of its interval."""
    as_fitted: bool = False
    """Stay on the log scale, as a slope per unit of something abstract must."""

    @property
    def _logs(self) -> list[float]:
        """The natural logs of the ratio and of its interval's ends."""
        log, margin = logged_target(self.design), self.margin if self.margin > 0 else 0.0
        return [(self.value + side * margin) * log[1] for side in (0, -1, 1)] if log else []

    @property
    def form(self) -> Literal["fitted", "percent", "factor"]:
        if self.as_fitted or not self._logs or not max(map(abs, self._logs)) < LARGEST_LOG:
            return "fitted"
        ratio, low, high = map(math.exp, self._logs)
        modest = _AS_PERCENT[0] < ratio < _AS_PERCENT[1]
        narrow = _ENDS_AS_PERCENT[0] < low and high < _ENDS_AS_PERCENT[1]
        return "percent" if modest and narrow else "factor"

    @property
    def subject(self) -> str:
        log = logged_target(self.design)
        return log[0] if log and self.form != "fitted" else self.design.target_name

    @property
    def is_clear(self) -> bool:
        return self.value != 0 and not abs(self.value) <= self.margin

    @property
    def direction(self) -> str:
        return "higher" if self.value > 0 else "lower"

    def _parts(self, sign: int = 1) -> tuple[str, str]:
        """The amount, and its interval in brackets if it has one."""
        if self.form == "fitted":
            value = sign * self.value
            amount = words.measured(value, self.margin)
            amount = with_unit(amount, target_unit(self.design), difference=True)
            ends = words.span(value - self.margin, value + self.margin)
        elif self.form == "percent":
            value, *bounds = (sign * 100 * math.expm1(log) for log in self._logs)
            low, high = sorted(bounds)
            amount, *texts = (f"{words.measured(v, (high - low) / 2)}%" for v in (value, low, high))
            ends = " to ".join(texts)
        else:
            value, low, high = map(math.exp, self._logs)
            amount, ends = words.measured(value, (high - low) / 2), words.span(low, high)
        return amount, f" ({self.percent} interval {ends})" if self.margin > 0 else ""

    def figure(self, suffix: str = "", *, signed: bool = True) -> str:
        """ "9.0 points per hour (95% interval 5.3 to 12.7)"."""
        amount, interval = self._parts(1 if signed or self.value > 0 else -1)
        return "a factor of " * (self.form == "factor") + amount + suffix + interval

    def clause(self, per: str = "") -> str:
        """ "score is higher on average, by ...". `per` makes it a slope."""
        if self.value == 0 and not self.margin > 0:
            return f"{self.subject} is no different"
        if not self.is_clear:
            return (
                f"{self.subject} is not clearly higher or lower: the "
                f"{'slope' if per else 'difference'} is {self.figure(per)}"
            )
        if self.form == "factor":
            amount, interval = self._parts()
            return f"{self.subject} is typically {amount} times as high{per}{interval}"
        figure = self.figure(per, signed=False)
        if self.form == "percent":
            return f"{self.subject} is typically {self.direction} by {figure}"
        return f"{self.subject} is {self.direction} on average, by {figure}"


def on_one_scale(differences: list[Difference]) -> list[Difference]:
    """Differences that share a sentence share its subject."""
    fitted = any(each.form == "fitted" for each in differences)
    return [replace(each, as_fitted=fitted) for each in differences]
