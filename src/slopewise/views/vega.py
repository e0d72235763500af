"""A panel as a Vega-Lite specification: the one definition behind every picture."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from slopewise import words
from slopewise.arrays import Array, scrambled
from slopewise.figures.panel import Line, Panel, Points, padded_range
from slopewise.views import style
from slopewise.views.annotations import Annotations
from slopewise.views.axes import Axis
from slopewise.views.style import BLUE, GREEN, GREY, INK, STROKES, VERMILION, Spec, wrapped

Size = tuple[float, float]
PANEL: Size = 380, 250
MOST_POINTS, _MOST_FLAGGED, _MOST_KEYS = 400, 80, 8
_DENSITY_BINS, _AXIS_PIXELS = (38, 25), 40


def figure_spec(panels: Sequence[Panel], size: Size = PANEL, title: str = "") -> Spec:
    """`size` is that of each panel's frame."""
    specs = [_Drawing(panel, size).spec() for panel in panels]
    apart = {"scale": {"color": "independent"}}
    body = specs[0] if len(specs) == 1 else {"concat": specs, "columns": 2, "resolve": apart}
    if title:
        body["title"] = {"text": wrapped(title, 2 * size[0], 16), "fontSize": 16, "offset": 16}
    schema = "https://vega.github.io/schema/vega-lite/v6.json"
    return {"$schema": schema, "config": style.CONFIG, "padding": 6, **body}


def _data(**columns: Any) -> Spec:
    lists = [held.tolist() if isinstance(held, np.ndarray) else held for held in columns.values()]
    return {"values": [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]}


def _bar_ends(panel: Panel) -> Array:
    bars = 0 if panel.error_bars is None else np.nan_to_num(panel.error_bars)
    return np.asarray(panel.y + np.array([[-1], [1]]) * bars)


def _axes(panel: Panel, size: Size) -> tuple[Axis, Axis]:
    xs = [panel.x, *(line.x for line in panel.lines)]
    xs += [np.array([mark.x, *(mark.x_interval or ())]) for mark in panel.marks]
    low, high = panel.across.limits or (-np.inf, np.inf)
    in_view = (low <= panel.x) & (panel.x <= high)
    ys = [*_bar_ends(panel)[:, in_view | ~in_view.any()]]
    ys += [np.array([mark.y, *(mark.y_interval or ())]) for mark in panel.marks]
    near = padded_range(np.concatenate(ys), 0.35, log=panel.up.log) if len(panel.y) else None
    # Lines may stretch the view a little, but never squash the data.
    ys += [n.y.clip(*near) if near and n.role != "guide" else n.y for n in panel.lines]
    room = 0.04 * (not panel.seen or bool(panel.marks))
    across = panel.across.limits or padded_range(np.concatenate(xs), room, log=panel.across.log)
    up = panel.up.limits or padded_range(np.concatenate(ys), 0.06, log=panel.up.log)
    return Axis("x", panel.across, across, size[0]), Axis("y", panel.up, up, size[1])


