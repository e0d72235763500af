"""The short print of a fit, which spends a fixed number of lines on what matters most."""

from collections.abc import Callable, Hashable, Iterator
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple

from slopewise import words
from slopewise.caching import cached_property
from slopewise.narrative.parts import Finding
from slopewise.narrative.reading import Reading
from slopewise.narrative.summaries import NOT_BELL_SHAPED, dropped_sentence
from slopewise.pipeline.result import Result
from slopewise.views import grids, terminal
from slopewise.views.grid import Grid
from slopewise.views.means import show_means
from slopewise.views.page import WIDTH, Page

# So many lines for up to so many features. Each further feature has a line for its row.
LINES, FEATURES = 35, 5
# Terms that are not in focus are read out only while there are no more sentences than this.
_FEW_SENTENCES = 4
_MOST_SENTENCES, _MOST_ROWS, _LEAST_SKETCH = 8, 40, 3


class Plan(NamedTuple):
    """How much of each part is shown. The defaults are the least."""

    sentences: int = 1
    further: int = 0
    backdrop: bool = False
    joint: bool = False
    warnings: int = 0
    sketch: int = 0
    rows: int = 2
    """Of the table."""
    unfolded: frozenset[int] = frozenset()
    """The terms whose levels each have a row."""
    spaced: bool = False
    data_in_full: bool = False
    """Each note on the data starts a line, and dropped rows have their numbers."""
    reasons: bool = False


def _granted(plan: Plan, wish: dict[str, Any]) -> Plan:
    ((part, amount),) = wish.items()
    held = getattr(plan, part)
    amount = held | amount if part == "unfolded" else max(held, amount)
    return plan if amount == held else plan._replace(**{part: amount})


