"""Turns what a CLI says about an error into a class of failure and one sentence for a person."""

import re
import time

from quarterdeck.model.events import Failure
from quarterdeck.providers.resets import seconds_until_reset
from quarterdeck.providers.transcript import clean, one_line

# The first match wins: an exhausted quota often comes with status 429 too.
WORDINGS: dict[Failure, str] = {
    "quota": r"(?<!disk )quota|usage.?limit|spend.?limit|credit balance|billing|hit your .{0,20}limit",
    "rate_limit": r"\b(429|529)\b|rate.?limit|too many requests|overloaded|resource.exhausted",
    "sign_in": r"\b401\b|unauthori[sz]ed|authenticat|not (logged|signed) in|api.key"
    r"|login failed|no LLM provider",
    "context_full": r"prompt.(is.)?too.long|context.?(window|length)|request.(is.)?too.large"
    r"|input token count.{0,30}exceeds",
    "network": r"connection.?(error|failed|refused|reset)|ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|fetch failed"
    r"|stream.?disconnected|request timed out",
    "session_busy": r"held by another process|active writer"
    r"|(session|thread|conversation)\b.{0,60}\b(in use|busy|locked)\b",
    "bad_version": r"method not found|unknown (method|variant `\w+/)|unsupported protocol",
}
STATUSES: dict[int, Failure] = {
    401: "sign_in",
    402: "quota",
    408: "network",
    413: "context_full",
    429: "rate_limit",
    529: "rate_limit",
}
PASSING: tuple[Failure, ...] = ("rate_limit", "network", "session_busy")
SERVER_FAULT = re.compile(
    r"(^|HTTP |status\W{0,3}(code\W{0,3})?|error\W{1,3})5\d\d\b"
    r"|internal server error|service unavailable|bad gateway|gateway time.?out",
    re.IGNORECASE,
)
LOST_SESSION = re.compile(
    r"(session|conversation|thread)( \S+)? not found|no session found|unknown session", re.IGNORECASE
)
TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
STDERR_NOISE = re.compile(r"\s*(at |Node\.js v|[\^~{}\s]*$)")  # stack frames and their decoration


class ProviderError(Exception):
    """A session cannot go on. The message is one sentence with the cause and the next step."""

    def __init__(
        self,
        failure: Failure,
        message: str,
        *,
        passing: bool = False,
        retry_after: float | None = None,
        spoils_session: bool = False,
    ) -> None:
        super().__init__(clean(message))
        self.failure: Failure = failure
        self.passing = passing or failure in PASSING
        """Worth another try after a pause."""
        self.retry_after = retry_after
        """Seconds until a quota or a rate limit resets, if the CLI said."""
        self.spoils_session = spoils_session or failure == "context_full"
        """Resuming the session would fail in the same way."""


class ResumeRefused(Exception):
    """The CLI does not know the session. No tool has run, so starting afresh is safe."""


def classify(error: str, status: int | None = None) -> Failure:
    """Only for text that is known to report an error. An agent's answer may discuss anything."""
    matches = (failure for failure, words in WORDINGS.items() if re.search(words, error, re.IGNORECASE))
    worded: Failure = next(matches, "provider")
    if status == 429 and worded == "quota":
        return worded
    return STATUSES.get(status or 0) or ("provider" if status and status >= 500 else worded)


def explain(
    failure: Failure | None,
    *,
    name: str,
    sign_in: str,
    detail: str,
    status: int | None = None,
    retry_after: float | None = None,
) -> ProviderError:
    """The evidence counts in this order: the class that the CLI named, the HTTP status, the wording."""
    failure = failure or classify(detail, status)
    cause, next_step = {
        "sign_in": ("is not signed in", f"{sign_in}, then try again"),
        "quota": ("has used up its quota", "wait until it resets, or use another agent"),
        "rate_limit": ("was told to slow down", "try again in a while"),
        "network": ("cannot reach its model", "check the connection, then try again"),
        "context_full": ("has no room left in its context", "split the work into smaller issues"),
        "session_busy": ("has the session open elsewhere", "close it there, then try again"),
        "bad_version": ("does not speak the protocol that Quarterdeck needs", "try another version of it"),
    }.get(failure, ("reported an error", "check that it works in a terminal, then try again"))
    if passing := failure == "provider" and (status >= 500 if status else bool(SERVER_FAULT.search(detail))):
        cause, next_step = "met a fault in its model's service", "try again in a while"
    if failure not in ("quota", "rate_limit"):
        retry_after = None
    elif retry_after is None:
        retry_after = seconds_until_reset(detail[:4000], time.time())
    message = f"{name} {cause}{aside(detail)}; {next_step}."
    return ProviderError(failure, message, passing=passing, retry_after=retry_after)


def aside(detail: str) -> str:
    """A CLI's own words in brackets, to follow a cause."""
    words = one_line(detail, 400).rstrip(".")
    return f" ({words})" if words else ""


def last_words(stderr: str) -> str:
    """The end of stderr that a person can use."""
    lines = [line for line in TERMINAL_CODES.sub("", stderr).splitlines() if not STDERR_NOISE.match(line)]
    return " ".join(lines[-3:])[-400:]
