"""What a workspace holds. Records travel whole in the change feed.

A member's name and a project's key never change once used, so records refer to them directly.
"""

from datetime import date
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from quarterdeck.model.events import Failure, Payer, RunState, Usage
from quarterdeck.model.time import Timestamp

Status = Literal["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"]
Priority = Literal["urgent", "high", "medium", "low", "none"]
Mode = Literal["auto", "ask", "read_only", "unconfined"]
PropertyType = Literal["text", "number", "select", "multi_select", "date", "checkbox", "url", "member"]
PropertyValue = str | int | float | bool | tuple[str, ...]
Layout = Literal["board", "list", "table", "swimlane", "timeline"]
Grouping = Literal["status", "priority", "assignee", "project", "parent", "label"]
Order = Literal["created", "updated", "priority", "due", "rank"]

Name = Annotated[str, Meta(max_length=200, pattern=r"^[^\x00]*$")]
"""Something to look up: a key, an id or a member's name."""
Names = Annotated[tuple[Name, ...], Meta(max_length=50)]


class Record(Struct, frozen=True, kw_only=True):
    id: str
    created_at: Timestamp


class Personal(Record, frozen=True, kw_only=True):
    owner: str | None
    """The only member whose state and feed have it. None if everyone's do. It never changes."""


class OtherVersion(Struct, frozen=True):
    """An edit to a text that someone else had changed meanwhile."""

    id: str
    field: str
    text: str
    author: str
    at: Timestamp


class Rewritable(Record, frozen=True, kw_only=True):
    other_versions: tuple[OtherVersion, ...] = ()


class Confined(Record, frozen=True, kw_only=True):
    """What an agent, or a project's commands, get beyond what the sandbox gives."""

    may_read: tuple[str, ...] = ()
    may_write: tuple[str, ...] = ()
    """Paths on the runner's machine."""
    passed_env: tuple[str, ...] = ()
    """Names of variables in the runner's environment."""


class Member(Confined, frozen=True, kw_only=True):
    """A person or an agent. The fields after `archived` are for agents."""

    name: str
    kind: Literal["person", "agent"]
    archived: bool = False
    provider: str | None = None
    model: str | None = None
    effort: str | None = None
    """The reasoning level, as the CLI names it."""
    command: str | None = None
    arguments: tuple[str, ...] = ()
    """Follow the provider's own."""
    instructions: str = ""
    mode: Mode = "auto"
    """`auto` approves tools inside the sandbox, and asks a person where there is none."""
    payer: Payer | None = None
    """Which pays where the CLI has both. By default the subscription."""
    last_payer: Payer | None = None
    """Which paid for its newest run."""
    env_names: tuple[str, ...] = ()
    server_names: tuple[str, ...] = ()
    """Of its own variables and MCP servers. These may hold secrets, so only the runner gets the rest."""
    discovered: bool = False
    """Made by Quarterdeck for an installed CLI, and not edited since."""


class ToolServer(Struct, frozen=True, forbid_unknown_fields=True):
    """An MCP server, as `.mcp.json` files describe one: a command or a URL."""

    type: Literal["stdio", "http", "sse"] | None = None
    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    url: str | None = None
    headers: dict[str, str] = {}


class Secrets(Struct, frozen=True):
    """The settings of an agent that are stored encrypted."""

    env: dict[str, str] = {}
    servers: dict[str, ToolServer] = {}


class Project(Confined, frozen=True, kw_only=True):
    key: str
    name: str
    location: str
    """A folder on the runner's machine, or a clone URL."""
    setup: str | None = None
    check: str | None = None
    proposed_setup: str | None = None
    """Guessed from lock files. It does not run until a person makes it the setup command."""
    proposed_check: str | None = None
    copy_files: tuple[str, ...] = ()
    """Patterns of ignored files, such as `.env`, that checkouts get a copy of."""


class Changes(Struct, frozen=True):
    """What an issue's branch holds."""

    base: str | None
    """The commit that the agent's work sits on. None in a repository with no commit."""
    tip: str
    commits: int
    files: int
    additions: int
    deletions: int
    builds_on_uncommitted: tuple[str, ...] = ()
    """Files whose uncommitted changes had to go onto the branch, below the agent's commits."""


