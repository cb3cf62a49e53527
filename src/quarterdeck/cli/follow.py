"""Following runs in a terminal."""

import time
from collections.abc import Iterator

from quarterdeck.cli.output import PAYERS, STYLES, Json, printable, say
from quarterdeck.client.hub import Hub

ACTIVE = ("queued", "running")
WAIT_SECONDS = 30
_ENDINGS = {"queued": "Queued again."}


def events_of(hub: Hub, run: str, *, follow: bool, after: int = 0) -> Iterator[list[Json]]:
    """A page at a time."""
    while True:
        page = hub.call("read_events", run=run, after=after, wait=WAIT_SECONDS if follow else 0)
        yield page["events"]
        if page["ended"] or not (follow or page["events"]):
            return
        after = page["events"][-1]["seq"] if page["events"] else after


def wait_until_idle(hub: Hub, key: str, seconds: float | None = None) -> tuple[Json, bool]:
    """The issue, and whether nothing is queued or running for it."""
    deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
    while True:
        left = max(deadline - time.monotonic(), 0)
        issue = hub.call("show_issue", key=key, wait=min(left, WAIT_SECONDS))
        idle = not any(run["state"] in ACTIVE for run in issue["runs"])
        if idle or (left <= WAIT_SECONDS and time.monotonic() >= deadline):
            return issue, idle


class Transcript:
    """Prints events as a conversation. In full, it also has prompts, thinking and tools' output."""

    def __init__(self, *, full: bool = False, err: bool = False) -> None:
        self._full = full
        self._err = err
        self._open: str | None = None

    def show(self, events: list[Json]) -> None:
        for event in events:
            match event["type"]:
                case "text":
                    self._piece(event)
                case "thinking" if self._full:
                    self._piece(event, dim=True)
                case "prompt" if self._full:
                    self._line(_indented(event["text"], "> "), dim=True)
                case "tool_use":
                    self._line(f"● {event['name']}  {event['summary']}".rstrip(), fg="cyan")
                case "tool_result" if self._full or event["failed"]:
                    lines = event["output"].strip().splitlines()
                    shown = "\n".join(lines if self._full else lines[-5:]) or "(no output)"
                    self._line(_indented(shown, "  │ "), fg="red" if event["failed"] else None, dim=True)
                case "started":
                    confined = f"In a {event['sandbox']} sandbox" if event["sandbox"] else "With no sandbox"
                    paid = f", paid by {PAYERS[event['payer']]}" if event["payer"] else ""
                    self._line(f"· {confined}{paid}.", dim=True)
                case "permission":
                    self._line(f"? May it use {event['tool']}: {event['summary']}", fg="yellow")
                    self._line(_indented(event["input"], "  │ "))
                    self._line("  `qd run allow` or `qd run deny` answers.", dim=True)
                case "verdict" if event["by"]:
                    self._line(
                        f"· {event['by']} {'allowed' if event['allowed'] else 'refused'} that.", dim=True
                    )
                case "question":
                    self._line(f"? {event['text']}", fg="yellow")
                case "note":
                    self._line(_indented(event["text"], "· "), dim=True)
                case "outcome":
                    ending = _ENDINGS.get(event["state"], f"{event['state'].capitalize()}.")
                    self._line(f"{ending} {event['message'] or ''}".strip(), fg=STYLES.get(event["state"]))

    def end(self) -> None:
        if self._open:
            say(err=self._err)
            self._open = None

    def _piece(self, event: Json, **style: object) -> None:
        if self._open != event["type"]:
            self.end()
        say(event["text"], err=self._err, nl=False, **style)
        self._open = None if event["text"].endswith("\n") else event["type"]

    def _line(self, text: str, **style: object) -> None:
        self.end()
        say(text, err=self._err, nl=True, **style)


def _indented(text: str, margin: str) -> str:
    return "\n".join(margin + line for line in printable(text).split("\n"))
