"""Where an issue's card goes when one of its runs is over."""

from quarterdeck.hub.board.issues import issue_keyed, move
from quarterdeck.hub.core.access import Context
from quarterdeck.hub.runs.tables import open_runs
from quarterdeck.model.records import Run

MAX_REASON = 2000


def settle_card(context: Context, run: Run, *, was_waiting: bool = False) -> None:
    """Only from where the hub put it: a card that a person has moved since stays there."""
    status = issue_keyed(context, run.issue).status
    if status != "in_progress" and not (was_waiting and status == "blocked"):
        return
    remaining = open_runs(context, run.issue)
    if any(other.state != "waiting" for other in remaining):
        return
    if remaining:
        move(
            context, run.issue, "blocked", f"{remaining[0].agent} asks: {remaining[0].question}"[:MAX_REASON]
        )
    elif run.state == "failed":
        move(context, run.issue, "blocked", run.message)
    else:
        move(context, run.issue, "in_review" if run.state == "succeeded" else "todo")