class Issue(Rewritable, frozen=True, kw_only=True):
    key: str
    project: str
    title: str
    body: str = ""
    status: Status = "todo"
    custom_status: str | None = None
    """The name of one whose group is `status`."""
    blocked_reason: str | None = None
    priority: Priority = "none"
    labels: tuple[str, ...] = ()
    assignee: str | None = None
    creator: str
    parent: str | None = None
    """The key of the issue that this is a sub-issue of."""
    blocked_by: tuple[str, ...] = ()
    duplicate_of: str | None = None
    start: date | None = None
    due: date | None = None
    rank: str | None = None
    """Its place in the manual order: the digits of a hexadecimal fraction. None stands for its id."""
    properties: dict[str, PropertyValue] = {}
    subscribers: tuple[str, ...] = ()
    """People, never agents."""
    branch: str | None = None
    changes: Changes | None = None
    updated_at: Timestamp


class Comment(Rewritable, frozen=True, kw_only=True):
    issue: str
    number: int
    """Its place in the issue's thread, from 1."""
    author: str
    """A member's name, or `quarterdeck` for a notice."""
    kind: Literal["comment", "question", "answer", "notice"] = "comment"
    """An `answer` is an agent's last words in a turn."""
    body: str
    run: str | None = None
    reply_to: str | None = None
    thread: str | None = None
    """The id of its thread's first comment. None for that comment itself."""
    resolved_by: str | None = None
    """On a thread's first comment."""
    reactions: dict[str, tuple[str, ...]] = {}
    """By emoji, the members who gave it."""
    edited_at: Timestamp | None = None
    deleted: bool = False
    """It has lost its text, but keeps its number and its replies."""


class Attachment(Record, frozen=True, kw_only=True):
    issue: str
    name: str
    digest: str
    """The SHA-256 of its content, which is served at `/api/files/DIGEST`."""
    size: int
    media_type: str
    """That of a raster image, or else `application/octet-stream`."""
    author: str


class CustomStatus(Record, frozen=True, kw_only=True):
    name: str
    group: Status
    colour: str | None = None


class Label(Record, frozen=True, kw_only=True):
    """Issues can also carry a label that has no record."""

    name: str
    colour: str | None = None


class Property(Record, frozen=True, kw_only=True):
    name: str
    type: PropertyType
    options: tuple[str, ...] = ()