class _Drawing:
    def __init__(self, panel: Panel, size: Size) -> None:
        self._panel, self._size = panel, size
        self._x, self._y = _axes(panel, size)
        self._channels = {"x": self._x.channel(), "y": self._y.channel()}
        groups = [
            *(line.name for line in panel.lines if line.role == "group"),
            *(panel.groups or ()),
        ]
        self._groups = dict(zip(dict.fromkeys(filter(None, groups)), cycle(style.GROUP_COLOURS)))
        named = (line for line in panel.lines if line.name and line.role not in ("group", "guide"))
        self._key = self._groups | {line.name: STROKES[line.role]["color"] for line in named}
        self._shown: Array = self._x.shows(panel.x) & self._y.shows(panel.y)
        self._is_dense = len(panel.x) > MOST_POINTS and not self._groups
        self._captions, self._footnotes = [panel.caption], list[str]()

    def spec(self) -> Spec:
        panel, (width, height) = self._panel, self._size
        layers = list(self._areas() if panel.areas else self._layers())
        heading = wrapped(panel.title, width + _AXIS_PIXELS, style.TITLE_FONT)
        paragraphs = " ".join(self._captions), *self._footnotes
        caption = [
            line for text in paragraphs for line in wrapped(text, 1.1 * (width + _AXIS_PIXELS))
        ]
        spec: Spec = {"width": width, "height": height, "layer": layers}
        if heading:
            spec["title"] = {"text": heading} | ({"subtitle": caption} if caption else {})
        elif caption:
            plain = {"fontWeight": "normal", "fontSize": style.FONT, "color": style.QUIET}
            spec["title"] = {"text": caption, **plain}
        return spec

    def _layer(self, mark: Spec, data: Spec, **encoding: Any) -> Spec:
        """Only points and words may reach past the frame."""
        mark = {"aria": False, "clip": mark["type"] not in ("point", "text"), **mark}
        return {"mark": mark, "data": data, "encoding": self._channels | encoding}

    def _span(self, mark: Spec, data: Spec, **encoding: Any) -> Spec:
        return self._layer(mark, data, x2={"field": "x2"}, y2={"field": "y2"}, **encoding)

    def _layers(self) -> Iterator[Spec]:
        panel = self._panel
        if panel.seen:
            (low, high), seen = self._y.domain, np.clip(panel.seen, *self._x.domain)
            beyond = _data(x=self._x.domain, x2=seen, y=[low] * 2, y2=[high] * 2)
            yield self._span({"type": "rect", "color": GREY, "opacity": 0.16}, beyond)
        yield from self._bands()
        if panel.points:
            yield from self._density(panel.points) if self._is_dense else self._dots(panel.points)
        yield from map(self._line, panel.lines)
        flagged = self._flagged(panel.points) if panel.points else np.empty(0, np.intp)
        if panel.points and len(flagged):
            diamond = {"color": VERMILION, "shape": "diamond", "size": 110, "opacity": 1}
            yield self._rows(panel.points, flagged, diamond)
        yield from self._marks()
        yield from self._words(flagged)
        if outside := int((np.isfinite(panel.x + panel.y) & ~self._shown).sum()):
            self._captions.append(f"Out of range: {words.counted(outside, 'point')}.")

    def _bands(self) -> Iterator[Spec]:
        bands = self._panel.bands
        colours = self._groups.values() if len(self._groups) == len(bands) else [BLUE]
        for (x, *ends), colour in zip(bands, cycle(colours)):
            known = np.isfinite(self._x.place(x) + ends[0])
            low, high = (end[known].clip(*self._y.domain) for end in ends)
            mark = {"type": "area", "color": colour, "opacity": 0.17}
            yield self._layer(mark, _data(x=x[known], y=low, y2=high), y2={"field": "y2"})

    def _keyed(self, names: Sequence[str]) -> tuple[list[str], Spec]:
        """The names as the legend has them, and the colours that go with them."""
        width = self._size[0] - 20
        shown = {name: "\n".join(wrapped(name, width)) for name in self._key}
        longest = max(map(len, shown.values())) * style.LETTER * style.FONT + 25
        legend = {
            "columns": max(1, int((width + 25) // longest)),
            "labelExpr": r"split(datum.label,'\n')",
        }
        legend |= {} if self._groups else {"symbolType": "stroke"}
        colour = {
            "field": "key",
            "type": "nominal",
            "scale": {"domain": list(shown.values()), "range": list(self._key.values())},
            "legend": legend if len(shown) <= _MOST_KEYS else None,
        }
        return [shown[name] for name in names], {"color": colour}

    def _line(self, line: Line) -> Spec:
        known = np.isfinite(self._x.place(line.x) + self._y.place(line.y))
        x, y, mark = line.x[known], line.y[known], {"type": "line", **STROKES[line.role]}
        # A renderer gives up on a point that is astronomically far outside the frame.
        y = y if self._y.scale.log else y.clip(*self._y.value(np.array([-1e5, 1e5])))
        if line.name not in self._key:
            return self._layer(mark, _data(x=x, y=y))
        keys, coloured = self._keyed([line.name] * len(x))
        return self._layer(mark, _data(x=x, y=y, key=keys), **coloured)

    def _rows(self, points: Points, places: Array, mark: Spec, groups: Sequence[str] = ()) -> Spec:
        names = [f": {points.names[n]}" if points.names[n] else "" for n in places]
        rows = zip(points.rows[places], names, strict=True)
        hover = [words.visible(f"row {row}{name}") for row, name in rows]
        keys, coloured = self._keyed(groups) if groups else ([""] * len(places), {})
        data = _data(x=self._panel.x[places], y=self._panel.y[places], hover=hover, key=keys)
        said = {"description": {"field": "hover"}, "tooltip": {"field": "hover"}}
        mark = {"type": "point", "filled": True, "aria": True, **mark}
        return self._layer(mark, data, **said, **coloured)

    def _density(self, points: Points) -> Iterator[Spec]:
        panel, shown = self._panel, self._shown
        weights = np.where(points.standout, len(points.rows) / points.of_rows, 1)[shown]
        places = self._x.place(panel.x[shown]), self._y.place(panel.y[shown])
        extent = [(0, side) for side in self._size]
        counts, xs, ys = np.histogram2d(*places, _DENSITY_BINS, extent, weights=weights)
        (across, up), xs, ys = np.nonzero(counts), self._x.value(xs), self._y.value(ys)
        shade = np.round(0.15 + 0.8 * np.sqrt(counts[across, up] / max(1, counts.max())), 2)
        cells = _data(x=xs[across], x2=xs[across + 1], y=ys[up], y2=ys[up + 1], shade=shade)
        opacity = {"field": "shade", "type": "quantitative", "scale": None}
        part = "a sample of the" if points.of_rows > len(points.rows) else "the"
        self._captions.append(f"Stronger cells hold more of {part} {points.of_rows:,} rows.")
        yield self._span({"type": "rect", "color": BLUE}, cells, opacity=opacity)

    def _dots(self, points: Points) -> Iterator[Spec]:
        panel, places = self._panel, np.flatnonzero(self._shown)
        if len(places) > MOST_POINTS:
            luck = np.where(points.standout, 1, scrambled(points.rows))[places]
            places = places[luck.argsort()[:MOST_POINTS]]
            self._captions.append(f"A random {MOST_POINTS} of the {points.of_rows:,} rows.")
        yield from self._attached(places)
        few, places = len(places) <= 60, places[~points.flagged[places]]
        mark = {"color": BLUE, "size": 55 if few else 26, "opacity": 0.85 if few else 0.6}
        if not panel.groups:
            yield self._rows(points, places, mark)
            return
        grouped = np.array([bool(panel.groups[n]) for n in places], bool)
        yield self._rows(points, places[~grouped], mark | {"color": GREY})
        yield self._rows(points, places[grouped], mark, [panel.groups[n] for n in places[grouped]])

    def _attached(self, places: Array) -> Iterator[Spec]:
        """The points' error bars and squares."""
        panel = self._panel
        x, y = panel.x[places], panel.y[places]
        if panel.error_bars is not None:
            low, high = _bar_ends(panel)[:, places].clip(*self._y.domain)
            yield self._span({"type": "rule", "color": BLUE}, _data(x=x, x2=x, y=low, y2=high))
        if panel.squares is not None:
            reach, across = panel.squares[places], self._x.place(x)
            side = np.nan_to_num(np.abs(self._y.place(reach) - self._y.place(y)))
            far = self._x.value(across + np.where(across + side > self._size[0], -side, side))
            mark = {"type": "rect", "fill": VERMILION, "fillOpacity": 0.16, "stroke": VERMILION}
            yield self._span(mark | {"strokeWidth": 0.8}, _data(x=x, x2=far, y=y, y2=reach))

    def _flagged(self, points: Points) -> Array:
        places = np.flatnonzero(self._shown & points.flagged)
        spaced = np.linspace(0, len(places) - 1, min(len(places), _MOST_FLAGGED))
        drawn = places[spaced.round().astype(np.intp)]
        if len(drawn) < len(places):
            self._captions.append(f"Marked: {len(drawn)} of {len(places):,} flagged rows.")
        return drawn

    def _marks(self) -> Iterator[Spec]:
        marks = [m for m in self._panel.marks if self._x.shows(m.x) and self._y.shows(m.y)]
        spans = [(*m.x_interval, m.y, m.y) for m in marks if m.x_interval]
        spans += [(m.x, m.x, *m.y_interval) for m in marks if m.y_interval]
        if spans:
            ends = np.array(spans).T
            (x, x2), (y, y2) = ends[:2].clip(*self._x.domain), ends[2:].clip(*self._y.domain)
            bar = {"type": "rule", "color": GREEN, "strokeWidth": 2}
            yield self._span(bar, _data(x=x, x2=x2, y=y, y2=y2))
        if marks:
            ring = {"type": "point", "stroke": GREEN, "fill": "white", "strokeWidth": 2.5}
            data = _data(x=[m.x for m in marks], y=[m.y for m in marks])
            yield self._layer(ring | {"size": 70, "opacity": 1}, data)

    def _words(self, flagged: Array) -> Iterator[Spec]:
        annotations = Annotations(self._panel, self._x, self._y, flagged)
        for label in annotations.labels():
            mark = {"type": "text", "color": label.colour, "fontSize": style.FONT}
            mark |= {"text": label.lines, "align": label.align}
            mark |= {"dy": -0.55 * style.FONT * (len(label.lines) - 1)}
            x, y = self._x.value(label.place[:1]), self._y.value(label.place[1:])
            yield self._layer(mark, _data(x=x, y=y))
        self._footnotes = annotations.footnotes

    def _areas(self) -> Iterator[Spec]:
        (width, height), largest = self._size, max(size for _, size in self._panel.areas) or 1
        for place, (name, amount) in enumerate(self._panel.areas):
            left, floor = place * width / 2, height - 40
            side = max(1.0, min(0.46 * width, floor) * math.sqrt(amount / largest))
            square = {"type": "rect", "color": (GREY, BLUE)[place], "opacity": 0.75}
            square |= {"x": left, "x2": left + side, "y": floor - side, "y2": floor}
            label = {"type": "text", "x": left, "y": floor + 16, "align": "left", "color": INK}
            label |= {"fontSize": style.FONT, "text": [name, words.number(amount, 4)]}
            for mark in (square, label):
                yield {"mark": mark, "data": {"values": [{}]}}
