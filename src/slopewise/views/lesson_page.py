"""The lesson as an offline page."""

from slopewise.figures import teaching_panels
from slopewise.figures.adjusting import with_sign_flipped
from slopewise.figures.data_panels import data_panel
from slopewise.figures.forecast_panels import forecast_panel
from slopewise.figures.held_fixed_panels import held_fixed_panel
from slopewise.figures.panel import Panel
from slopewise.figures.plotting import Plotted
from slopewise.figures.residual_panels import residual_panel
from slopewise.teaching import formulas
from slopewise.teaching.exploring import starts
from slopewise.teaching.lesson import Material
from slopewise.teaching.steps import steps
from slopewise.views.mathml import mathml
from slopewise.views.pages import render
from slopewise.views.worked import with_grids
from slopewise.words import listed


def _figures(material: Material) -> dict[str, list[Panel]]:
    line = material.plotted
    figures = {
        "line": [data_panel(line)],
        "held": [held_fixed_panel(Plotted(material.several.fit), material.gap.term)],
        "squares": teaching_panels.squares_panels(Plotted(material.by_hand.fit)),
        "residuals": [residual_panel(line, material.line.x)],
        "moved": [teaching_panels.moved_panel(material.four.fit, material.moved.fit)],
        "quartet": teaching_panels.quartet_panels(material.quartet),
        "beyond": [forecast_panel(material.line.fit, [material.beyond])],
    }
    if material.flip:
        return {name: list(map(with_sign_flipped, panels)) for name, panels in figures.items()}
    return figures


def lesson_page(material: Material) -> str:
    return render(
        "lesson.html",
        m=material,
        math=mathml,
        listed=listed,
        formulas=formulas,
        figures=_figures(material),
        steps=[(step.title, with_grids(step)) for step in steps(material.worked)],
        starts=starts(material.line.fit if material.line.own else None),
    )
