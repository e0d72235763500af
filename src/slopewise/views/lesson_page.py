"""The lesson as an offline page."""

from slopewise.figures import data_panels, pictures
from slopewise.figures.plotting import Plotted
from slopewise.figures.residual_panels import residual_panel
from slopewise.teaching.exploring import starts
from slopewise.teaching.lesson import Material
from slopewise.views import worked
from slopewise.views.pages import _render


def lesson_page(material: Material) -> str:
    line, moved = Plotted(material.line), Plotted(material.moved)
    quartet = [pictures.panels(Plotted(fit), "summary")[0] for fit in material.quartet.values()]
    figures = {
        "line": data_panels.data_panel(line),
        "held": data_panels.added_variable_panels(Plotted(material.several), material.gap.term),
        "squares": data_panels.squares_panel(material.worked.fit),
        "residuals": residual_panel(line, material.x),
        "moved": data_panels.data_panel(moved),
        "quartet": quartet,
    }
    own = material.line if material.own else None
    context = {"starts": starts(own), "steps": worked.steps(material.worked), "figures": figures}
    return _render("lesson.html", m=material, line=line, moved=moved, **context)
