"""The steps of a worked table as text, Markdown or LaTeX."""

from slopewise.teaching.arithmetic import Equation, Node, Number, Operation, Word
from slopewise.teaching.steps import Step, Table, steps
from slopewise.teaching.working import Working
from slopewise.views.grid import Grid, latex, markdown
from slopewise.views.page import Page


def _text(node: Node) -> str:
    if isinstance(node, Word) and node.subscript:
        return f"{node.text}_{node.subscript}"
    if isinstance(node, Word | Number):
        return node.text
    assert isinstance(node, Operation)
    operands = [
        f"({_text(operand)})" if node.needs_brackets(place) else _text(operand)
        for place, operand in enumerate(node.operands)
    ]
    if len(operands) > 1:
        return f" {node.sign} ".join(operands)
    return operands[0] + node.sign if node.sign == "²" else node.sign + operands[0]


def with_grids(step: Step) -> list[str | Equation | Grid]:
    return [Grid(p.head, p.rows) if isinstance(p, Table) else p for p in step.parts]


def _set(part: str | Equation | Grid) -> str | Grid:
    if isinstance(part, Equation):
        links = ["", *(": " if link == ":" else f" {link} " for link in part.links)]
        return "".join(link + _text(side) for link, side in zip(links, part.sides, strict=True))
    return part


def show_working(page: Page, working: Working) -> None:
    page.say(f"{working.fit.formula}, worked by hand", "bold")
    for note in working.fit.notes:
        page.say(note)
    for place, step in enumerate(steps(working), 1):
        page.section(f"{place}. {step.title}")
        for part in map(_set, with_grids(step)):
            if isinstance(part, Grid):
                page.table(part)
            else:
                page.say(part, indent=2)


def working_markdown(working: Working) -> str:
    fit = working.fit
    blocks = [f"# {markdown(fit.formula)}, worked by hand", *map(markdown, fit.notes)]
    for place, step in enumerate(steps(working), 1):
        blocks.append(f"## {place}. {markdown(step.title)}")
        blocks += [
            p.to_markdown().rstrip() if isinstance(p, Grid) else markdown(p)
            for p in map(_set, with_grids(step))
        ]
    return "\n\n".join(blocks) + "\n"


def working_latex(working: Working) -> str:
    fit = working.fit
    blocks = [rf"\section*{{{latex(fit.formula)}, worked by hand}}", *map(latex, fit.notes)]
    for place, step in enumerate(steps(working), 1):
        blocks.append(rf"\subsection*{{{place}. {latex(step.title)}}}")
        blocks += [
            p.to_latex().rstrip() if isinstance(p, Grid) else latex(p)
            for p in map(_set, with_grids(step))
        ]
    return "\n\n".join(blocks) + "\n"
