"""Turns what a CLI says about an error into a class of failure and one sentence for a person."""

import re

from quarterdeck.model.events import Failure
from quarterdeck.providers.transcript import clean, one_line

# The first match wins: an exhausted quota often comes with status 429 too.
WORDINGS: dict[Failure, str] = {
    "quota": r"quota|usage.?limit|spend.?limit|credit balance|billing|hit your .{0,20}limit",
    "rate_limit": r"\b(429|529)\b|rate.?limit|too many requests|overloaded|resource.exhausted",
    "sign_in": r"\b401\b|unauthori[sz]ed|authenticat|not (logged|signed) in|api.key",
    "context_full": r"prompt.(is.)?too.long|context.?(window|length)",
    "network": r"connection.?(error|failed|refused|reset)|ECONN|ENOTFOUND|fetch failed|stream.?disconnected",
}
TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
STDERR_NOISE = re.compile(r"\s*(at |Node\.js v|[\^~{}\s]*$)")  # stack frames and their decoration


class ProviderError(Exception):
    """A session cannot go on. The message is one sentence with the cause and the next step."""

    def __init__(self, failure: Failure, message: str) -> None:
        super().__init__(clean(message))
        self.failure: Failure = failure


class ResumeRefused(Exception):
    """The CLI does not know the session. No tool has run, so starting afresh is safe."""


def classify(error: str) -> Failure:
    """Only for text that is known to report an error. An agent's answer may discuss anything."""
    matches = (failure for failure, words in WORDINGS.items() if re.search(words, error, re.IGNORECASE))
    return next(matches, "provider")


def explain(failure: Failure, *, name: str, sign_in: str, detail: str) -> ProviderError:
    cause, next_step = {
        "sign_in": ("is not signed in", f"{sign_in}, then try again"),
        "quota": ("has used up its quota", "wait until it resets, or use another agent"),
        "rate_limit": ("was told to slow down", "try again in a while"),
        "network": ("cannot reach its model", "check the connection, then try again"),
        "context_full": ("has no room left in its context", "split the work into smaller issues"),
    }.get(failure, ("reported an error", "check that it works in a terminal, then try again"))
    return ProviderError(failure, f"{name} {cause}{aside(detail)}; {next_step}.")


def aside(detail: str) -> str:
    """A CLI's own words in brackets, to follow a cause."""
    words = one_line(detail, 400).rstrip(".")
    return f" ({words})" if words else ""


def last_words(stderr: str) -> str:
    """The end of stderr that a person can use."""
    lines = [line for line in TERMINAL_CODES.sub("", stderr).splitlines() if not STDERR_NOISE.match(line)]
    return " ".join(lines[-3:])[-400:]