class Brief:
    def __init__(self, result: Result) -> None:
        self._result, self._reading = result, Reading(result)
        self._heights: dict[Hashable, tuple[int, int]] = {}
        self._entries: dict[Hashable, tuple[grids.Entry, ...]] = {}
        self._rows: dict[grids.Entry, list[str]] = {}

    def show_on(self, page: Page) -> None:
        plan = self.plan(max(page.width, WIDTH))
        page.spaced = plan.spaced
        for draw, _ in self._parts(plan):
            draw(page, plan)
            if draw == self._table:
                # They were asked for, so they take no lines from the rest.
                show_means(page, self._result.level_means, every_pair=False)
        page.spaced = True

    def plan(self, width: int = WIDTH) -> Plan:
        """Grant each wish in turn, if it still fits."""
        reading, plan = self._reading, Plan()
        limit = LINES + max(0, len(self._result.model.design.features) - FEATURES)
        if reading.named:
            # What was asked for by name is never cut, even if that takes more lines.
            terms = {self._result.model.design.columns[place].term for place in reading.named}
            rows = _MOST_ROWS + len(reading.named)
            plan = Plan(_MOST_SENTENCES, sketch=_LEAST_SKETCH, rows=rows, unfolded=frozenset(terms))
            if self._height(plan, width) > limit:
                plan = plan._replace(spaced=True, backdrop=True)
        wishes = list(self._wishes())
        # A short fit has room for everything.
        if self._height(fullest := reduce(_granted, wishes, plan), width) <= limit:
            return fullest
        for wish in wishes:
            if (wider := _granted(plan, wish)) != plan and self._height(wider, width) <= limit:
                plan = wider
        return plan

    def _wishes(self) -> Iterator[dict[str, Any]]:
        """The most important first. Of amounts that come together, the largest."""
        reading, columns = self._reading, self._result.model.design.columns
        warnings = len(self._warnings)
        leading = len(reading.leading(_MOST_SENTENCES))
        focus = {columns[place].term for place in reading.focus}
        factors = [
            term
            for term, places in reading.terms.items()
            if len(places) > 1 and reading.levels_in(term) and term not in reading.crowded
        ][:_MOST_ROWS]
        yield {"sketch": _LEAST_SKETCH}
        yield from ({"rows": rows} for rows in (_MOST_ROWS, 20, 12, 8, 6, 4))
        yield {"spaced": True}
        yield from ({"unfolded": {term}} for term in factors if term in focus)
        yield {"sentences": min(2, leading)}
        yield {"backdrop": True}
        yield {"joint": True}
        yield {"sketch": 5}
        yield {"warnings": min(1, warnings)}
        yield from ({"unfolded": {term}} for term in factors if term not in focus)
        yield from ({"sentences": count} for count in range(leading, 2, -1))
        yield from ({"warnings": count} for count in range(warnings, 1, -1))
        yield {"data_in_full": True}
        yield {"sketch": 7}
        yield from ({"further": count} for count in range(_FEW_SENTENCES - leading, 0, -1))
        yield {"reasons": True}
        yield {"sketch": 9}

    def _height(self, plan: Plan, width: int) -> int:
        """A part is drawn once for each of its own settings, however many plans share them."""
        total = plan.sketch * bool(plan.sketch and self._residuals)
        for place, (draw, settings) in enumerate(self._parts(plan)):
            if not (measured := self._heights.get(key := (place, settings, width))):
                page = Page(width)
                page.verbatim(["above"] * bool(place))
                (self._sketch_frame if draw == self._sketch else draw)(page, plan)
                measured = self._heights[key] = page.height - bool(place), page.gaps
            height, gaps = measured
            total += height if plan.spaced else height - gaps
        return total

    def sentences(self, plan: Plan) -> list[str]:
        reading = self._reading
        said = reading.leading(plan.sentences)
        if plan.further and said == reading.leading(plan.sentences + 1):
            others = (line for line in reading.further() if line not in reading.backdrop)
            said += islice(others, plan.further)
        said += reading.joint if plan.joint else []
        said += reading.backdrop if plan.backdrop else []
        return said or [coefficient.sentence for coefficient in self._result.coefficients[:1]]

    def data_notes(self, plan: Plan) -> list[str]:
        model = self._result.model
        shorter = {dropped_sentence(model): dropped_sentence(model, rows=plan.data_in_full)}
        notes = [shorter.get(note, note) for note in self._result.notes if note != NOT_BELL_SHAPED]
        # It says why the table has no intervals, and what the verdict is about.
        foreign = (found for found in self._result.evidence if found.kind == "not-least-squares")
        return notes + [self._result.worded(found).sentence for found in foreign]

    @cached_property
    def _warnings(self) -> list[Finding]:
        return [self._result.worded(f) for f in self._result.evidence if f.level == "warning"]

    @cached_property
    def _residuals(self) -> terminal.Residuals | None:
        return terminal.residuals_of(self._result)

    @cached_property
    def _heading(self) -> str:
        return terminal.heading(self._result, r_squared=True)

    def _parts(self, plan: Plan) -> list[tuple[Callable[[Page, Plan], None], Hashable]]:
        """Each with the settings that it depends on."""
        return [
            (self._verdict, plan.warnings),
            (self._words, (plan.sentences, plan.further, plan.backdrop, plan.joint)),
            (self._table, self._listed(plan)),
            (self._sketch, bool(plan.sketch)),
            (self._foot, (plan.data_in_full, plan.reasons)),
        ]

    def _verdict(self, page: Page, plan: Plan) -> None:
        result = self._result
        warnings = self._warnings[: plan.warnings]
        terminal.show_verdict(page, result.verdict, warnings, own_refits=False)
        terminal.show_refit(page, result.remedy)
        terminal.show_answers(page, result)

    def _words(self, page: Page, plan: Plan) -> None:
        page.section(self._heading, self.sentences(plan))

    def _table(self, page: Page, plan: Plan) -> None:
        page.table(self.grid(plan))

    def grid(self, plan: Plan) -> Grid:
        rows = {
            entry: self._rows.get(entry) or grids.brief_row(self._result, entry)
            for entry in self._listed(plan)
        }
        self._rows |= rows
        return grids.brief_grid(self._result, rows)

    def _listed(self, plan: Plan) -> tuple[grids.Entry, ...]:
        if (key := (plan.unfolded, plan.rows)) not in self._entries:
            self._entries[key] = grids.brief_entries(self._result, self._reading, *key)
        return self._entries[key]

    def _sketch(self, page: Page, plan: Plan) -> None:
        if plan.sketch and self._residuals:
            terminal.show_residuals(page, self._residuals, plan.sketch)

    def _sketch_frame(self, page: Page, plan: Plan) -> None:
        """The sketch with no rows, which need not be drawn to be counted."""
        if plan.sketch and self._residuals:
            terminal.show_residuals(page, self._residuals, 0)

    def _foot(self, page: Page, plan: Plan) -> None:
        result = self._result
        page.gap()
        notes = self.data_notes(plan)
        for note in notes if plan.data_in_full else [" ".join(notes)]:
            page.say(note)
        if unchecked := result.unchecked if result.diagnosis else ():
            kinds = words.listed(dict.fromkeys(entry.kind for entry in unchecked), 4)
            reasons = "; ".join(f"{what} ({why})" for why, what in terminal.by_reason(unchecked))
            page.say(f"Not checked: {reasons if plan.reasons else kinds}.")
        terminal.show_closing(page, terminal.notes_of(result.evidence))


def show_fit(page: Page, result: Result) -> None:
    if terminal.in_detail(page, result):
        terminal.show_everything(page, result)
    else:
        Brief(result).show_on(page)
