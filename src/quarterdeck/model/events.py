"""The one stream of events that every provider's output becomes."""

from typing import Literal

from msgspec import Struct

from quarterdeck.model.time import Timestamp

RunState = Literal["queued", "running", "waiting", "succeeded", "failed", "cancelled"]

Failure = Literal[
    "missing_cli",
    "sign_in",
    "quota",
    "rate_limit",
    "network",
    "context_full",
    "bad_version",  # the CLI rejects an argument or a method that its family needs
    "session_busy",  # the session exists, but cannot be resumed just now
    "provider",  # any other error that the CLI reported
    "crash",  # the CLI ended, or broke its protocol, before it finished the turn
    "timeout",
    "budget",
    "sandbox",  # the agent cannot be held to its mode on this machine
    "disk_full",
    "checkout",
    "setup",
    "delivery",
    "interrupted",  # the runner stopped or was lost
]

Payer = Literal["subscription", "api_key"]


class Usage(Struct, frozen=True):
    """What was spent. None means unknown, which is not the same as zero."""

    input_tokens: int | None = None
    """Not counting cached tokens."""
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_ticks: int | None = None
    """A tick is 1e-10 USD."""
    estimated_ticks: int | None = None
    """The part of the cost that comes from a price list, and not from the provider."""

    @property
    def tokens(self) -> int:
        """As budgets count them: a cached token costs about a tenth of a fresh one."""
        return (self.input_tokens or 0) + (self.output_tokens or 0) + (self.cached_tokens or 0) // 10

    def __add__(self, other: "Usage") -> "Usage":
        pairs = ((getattr(self, name), getattr(other, name)) for name in self.__struct_fields__)
        return Usage(*(None if a is None and b is None else (a or 0) + (b or 0) for a, b in pairs))


class BaseEvent(Struct, tag_field="type", kw_only=True):
    seq: int = 0
    """The event's place in its run, from 1, with no gaps."""
    at: Timestamp = ""


class Started(BaseEvent, tag="started"):
    """The agent's process is about to start."""

    sandbox: str | None
    """What confines it, such as `Landlock`."""
    payer: Payer | None


class Prompt(BaseEvent, tag="prompt"):
    """What the agent was told."""

    text: str


class Text(BaseEvent, tag="text"):
    """The agent's own words as they arrive. Consecutive pieces join with nothing between them."""

    text: str


class Thinking(BaseEvent, tag="thinking"):
    """Reasoning, in pieces like text."""

    text: str


class ToolUse(BaseEvent, tag="tool_use"):
    id: str
    name: str
    summary: str
    """One line for a folded view: the command, or the file."""
    input: str


class ToolResult(BaseEvent, tag="tool_result"):
    id: str
    """The id of the tool use that this answers."""
    output: str
    failed: bool = False


class Spent(BaseEvent, tag="usage"):
    """Usage since the last such event, never a running total. It is negative where the provider's own figure
    takes an estimate back."""

    usage: Usage
    model: str | None = None


class Permission(BaseEvent, tag="permission"):
    """The agent waits for a person's leave to use a tool."""

    id: str
    tool: str
    summary: str
    input: str
    digest: str
    """The same for the same tool and input."""


class Verdict(BaseEvent, tag="verdict"):
    id: str
    """The id of the permission request that this closes."""
    allowed: bool
    by: str | None
    """None if the agent withdrew the request."""


class Question(BaseEvent, tag="question"):
    """The agent needs a person's answer to go on."""

    text: str


class Note(BaseEvent, tag="note"):
    """Quarterdeck's own words, such as a retry or a file that was left out."""

    text: str


class Outcome(BaseEvent, tag="outcome"):
    """Closes an attempt. The state is `queued` when another follows."""

    state: RunState
    failure: Failure | None = None
    message: str | None = None


Event = (
    Started
    | Prompt
    | Text
    | Thinking
    | ToolUse
    | ToolResult
    | Spent
    | Permission
    | Verdict
    | Question
    | Note
    | Outcome
)
