"""Holds back the runs of an issue, an agent or a workspace that has used up a budget.

A run's own budgets are the runner's to keep, so that they hold while the hub is down.
"""

from collections.abc import Sequence

from quarterdeck.hub.accounts.members import member_named
from quarterdeck.hub.core.access import Context
from quarterdeck.hub.runs.cards import settle_card
from quarterdeck.hub.runs.events import append_own
from quarterdeck.hub.runs.limits import in_force
from quarterdeck.hub.runs.tables import at_work, runs
from quarterdeck.hub.runs.tallies import tomorrow, used_by
from quarterdeck.model.events import Outcome
from quarterdeck.model.limits import spell, used_up
from quarterdeck.model.records import Run


def hold_if_over_budget(context: Context, run: Run) -> bool:
    """For a run that is about to start."""
    name = _budget_used_up(context, run, at_work(context))
    if name is None:
        return False
    scope = name.partition(".")[0]
    whose, option = {
        "issue": (run.issue, f" --issue {run.issue}"),
        "agent": (run.agent, f" --agent {run.agent}"),
    }.get(scope, ("The workspace", ""))
    daily = scope != "issue"
    reason = (
        f"{whose} has used up its budget{' for today' if daily else ''}: {name} is "
        f"{spell(name, in_force(context, run.agent, run.issue)[name])}. The run goes on "
        f"{'at midnight, or ' if daily else ''}when you raise it with `qd limit set {name} VALUE{option}`."
    )
    append_own(context, run.id, Outcome("waiting", "budget", reason))
    fields = {"failure": "budget", "budget": name, "reason": reason, "due_at": tomorrow() if daily else None}
    settle_card(context, runs.change(context, run, state="waiting", message=None, **fields))
    return True


def pause_if_over_budget(context: Context, run: Run, running: Sequence[Run] = ()) -> None:
    """It comes back to the queue, and is held there."""
    if run.pausing != "budget" and not run.stopping and _budget_used_up(context, run, running):
        runs.change(context, run, pausing="budget")


def _budget_used_up(context: Context, run: Run, running: Sequence[Run]) -> str | None:
    used = used_by(context, run.agent, run.issue, running)
    agent = member_named(context, run.agent)
    payer = run.payer if run.state == "running" and run.payer else agent.last_payer or agent.payer
    # A run is counted once, as it first starts.
    exempt = (*[".runs"] * bool(run.attempt), *[".cost"] * (payer == "subscription"))
    asked = {name: amount for name, amount in used.items() if not name.endswith(exempt)}
    return used_up(in_force(context, run.agent, run.issue), asked)
