"""qd run"""

import click

from quarterdeck.cli.arguments import issue_keys, run_ids
from quarterdeck.cli.follow import Transcript, events_of
from quarterdeck.cli.issue_view import print_runs
from quarterdeck.cli.output import json_option, print_json, say
from quarterdeck.client.hub import Hub
from quarterdeck.model.errors import NotFound

run_argument = click.argument("run_id", metavar="ID", shell_complete=run_ids)


@click.group()
def run() -> None:
    """List runs and read their transcripts."""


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
    if remark := found["message"] or found["question"]:
        say(remark)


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


def _resolve(hub: Hub, run_or_issue: str) -> str:
    if "-" not in run_or_issue:
        return run_or_issue
    for newest in hub.call("list_runs", issue=run_or_issue, limit=1):
        return str(newest["id"])
    raise NotFound(f"{run_or_issue.upper()} has no run yet; `qd issue assign` starts one.")
