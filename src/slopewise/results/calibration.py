"""What `Fit.calibrate` returns."""

from dataclasses import replace
from typing import Any

import polars as pl

from slopewise.calibration.calibrating import Calibrated
from slopewise.calibration.inverse import Curve
from slopewise.calibration.sheet import Sheet
from slopewise.calibration.standards import TOLERANCE
from slopewise.calibration.unknowns import samples
from slopewise.figures.calibration_panels import calibration_panels
from slopewise.files import PathLike, write_text
from slopewise.pipeline.result import Result
from slopewise.results.shown import Shown
from slopewise.views import documents, frames, terminal_jobs
from slopewise.views.figure import Figure
from slopewise.views.page import Page


class Calibration(Calibrated, Shown):
    """The unknowns, the back-calculated standards and the limits of one calibration curve."""

    @classmethod
    def of(
        cls, fit: Result, sheet: Sheet | None, tolerance: float | None, *asked: Any
    ) -> "Calibration":
        """`asked` is what `samples` takes after the fit and its sheet."""
        Curve(fit.model)  # A curve that cannot be run backwards is refused before any reading.
        if tolerance is None:
            tolerance = fit.setting.recovery.tolerance if fit.setting.recovery else TOLERANCE
        return cls(fit, tolerance, sheet, samples(fit, sheet, *asked))

    def to_dict(self) -> dict[str, Any]:
        return documents.calibration_document(self)

    def show_on(self, page: Page) -> None:
        terminal_jobs.show_calibration(page, self)

    def save(self, path: PathLike) -> None:
        """The curve and how its standards read back, for `slopewise.load(path).calibrate(...)`."""
        from slopewise.storage.saving import save

        setting = replace(self.fit.setting, recovery=self.recovery)
        save(replace(self.fit, setting=setting, inputs=self.inputs), path)

    def to_frame(self) -> pl.DataFrame:
        """One row for each unknown."""
        return frames.unknown_frame(self)

    def write_rows(self, path: PathLike) -> None:
        frames.write_frames(iter([self.to_frame()]), path, self.inputs)

    def plot(self) -> Figure:
        """The curve with the unknowns and the limits on it, and how the standards read back."""
        return Figure(calibration_panels(self), self.inputs)

    def report(self, path: PathLike, *, flip_sign: bool = False) -> None:
        from slopewise.views.pages import calibration_page

        write_text(path, calibration_page(self, flip_sign=flip_sign), self.inputs)
