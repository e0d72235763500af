"""`lost-rows`: missing values cost the fit many of its rows."""

from collections.abc import Iterator

from slopewise import words
from slopewise.checks.finding import Evidence
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.rule import Rule
from slopewise.model.row_loss import RowLoss, is_large, row_loss
from slopewise.model.spec import ASKED


def _detect(arbiter: Arbiter) -> RowLoss | None:
    case, totals = arbiter.case, arbiter.case.model.totals
    unasked = totals.dropped.count - totals.dropped.reasons.get(ASKED, 0)
    if not is_large(unasked, totals.rows + unasked):
        return None
    loss = row_loss(case.table, case.spec)
    return loss if loss and loss.is_large else None


def _report(_: Arbiter, loss: RowLoss) -> Iterator[Evidence]:
    headline = (
        f"missing values of {words.listed(loss.columns, 4)} cost "
        f"{loss.lost:,} of the {words.counted(loss.offered, 'row')}"
    )
    sentence = f"{loss.cause} The rows that are left may not be like the rest."
    terms = tuple(loss.columns)
    yield Evidence(RULE.kind, "warning", headline, sentence, terms, outcome=loss.remedy)


RULE = Rule("lost-rows", _report, _detect, mild=True)
