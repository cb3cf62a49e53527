"""qd do"""

import os
import sys
import time

import click

from quarterdeck.cli.agent import agents_of
from quarterdeck.cli.arguments import member_names, read_text
from quarterdeck.cli.follow import ACTIVE, Transcript, events_of, wait_until_idle
from quarterdeck.cli.issue_view import print_branch, print_wait
from quarterdeck.cli.output import Json, json_option, local_time, print_json, say, usage_text
from quarterdeck.cli.project import ensure_project_here, inspect, mention_proposals
from quarterdeck.cli.up import how_to_get_an_agent
from quarterdeck.client.home import local_process, private_folder
from quarterdeck.client.hub import Hub
from quarterdeck.model.errors import Conflict, Invalid, QuarterdeckError

TITLE_CHARACTERS = 120


@click.command()
@click.argument("text")
@click.option(
    "--agent", metavar="NAME", shell_complete=member_names, help="Default: the first that is installed."
)
@json_option
def do(text: str, agent: str | None, as_json: bool) -> None:
    """Have an agent do something in this repository, and print its branch.

    Starts Quarterdeck in the background if it is not running. With - as TEXT, it is read from stdin.
    Ctrl-C stops the agent and keeps its work.
    """
    text = (read_text(text) if text == "-" else text).strip()
    if not text:
        raise click.UsageError("Say what the agent should do.")
    repository = inspect(".", whole_repository=True)
    _start_what_is_needed()
    hub = Hub()
    agent = _choose_agent(hub, agent)
    project = ensure_project_here(hub, repository)
    mention_proposals(project)
    title = _title(text)
    body = "" if title == text else text
    key = hub.call("create_issue", project=project["key"], title=title, body=body, assignee=agent)["key"]
    say(f"{key} is with {agent}.", err=True, bold=True)
    try:
        issue = _follow(hub, key)
    except KeyboardInterrupt:
        say(f"\nStopping {agent}...", err=True)
        hub.call("cancel_runs", key=key)
        issue, _ = wait_until_idle(hub, key, 60)
    _sum_up(issue)
    if as_json:
        print_json(issue)
    elif issue["branch"]:
        say(issue["branch"])
    last = issue["runs"][-1]
    sys.exit(0 if last["state"] == "succeeded" or last["question"] else 1)


def _title(text: str) -> str:
    line = " ".join(text.splitlines()[0].split())
    return line if len(line) <= TITLE_CHARACTERS else line[: TITLE_CHARACTERS - 1].rstrip() + "…"


def _start_what_is_needed() -> None:
    import subprocess

    from quarterdeck.cli.supervisor import START_SECONDS
    from quarterdeck.process.instance import QD

    if os.environ.get("QD_URL"):
        return
    hub = local_process("hub")
    if hub and hub["demo"]:
        raise Conflict("The demo is running, and has no real agent; stop it with `qd down` first.")
    if local_process("up") or (hub and local_process("runner")):
        return
    command = ["runner"] if hub else ["hub"] if local_process("runner") else ["up", "--no-browser"]
    log = private_folder("live") / "background.log"
    with open(log, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        null = subprocess.DEVNULL
        process = subprocess.Popen(
            [*QD, *command], stdin=null, stdout=null, stderr=file, start_new_session=True
        )
    deadline = time.monotonic() + START_SECONDS
    while not (local_process("hub") and any(runner["online"] for runner in Hub().call("list_runners"))):
        # Another `qd do` may have won the race to start it.
        if (process.poll() is not None and not local_process("up")) or time.monotonic() > deadline:
            last_words = log.read_text(errors="replace").strip().rpartition("\n")[2].removeprefix("Error: ")
            raise QuarterdeckError(last_words or "Quarterdeck did not start; try `qd up` to see why.")
        time.sleep(0.01)
    say(
        "Started Quarterdeck in the background; `qd open` shows the board, `qd down` stops it.",
        err=True,
        dim=True,
    )


def _choose_agent(hub: Hub, wanted: str | None) -> str:
    agents = agents_of(hub)
    if not agents:
        raise Invalid(how_to_get_an_agent(hub))
    if wanted:
        for agent in agents:
            if agent["name"].casefold() == wanted.removeprefix("@").casefold():
                return str(agent["name"])
        raise Invalid(
            f"There is no agent named {wanted!r}; choose one of: {', '.join(a['name'] for a in agents)}."
        )
    providers = (provider for runner in hub.call("list_runners") for provider in runner["providers"])
    installed = {provider["id"] for provider in providers if provider["installed"]}
    usable = [agent for agent in agents if agent["command"] or agent["provider"] in installed]
    return str((usable or agents)[0]["name"])


def _follow(hub: Hub, key: str) -> Json:
    transcript = Transcript(err=True)
    seen: dict[str, int] = {}
    while True:
        issue: Json = hub.call("show_issue", key=key)
        unread = [run["id"] for run in issue["runs"] if run["id"] not in seen or run["state"] in ACTIVE]
        if not unread:
            transcript.end()
            return issue
        _say_why_it_waits(hub, unread[0])
        for page in events_of(hub, unread[0], follow=True, after=seen.setdefault(unread[0], 0)):
            transcript.show(page)
            seen[unread[0]] = page[-1]["seq"] if page else seen[unread[0]]


def _say_why_it_waits(hub: Hub, run: str) -> None:
    if not hub.call("read_events", run=run, wait=2)["events"]:
        print_wait(hub.call("show_run", id=run), err=True)


def _sum_up(issue: Json) -> None:
    key, last = issue["key"], issue["runs"][-1]
    for comment in issue["comments"]:
        if comment["kind"] == "notice" and not (last["message"] and last["message"] in comment["body"]):
            say(comment["body"], err=True, fg="yellow")
    if usage := usage_text(last["usage"], last["payer"]):
        say(f"Used {usage}.", err=True, dim=True)
    print_branch(issue, err=True)
    if last["question"]:
        say(f"Answer with `qd issue comment {key} TEXT`.", err=True)
    elif last["requests"]:
        print_wait(last, err=True)
    elif last["state"] == "waiting":
        when = f"at {local_time(last['due_at'])}" if last["due_at"] else "then"
        say(f"{key} stays with {last['agent']}, and goes on {when}.", err=True)
    elif last["state"] == "failed":
        say(f"Try again with `qd issue assign {key} {last['agent']}`.", err=True)
    elif issue["branch"]:
        say(
            f"Review it with `qd issue diff {key}`; ask for more with `qd issue comment {key} TEXT`.",
            err=True,
            dim=True,
        )
    else:
        say("No file was changed, so there is no branch.", err=True)
