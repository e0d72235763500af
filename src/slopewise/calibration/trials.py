"""Other curves through the same standards, judged by how well those read back."""

from dataclasses import dataclass

import numpy as np

from slopewise.calibration.inverse import Curve
from slopewise.calibration.sheet import Sheet
from slopewise.checks.case import attempt
from slopewise.errors import FitError
from slopewise.formula.expressions import backticked
from slopewise.inference.covariance import Covariance
from slopewise.model.model import Model
from slopewise.model.spec import Spec, usable


@dataclass(frozen=True)
class Trial:
    model: Model
    failed: int
    worst: float

    def improves_on(self, other: "Trial", tolerance: float) -> bool:
        """Every standard passes, or fewer fail and none by much."""
        nearly = self.failed < other.failed and self.worst < min(other.worst, 2 * tolerance)
        return not self.failed or nearly


def usual_weights(feature: str) -> list[str | None]:
    return [None, f"1/{backticked(feature)}", f"1/{backticked(feature)}^2"]


def tried(sheet: Sheet, spec: Spec, tolerance: float, *, blanks: bool = True) -> Trial | None:
    """None for a curve that `calibrate` would refuse, or whose slope is unclear."""
    table = sheet.standards(blanks=blanks and not sheet.bars_blanks(spec))
    if (model := attempt(table, sheet.net(spec))) is None:
        return None
    try:
        curve = Curve(model)
    except FitError:
        return None
    if not curve.has_clear_slope(Covariance.classical(model)):
        return None
    values = usable(spec, sheet.rows.at(np.flatnonzero(~sheet.is_blank))).chunk.values
    misses = np.nan_to_num(np.abs(curve.back_calculated(values)[1]), nan=np.inf, posinf=np.inf)
    return Trial(model, int((misses > tolerance).sum()), float(misses.max()))