class Filters(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """An issue must match every filter, and any item of a list."""

    project: Name | None = None
    status: Names = ()
    open: bool | None = None
    priority: Annotated[tuple[Priority, ...], Meta(max_length=5)] = ()
    assignee: Name | Names | None = None
    assigned: bool | None = None
    creator: Name | None = None
    subscriber: Name | None = None
    label: Name | Names | None = None
    parent: Name | None = None
    blocked_by: Name | None = None
    blocked: Annotated[bool, Meta(description="Has an open blocker.")] | None = None
    due_from: date | None = None
    due_until: date | None = None
    updated_since: date | None = None
    properties: dict[Name, PropertyValue] = {}


class View(Personal, frozen=True, kw_only=True):
    name: str
    layout: Layout = "list"
    filters: Filters = Filters()
    group_by: Grouping | None = None
    order: Order = "created"
    descending: bool = False


class Pin(Personal, frozen=True, kw_only=True):
    issue: str | None = None
    view: str | None = None
    """The view's id."""


class Request(Struct, frozen=True):
    """A tool that an agent wants to use. The transcript has its whole input."""

    id: str
    tool: str
    summary: str
    digest: str
    allowed: bool | None = None
    by: str | None = None


class Run(Record, frozen=True, kw_only=True):
    issue: str
    agent: str
    cause: Literal["assigned", "comment", "opened"]
    """`opened` is a person at work in the agent's session, in the CLI's own interface."""
    state: RunState = "queued"
    failure: Failure | None = None
    """Also set while the run waits to try again."""
    message: str | None = None
    """Why it failed, in a sentence."""
    reason: str | None = None
    """Why it is queued or waiting. The change feed leaves out the reasons that follow from other records: no
    runner, no free slot, and another run on the issue."""
    budget: str | None = None
    """The name of the budget that holds it."""
    blockers: tuple[str, ...] = ()
    """The keys of the open issues that hold it."""
    summoned: bool = False
    """A person addressed the agent directly, so blockers do not hold it."""
    due_at: Timestamp | None = None
    """When it goes on by itself."""
    question: str | None = None
    requests: tuple[Request, ...] = ()
    usage: Usage = Usage()
    models: dict[str, Usage] = field(default_factory=dict)
    """The usage of each model that the provider named."""
    payer: Payer | None = None
    sandbox: str | None = None
    seconds: float = 0
    """The working time of the attempts that have ended."""
    attempt: int = 0
    """Goes up each time a runner takes the run. Reports about an earlier attempt are refused."""
    interruptions: int = 0
    retries: int = 0
    hops: int = 0
    """How many agents woke each other, in a chain, since a person last acted."""
    last_message: int = 0
    """The number of the newest comment that was meant for this run."""
    turn_at: Timestamp
    """Its place in the queue: when it was queued, less a head start for the issue's priority."""
    stopping: bool = False
    pausing: Literal["budget", "slice", "opened"] | None = None
    """Why it is being stopped, to go on later."""
    runner: str | None = None
    started_at: Timestamp | None = None
    claimed_at: Timestamp | None = None
    """When the newest attempt began."""
    ended_at: Timestamp | None = None


class ProviderStatus(Struct, frozen=True):
    """One row of a runner's catalog, as found on its machine."""

    id: str
    name: str
    family: str
    installed: bool
    verified: Literal["real", "recording", "docs"]
    install: str | None = None
    """A command that installs the CLI."""
    needs_command: bool = False
    """It stands for a whole family, so each agent names its own program."""
    opens: bool = False
    """`qd run open` knows how to start its own interface."""


class Room(Struct, frozen=True):
    """A runner can take fewer agents at once than it has slots."""

    agents: int
    lacks: Literal["memory", "disk space"]


class SignIn(Struct, frozen=True):
    provider: str
    signed_in: bool | None
    """None where only a run shows it."""
    payer: Payer | None
    advice: str
    """How to sign in."""


class Checkup(Struct, frozen=True):
    at: Timestamp
    sandbox_gaps: tuple[str, ...]
    sign_ins: tuple[SignIn, ...]
    """Of the installed CLIs."""


class Runner(Record, frozen=True, kw_only=True):
    name: str
    online: bool
    slots: int
    room: Room | None = None
    sandbox: str | None = None
    providers: tuple[ProviderStatus, ...] = ()
    examining: bool = False
    """A person has asked for a new checkup."""
    checkup: Checkup | None = None


class Limit(Record, frozen=True, kw_only=True):
    """A budget or time limit that a person has set, for the workspace or for one agent or issue."""

    name: str
    agent: str | None = None
    issue: str | None = None
    value: float | None
    """None lifts the limit."""


InboxKind = Literal["question", "permission", "budget", "failure", "review", "mention"]


class InboxItem(Personal, frozen=True, kw_only=True):
    """Something that needs its owner. It is removed once that is dealt with."""

    kind: InboxKind
    issue: str
    actor: str
    run: str | None = None
    comment: str | None = None
    """The id of the comment that mentions the owner. None if the issue's body does."""
    budget: str | None = None
    """Which and whose. `run` is one of those that it holds."""
    read: bool = False
    done_at: Timestamp | None = None


class State(Struct, kw_only=True):
    """A workspace's records: all of them, or those that changed after a cursor, oldest change first."""

    workspace: str
    cursor: int
    stamp: str
    """Tells this cursor from the same number in another history, as after a backup was restored."""
    members: list[Member]
    projects: list[Project]
    issues: list[Issue]
    comments: list[Comment]
    attachments: list[Attachment]
    statuses: list[CustomStatus]
    labels: list[Label]
    properties: list[Property]
    views: list[View]
    pins: list[Pin]
    runs: list[Run]
    runners: list[Runner]
    limits: list[Limit]
    inbox: list[InboxItem]
    removed: list[str]
    """Ids of records that are gone."""
