"""Where an issue's card goes when one of its runs is over."""

from quarterdeck.hub.board.issues import issue_keyed, move
from quarterdeck.hub.core.access import Context
from quarterdeck.hub.runs.tables import open_runs
from quarterdeck.model.records import Run

MAX_REASON = 2000


def settle_card(context: Context, run: Run, *, was_waiting: bool = False) -> None:
    """Only from where the hub put it: a card that a person has moved since stays there."""
    status = issue_keyed(context, run.issue).status
    ours = ("in_progress", "blocked" if was_waiting else None, "todo" if run.budget or run.blockers else None)
    if status not in ours:
        return
    remaining = open_runs(context, run.issue)
    if any(other.state != "waiting" for other in remaining):
        return
    if remaining:
        first = remaining[0]
        reason = f"{first.agent} asks: {first.question}" if first.question else first.reason or ""
        move(context, run.issue, "blocked", reason[:MAX_REASON])
    elif run.state == "failed":
        move(context, run.issue, "blocked", run.message)
    else:
        move(context, run.issue, "in_review" if run.state == "succeeded" else "todo")
