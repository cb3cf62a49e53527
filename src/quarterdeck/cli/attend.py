"""The person's end of `qd run open`."""

import os
import sys
import time
from pathlib import Path

import msgspec

from quarterdeck.cli.follow import ACTIVE, events_of
from quarterdeck.cli.issue_view import print_branch
from quarterdeck.cli.output import Json, say
from quarterdeck.client.home import data_folder, local_process
from quarterdeck.client.hub import Hub
from quarterdeck.model.errors import Conflict, Invalid, QuarterdeckError
from quarterdeck.process.terminal import run_on_terminal
from quarterdeck.runner.lending import POLL_SECONDS, Ticket, ticket_file, ticket_lock

TERMINAL_VARIABLES = ("TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION")


def attend(hub: Hub, run_id: str) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Invalid("`qd run open` needs a terminal.")
    run, runner = hub.call("show_run", id=run_id), local_process("runner")
    if runner is None or run["runner"] not in (None, runner["name"]):
        raise Conflict(
            f"The session is with the runner {run['runner']}; start it, and run this on its machine."
        )
    opened = hub.call("open_run", id=run_id)
    file = ticket_file(data_folder(demo=runner["demo"]) / "runner", opened["id"])
    with ticket_lock(file):
        say("Preparing the checkout...", err=True, dim=True)
        try:
            ticket = _take(hub, opened, file)
        except KeyboardInterrupt:
            hub.call("cancel_runs", key=run["issue"], run=opened["id"])
            raise
        say(
            f"This is {run['agent']}'s session on {run['issue']}. Leave the CLI to hand it back.",
            err=True,
            dim=True,
        )
        terminal = {name: os.environ[name] for name in TERMINAL_VARIABLES if name in os.environ}
        run_on_terminal(ticket.argv, ticket.cwd, ticket.env | terminal)
    for _ in events_of(hub, opened["id"], follow=True):
        pass
    _still_going(hub, opened)
    issue = hub.call("show_issue", key=run["issue"])
    print_branch(issue, err=True)
    goes_on = [other["agent"] for other in issue["runs"] if other["state"] in ACTIVE]
    say(f"Handed back; {goes_on[0]} goes on." if goes_on else "Handed back.", err=True)


def _take(hub: Hub, opened: Json, file: Path) -> Ticket:
    while not file.exists():
        if not _still_going(hub, opened):
            raise Conflict("The run was cancelled before its session could be opened.")
        time.sleep(POLL_SECONDS)
    ticket = msgspec.json.decode(file.read_bytes(), type=Ticket)
    file.unlink()
    return ticket


def _still_going(hub: Hub, opened: Json) -> bool:
    run = hub.call("show_run", id=opened["id"])
    if run["state"] == "failed":
        raise QuarterdeckError(run["message"])
    return run["state"] in ACTIVE
