"""qd run"""

import click

from quarterdeck.cli.arguments import issue_keys, run_ids
from quarterdeck.cli.follow import Transcript, events_of
from quarterdeck.cli.issue_view import print_runs, print_wait
from quarterdeck.cli.output import PAYERS, json_option, print_json, report, say, usage_text
from quarterdeck.client.hub import Hub
from quarterdeck.model.errors import Invalid, NotFound

run_argument = click.argument("run_id", metavar="ID", shell_complete=run_ids)


@click.group()
def run() -> None:
    """Read runs, answer their requests, and take their sessions over."""


@run.command("list")
@click.option("--issue", metavar="KEY", shell_complete=issue_keys)
@click.option("--limit", type=click.IntRange(1, 1000), default=50, show_default=True)
@json_option
def list_(issue: str | None, limit: int, as_json: bool) -> None:
    """List the newest runs."""
    (print_json if as_json else print_runs)(Hub().call("list_runs", issue=issue, limit=limit))


@run.command()
@run_argument
@json_option
def show(run_id: str, as_json: bool) -> None:
    """Show a run's state and usage. ID may be an issue's key, for its newest run."""
    hub = Hub()
    found = hub.call("show_run", id=_resolve(hub, run_id))
    if as_json:
        print_json(found)
        return
    print_runs([found])
    for model, usage in found["models"].items():
        say(f"{model}: {usage_text(usage, found['payer'])}", dim=True)
    if found["payer"]:
        say(f"Paid by {PAYERS[found['payer']]}.", dim=True)
    if remark := found["question"] or (found["state"] == "failed" and found["message"]):
        say(remark)
    print_wait(found)


@run.command()
@run_argument
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the run ends.")
@click.option("--full", is_flag=True, help="Also print prompts, thinking and tools' output.")
@json_option
def log(run_id: str, follow: bool, full: bool, as_json: bool) -> None:
    """Print a run's transcript. ID may be an issue's key, for its newest run."""
    hub = Hub()
    pages = events_of(hub, _resolve(hub, run_id), follow=follow)
    if as_json:
        print_json([event for page in pages for event in page])
        return
    transcript = Transcript(full=full)
    for page in pages:
        transcript.show(page)
    transcript.end()


request_option = click.option("--request", metavar="ID", help="Which one, when several are open.")


@run.command()
@run_argument
@request_option
@json_option
def allow(run_id: str, request: str | None, as_json: bool) -> None:
    """Let a run use the tool that it asks for, once. ID may be an issue's key."""
    _answer(run_id, request, as_json, allow=True)


@run.command()
@run_argument
@request_option
@json_option
def deny(run_id: str, request: str | None, as_json: bool) -> None:
    """Refuse the tool that a run asks for. The agent goes on without it."""
    _answer(run_id, request, as_json, allow=False)


@run.command("open")
@run_argument
def open_(run_id: str) -> None:
    """Continue a run's session in its CLI's own interface. ID may be an issue's key.

    An agent at work pauses. When you leave the CLI, your changes go to the branch and the agent goes on.
    """
    from quarterdeck.cli.attend import attend

    hub = Hub()
    attend(hub, _resolve(hub, run_id))


def _answer(run_or_issue: str, chosen: str | None, as_json: bool, *, allow: bool) -> None:
    hub = Hub()
    is_issue = "-" in run_or_issue
    runs = hub.call("list_runs", issue=run_or_issue) if is_issue else [hub.call("show_run", id=run_or_issue)]
    asked = [
        (run, r)
        for run in runs
        for r in run["requests"]
        if r["allowed"] is None and chosen in (None, r["id"])
    ]
    if not asked:
        raise NotFound(f"{run_or_issue} has no such request open; `qd run show` tells what it is doing.")
    if len(asked) > 1:
        listed = "; ".join(f"{request['id']} ({request['summary']})" for _, request in asked)
        raise Invalid(f"Several requests are open, so choose one with --request: {listed}.")
    found, request = asked[0]
    answered = hub.call("answer_request", run=found["id"], request=request["id"], allow=allow)
    report(as_json, answered, f"{'Allowed' if allow else 'Refused'} {request['tool']}: {request['summary']}")


def _resolve(hub: Hub, run_or_issue: str) -> str:
    if "-" not in run_or_issue:
        return run_or_issue
    for newest in reversed(hub.call("list_runs", issue=run_or_issue)):
        if newest["cause"] != "opened":
            return str(newest["id"])
    raise NotFound(f"{run_or_issue.upper()} has no run yet; `qd issue assign` starts one.")
