"""The time limits of a session, and the watch that holds a turn to them."""

import asyncio
import time
from collections.abc import Callable

from msgspec import Struct

from quarterdeck.model.events import Event, Text, Thinking, ToolResult, ToolUse
from quarterdeck.providers.failures import aside


class Timeouts(Struct, frozen=True):
    """In seconds. None is no limit."""

    handshake: float | None = 60
    session: float | None = 120
    first_progress: float | None = 300
    silence: float | None = 900
    tool: float | None = 1800
    cancel: float | None = 1

    def overrun(self, limit: str, *, tool: ToolUse | None = None) -> str:
        """What the CLI failed to do, to follow its name."""
        seconds = getattr(self, limit)
        span = "1 second" if seconds == 1 else f"{seconds:g} seconds"
        call = f"`{tool.name}`{aside(tool.summary)}" if tool else ""
        return {
            "handshake": f"did not answer within {span} of starting",
            "session": f"did not open its session within {span}",
            "first_progress": f"showed no sign of work within {span} of the prompt",
            "silence": f"was silent for {span} in the middle of its turn",
            "tool": f"waited {span} for its tool {call}",
            "cancel": f"did not answer the cancel within {span}",
        }[limit]


def how_to_raise(limit: str) -> str:
    return f"allow more with `qd limit set timeout.{limit} VALUE`"


class Watchdog:
    """Every limit counts from the last sign of work, so an event only has to note the time."""

    def __init__(self, timeouts: Timeouts, expired: Callable[[str, ToolUse | None], None]) -> None:
        self._timeouts = timeouts
        self._expired = expired
        self._timer: asyncio.TimerHandle | None = None
        self._since = 0.0
        self._has_worked = False
        self._tools: dict[str, ToolUse] = {}
        self._held_since: float | None = None

    def start(self) -> None:
        self._since, self._has_worked = self._now(), False
        self._tools.clear()
        self._check()

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def hold(self) -> None:
        """Time stands still until `release`."""
        self._held_since = self._now()

    def release(self) -> None:
        if self._held_since is not None:
            self._since += time.monotonic() - self._held_since
            self._held_since = None

    def progress(self) -> None:
        self._since, self._has_worked = self._now(), True

    def see(self, event: Event) -> bool:
        """Whether the event is a sign of work."""
        match event:
            case Text() | Thinking():
                self._tools.clear()  # it waits for none of them; some CLIs never report a call's end
            case ToolUse():
                self._tools[event.id] = event
            case ToolResult():
                self._tools.pop(event.id, None)
            case _:
                return False
        self.progress()
        return True

    def _now(self) -> float:
        return time.monotonic() if self._held_since is None else self._held_since

    def _check(self) -> None:
        timeouts = self._timeouts
        tool = next(reversed(self._tools.values()), None)
        limit = "tool" if tool else "silence" if self._has_worked else "first_progress"
        seconds = getattr(timeouts, limit)
        left = None if seconds is None else self._since + seconds - self._now()
        if left is not None and left <= 0:
            self._expired(limit, tool)
        # The next event may put a shorter limit in force.
        elif waits := [wait for wait in (left, timeouts.silence, timeouts.tool) if wait is not None]:
            self._timer = asyncio.get_running_loop().call_later(max(min(waits), 0.02), self._check)
