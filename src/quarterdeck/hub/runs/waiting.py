"""Why a run waits, and what the passing of time changes about that."""

import sqlalchemy as sa
from msgspec.structs import replace

from quarterdeck.hub.board.issues import CLOSED, blockers_of, issue_keyed, move
from quarterdeck.hub.core.access import Context
from quarterdeck.hub.runs.budgets import pause_if_over_budget
from quarterdeck.hub.runs.cards import settle_card
from quarterdeck.hub.runs.events import append_own
from quarterdeck.hub.runs.limits import in_force
from quarterdeck.hub.runs.tables import at_work, open_runs, runners, runs
from quarterdeck.model.events import Outcome
from quarterdeck.model.records import Run, Runner
from quarterdeck.model.time import now, seconds_since

NOT_WAITING = dict.fromkeys(("failure", "message", "reason", "budget", "due_at", "question")) | {
    "blockers": ()
}

_columns = runs.table.c
_DUE = runs.select.where(_columns.due_at <= sa.bindparam("now"))
_IN_LINE = (
    sa.select(_columns.id, _columns.issue)
    .where(
        _columns.workspace == sa.bindparam("workspace"), _columns.state == "queued", _columns.due_at.is_(None)
    )
    .order_by(_columns.turn_at)
)


def tick(context: Context) -> None:
    for run in runs.query(context, _DUE, now=now()):
        requeue(context, run)
    if running := at_work(context):
        for run in running:
            pause_if_over_budget(context, run, running)
        _park_those_past_their_slice(context)


def requeue(context: Context, run: Run, **fields: object) -> None:
    runs.change(context, run, state="queued", **NOT_WAITING, **fields)
    if run.state == "waiting" and issue_keyed(context, run.issue).status == "blocked":
        move(context, run.issue, "todo")
    if not run.attempt:
        mind_blockers(context, run.issue)


def mind_blockers(context: Context, key: str) -> None:
    """Holds the runs that have not begun while the issue has an open blocker, and lets them go after."""
    found = blockers_of(context, issue_keyed(context, key))
    blockers = tuple(blocker.key for blocker in found if blocker.status not in CLOSED)
    for run in open_runs(context, key):
        if run.blockers and not blockers:
            requeue(context, run)
            return  # which has seen to the others
        can_hold = not (run.attempt or run.summoned or run.budget or run.cause == "opened")
        if can_hold and blockers != run.blockers:
            _hold(context, run, blockers)


def _hold(context: Context, run: Run, blockers: tuple[str, ...]) -> None:
    subject = "they are" if len(blockers) > 1 else "that is"
    reason = (
        f"Blocked by {', '.join(blockers)}. {run.agent} starts when {subject} done, "
        f"or when a person mentions @{run.agent}."
    )
    append_own(context, run.id, Outcome("waiting", None, reason))
    held = runs.change(context, run, state="waiting", reason=reason, blockers=blockers)
    settle_card(context, held, was_waiting=bool(run.blockers))


def _park_those_past_their_slice(context: Context) -> None:
    """The longest-running first, and only as many as there are runs that would take their place."""
    running = at_work(context)
    overdue = [run for run in running if not (run.pausing or run.stopping) and _is_past_slice(context, run)]
    if not overdue:
        return
    waiting = {row.issue for row in context.execute(_IN_LINE)}
    free = _capacity(runners.all(context)) - sum(not (run.pausing or run.stopping) for run in running)
    wanted = len(waiting - {run.issue for run in running}) - free
    for run in sorted(overdue, key=lambda run: run.claimed_at or ""):
        if run.issue in waiting or (wanted := wanted - 1) >= 0:
            runs.change(context, run, pausing="slice")


def _is_past_slice(context: Context, run: Run) -> bool:
    seconds = in_force(context, run.agent, run.issue)["slice"]
    return bool(seconds and run.claimed_at and seconds_since(run.claimed_at) > seconds)


def _capacity(known: list[Runner]) -> int:
    return sum(runner.room.agents if runner.room else runner.slots for runner in known if runner.online)


def with_reasons(context: Context, found: list[Run]) -> list[Run]:
    """Worked out on reading, or every start would rewrite the whole queue."""
    if not any(run.state == "queued" and not run.due_at for run in found):
        return found
    known = runners.all(context)
    busy = {run.issue: run for run in runs.all(context, state="running")}
    line = [row.id for row in context.execute(_IN_LINE) if row.issue not in busy]
    ahead = {id: place for place, id in enumerate(line)}

    def reason(run: Run) -> str:
        if not any(runner.online for runner in known):
            return "No runner is online; `qd up` or `qd runner` starts one."
        if other := busy.get(run.issue):
            holder = (
                "a person to hand the session back" if other.cause == "opened" else f"{other.agent} to finish"
            )
            return f"Waiting for {holder} on this issue."
        lack = next((f"free {r.room.lacks}" for r in known if r.online and r.room), "a free slot")
        return f"Waiting for {lack}" + (f", {ahead[run.id]:,} ahead." if ahead[run.id] else ", next in line.")

    return [
        replace(run, reason=reason(run)) if run.state == "queued" and not run.due_at else run for run in found
    ]
