"""What the hub and a runner say to each other over the runner's WebSocket."""

from msgspec import Struct

from quarterdeck.model.events import Event, Failure, Usage
from quarterdeck.model.records import (
    Attachment,
    Changes,
    Checkup,
    Comment,
    Issue,
    Member,
    Project,
    ProviderStatus,
    Request,
    Room,
    Run,
    Secrets,
    Status,
)

HEARTBEAT_SECONDS = 5
REFUSED = 4000  # plus an HTTP status: the code with which the hub closes a WebSocket that it refuses
MAX_PATCH_BYTES = 32 << 20
MAX_MESSAGE_BYTES = 64 << 20  # a patch in base64, with room to spare


class Claim(Struct, frozen=True):
    """One attempt at a run: what a lease is held on."""

    run: str
    attempt: int


class Resume(Struct, frozen=True):
    """What a later run needs to continue a provider session."""

    provider: str
    session_id: str
    heard: int
    """The number of the newest comment that the session has been given."""
    issue_digest: str
    """Tells whether the issue's text has changed since the session saw it."""
    totals: Usage = Usage()
    """The CLI's running totals for the session, where it reports those."""


class Delivered(Struct, frozen=True):
    branch: str
    changes: Changes
    patch: bytes | None
    """None when it is larger than MAX_PATCH_BYTES."""


class Blocker(Struct, frozen=True):
    key: str
    title: str
    status: Status
    branch: str | None


class Tagged(Struct, tag=True, frozen=True):
    pass


# From the runner.


class Hello(Tagged, frozen=True):
    name: str
    slots: int
    providers: tuple[ProviderStatus, ...]
    holding: tuple[Claim, ...]
    room: Room | None = None
    sandbox: str | None = None


class Heartbeat(Tagged, frozen=True):
    """Renews the leases of the runner's runs."""

    providers: tuple[ProviderStatus, ...]
    """So that a CLI that was installed a moment ago gets its agent."""
    room: Room | None = None


class Drain(Tagged, frozen=True):
    """The runner is about to stop, and wants no more runs."""


class Report(Tagged, frozen=True):
    """Events in order. Those that the hub already has are skipped, so sending again is safe."""

    claim: Claim
    events: list[Event]


class Finish(Tagged, frozen=True):
    """Sent after an attempt's last event, once its processes have ended and its work is delivered."""

    claim: Claim
    answers: tuple[str, ...] = ()
    """The agent's last words in each turn."""
    question: str | None = None
    failure: Failure | None = None
    message: str | None = None
    passing: bool = False
    """The failure may be over by another try."""
    retry_after: float | None = None
    """Seconds until the provider's limit resets."""
    paused: bool = False
    """The interruption was asked for, so it does not count against the run."""
    unanswered: bool = False
    """It gave up waiting for the answer to a request."""
    seconds: float = 0
    heard: int | None = None
    """The number of the newest comment that the agent was given. None if it was given no prompt."""
    resume: Resume | None = None
    session_lost: bool = False
    """The issue's earlier session must not be tried again."""
    delivered: Delivered | None = None
    notices: tuple[str, ...] = ()
    """Things that a person should know about the delivery."""


class Examined(Tagged, frozen=True):
    checkup: Checkup


FromRunner = Hello | Heartbeat | Examined | Drain | Report | Finish

# From the hub.


class Start(Tagged, frozen=True):
    claim: Claim
    token: str
    last_event: int
    project: Project
    issue: Issue
    thread: tuple[Comment, ...]
    agent: Member
    secrets: Secrets
    run: Run
    limits: dict[str, float | None]
    resume: Resume | None
    attachments: tuple[Attachment, ...] = ()
    blockers: tuple[Blocker, ...] = ()


class Tell(Tagged, frozen=True):
    """Comments that were written since the run started."""

    claim: Claim
    comments: tuple[Comment, ...]
    last_message: int
    """The newest of them that is meant for the agent. It needs another turn unless it has heard that."""
    attachments: tuple[Attachment, ...] = ()
    """All that the issue has by now."""


class Stop(Tagged, frozen=True):
    claim: Claim


class Park(Tagged, frozen=True):
    """A stop that may wait a while for the end of a tool call."""

    claim: Claim


class Answer(Tagged, frozen=True):
    claim: Claim
    request: Request


class Settled(Tagged, frozen=True):
    """The hub has stored this attempt's finish, or will never take it. The spool can go."""

    claim: Claim


class Projects(Tagged, frozen=True):
    """All projects, so that the runner can have a checkout ready for each."""

    projects: tuple[Project, ...]


class Examine(Tagged, frozen=True):
    """Asks for a checkup. That starts each CLI, so a runner never does it unasked."""


FromHub = Examine | Start | Tell | Answer | Stop | Park | Settled | Projects
