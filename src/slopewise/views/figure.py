"""A figure that shows itself in a notebook and saves as PNG, SVG or PDF."""

import hashlib
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from slopewise.errors import OutputError
from slopewise.figures.adjusting import Adjustment, with_sign_flipped
from slopewise.figures.panel import Panel
from slopewise.files import PathLike, replacing
from slopewise.views.style import PAGE_COLOURS
from slopewise.views.vega import PANEL, Size, figure_spec
from slopewise.words import counted

# So narrow that its type is still 11 pixels high on a phone.
_PAGE_PANEL: Size = 280, 210
_PIXELS = {"px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4}
_SMALLEST, _LARGEST, _SMALLEST_FRAME, _PRINT_DPI = 200, 4000, 80, 300
_EXTENT = re.compile(r'width="([\d.]+)" height="([\d.]+)"')


@dataclass(frozen=True, repr=False)
class Figure:
    panels: Sequence[Panel]
    inputs: tuple[str, ...] = ()
    title: str = ""
    """Over several panels."""
    size: Size | None = None
    """Of the whole, in pixels of 1/96 inch."""

    def __post_init__(self) -> None:
        if not self.panels:
            raise OutputError("This fit has no such figure: it needs two or more plain features.")

    def styled(
        self,
        *,
        title: str | None = None,
        x_label: str | None = None,
        y_label: str | None = None,
        size: str | Size | None = None,
        x_range: Sequence[Any] | None = None,
        y_range: Sequence[Any] | None = None,
        log_x: bool | None = None,
        log_y: bool | None = None,
        flip_sign: bool = False,
    ) -> "Figure":
        """The same figure, set for a paper. `size` is as "85x60mm"; an empty title leaves none."""
        panels = [with_sign_flipped(panel) if flip_sign else panel for panel in self.panels]
        panels = Adjustment("across", x_label, x_range, log_x).of(panels)
        panels = Adjustment("up", y_label, y_range, log_y).of(panels)
        figure = replace(self, panels=panels, size=_in_pixels(size) if size else self.size)
        if title is None:
            return figure
        if title and len(panels) > 1:
            return replace(figure, title=title, panels=[replace(p, caption="") for p in panels])
        return replace(figure, panels=[replace(p, title=title, caption="") for p in panels])

    def to_dict(self) -> dict[str, Any]:
        """The Vega-Lite specification, which `altair.Chart.from_dict` also takes."""
        frame = PANEL
        columns, rows = min(2, len(self.panels)), math.ceil(len(self.panels) / 2)
        # Titles and axes take room that is known only once they are drawn, and may then rewrap.
        for _ in range(3 if self.size else 0):
            assert self.size
            width, height = _extent(_drawn(figure_spec(self.panels, frame, self.title)))
            frame = (
                frame[0] + (self.size[0] - width) / columns,
                frame[1] + (self.size[1] - height) / rows,
            )
            if min(frame) < _SMALLEST_FRAME:
                raise OutputError(
                    f"That size is too small for {counted(len(self.panels), 'panel')} and the "
                    'words. Make it larger, or ask for less: --figure data, or --title "".'
                )
        return figure_spec(self.panels, frame, self.title)

    def to_svg(self) -> str:
        return self._svg(1)

    def _svg(self, scale: float) -> str:
        svg = _drawn(self.to_dict())
        width, height = (scale * side for side in self.size or _extent(svg))
        # The last pixel or two is made up by stretching, which leaves no empty strip.
        extent = f'width="{width:g}" height="{height:g}" preserveAspectRatio="none"'
        return _EXTENT.sub(extent if self.size else r"\g<0>", svg, count=1)

    def in_page(self) -> str:
        """SVG that follows a page's colours. Vega escapes the text that it draws."""
        svg = _drawn(figure_spec(self.panels, _PAGE_PANEL, self.title))
        own = hashlib.sha256(svg.encode()).hexdigest()[:8]

        def attribute(found: re.Match[str]) -> str:
            name, value = found.groups()
            if name in ("d", "transform"):
                value = re.sub(r"(\.\d\d)\d+", r"\1", value)
            elif name in ("id", "clip-path"):
                value = value.replace("clip", f"clip-{own}-")
            elif name in ("fill", "stroke") and value in PAGE_COLOURS:
                value = f"var({PAGE_COLOURS[value]}, {value})"
            return f' {name}="{value}"'

        svg = svg.replace(' role="graphics-symbol" aria-roledescription="point"', "")
        return re.sub("<[^>]*>", lambda tag: re.sub(r' ([\w-]+)="([^"]*)"', attribute, tag[0]), svg)

    def save(self, path: PathLike) -> None:
        import vl_convert

        # The converters take a pixel for 1/72 inch.
        scale, dpi = (72 / 96, _PRINT_DPI) if self.size else (1, 144)
        draw = {
            ".svg": lambda: self.to_svg().encode(),
            ".png": lambda: vl_convert.svg_to_png(self._svg(scale), ppi=dpi),
            ".pdf": lambda: vl_convert.svg_to_pdf(self._svg(scale)),
        }.get(os.path.splitext(path)[1].lower())
        if draw is None:
            raise OutputError(f"Cannot tell the format of {path}. End it in .png, .svg or .pdf.")
        with replacing(path, self.inputs) as stream:
            stream.write(draw())

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return f"<Figure: {'; '.join(panel.title for panel in self.panels)}>"


def _drawn(spec: dict[str, Any]) -> str:
    import vl_convert

    try:
        svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    except ValueError as error:
        raise OutputError(f"The figure could not be drawn: {error}") from error
    # Vega only logs some failures, and hands back an empty picture.
    if "role-mark" not in svg:
        raise OutputError("The figure could not be drawn: the renderer left it empty.")
    return svg


def _extent(svg: str) -> Size:
    found = _EXTENT.search(svg)
    assert found
    return float(found[1]), float(found[2])


def _in_pixels(size: str | Size) -> Size:
    text = size if isinstance(size, str) else "x".join(map(str, size))
    number = r"(\d+(?:\.\d+)?) ?"
    if not (found := re.fullmatch(rf"{number}[x×] ?{number}(px|in|cm|mm)?", text.strip().lower())):
        raise OutputError("Give a size as width x height, such as 85x60mm, 7x3in or 600x400.")
    width, height = (float(side) * _PIXELS[found[3] or "px"] for side in found.groups()[:2])
    if not _SMALLEST <= width <= _LARGEST or not _SMALLEST / 2 <= height <= _LARGEST:
        raise OutputError(
            f"A figure is {_SMALLEST} to {_LARGEST:,} pixels wide (53 mm to 1 m), and at least "
            f"{_SMALLEST // 2} high. {text} is {width:.0f} by {height:.0f}; is its unit missing?"
        )
    return width, height
