"""The budgets and time limits that bound unattended work: their names, defaults and spelling."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from quarterdeck.model.errors import Invalid
from quarterdeck.model.events import Payer, Usage

Unit = Literal["count", "dollars", "seconds"]
Limits = Mapping[str, float | None]
"""The value in force for each name. None is no limit."""

MINUTE, HOUR = 60, 3600
MAX_VALUE = {"count": 1e12, "dollars": 1e8, "seconds": 365 * 24 * HOUR}


class Rule(NamedTuple):
    unit: Unit
    default: float
    meaning: str


RULES = {
    "run.tokens": Rule("count", 10e6, "Tokens of one run"),
    "run.cost": Rule("dollars", 20, "Money billed for one run"),
    "run.time": Rule("seconds", 4 * HOUR, "Working time of one run"),
    "issue.tokens": Rule("count", 50e6, "Tokens of all runs on an issue"),
    "issue.cost": Rule("dollars", 50, "Money billed for an issue"),
    "issue.runs": Rule("count", 50, "Runs on an issue"),
    "issue.time": Rule("seconds", 24 * HOUR, "Working time on an issue"),
    "agent.tokens": Rule("count", 200e6, "Tokens of an agent in a day"),
    "agent.cost": Rule("dollars", 100, "Money billed for an agent in a day"),
    "agent.runs": Rule("count", 500, "Runs of an agent in a day"),
    "agent.time": Rule("seconds", 100 * HOUR, "Working time of an agent in a day"),
    "workspace.tokens": Rule("count", 500e6, "Tokens of all agents in a day"),
    "workspace.cost": Rule("dollars", 200, "Money billed for all agents in a day"),
    "workspace.runs": Rule("count", 1000, "Runs of all agents in a day"),
    "workspace.time": Rule("seconds", 200 * HOUR, "Working time of all agents in a day"),
    "hops": Rule("count", 8, "Agents waking agents, since a person acted"),
    "retries": Rule("count", 3, "Further tries after a passing fault"),
    "retry.delay": Rule("seconds", 5, "The first pause before such a try"),
    "slice": Rule("seconds", 30 * MINUTE, "A run's turn in a slot while others wait"),
    "timeout.checkout": Rule("seconds", 30 * MINUTE, "Preparing the checkout, with setup"),
    "timeout.handshake": Rule("seconds", 60, "The CLI's first answer"),
    "timeout.session": Rule("seconds", 120, "Opening or resuming a session"),
    "timeout.first_progress": Rule("seconds", 5 * MINUTE, "The first sign of work after a prompt"),
    "timeout.silence": Rule("seconds", 15 * MINUTE, "Silence in a turn"),
    "timeout.tool": Rule("seconds", 30 * MINUTE, "One tool call"),
    "timeout.cancel": Rule("seconds", 1, "The CLI's answer to a cancel"),
    "timeout.permission": Rule("seconds", 10 * MINUTE, "Holding a slot for a person's leave"),
}

_FACTORS: dict[Unit, dict[str, float]] = {
    "count": {"": 1, "k": 1e3, "m": 1e6, "b": 1e9},
    "dollars": {"": 1},
    "seconds": {"": 1, "s": 1, "m": MINUTE, "min": MINUTE, "h": HOUR, "d": 24 * HOUR},
}
_EXAMPLES = {"count": "50, 200k or 1.5M", "dollars": "20 or 0.50", "seconds": "90s, 30m or 2h"}
_AMOUNT = re.compile(r"((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?) ?([a-z]*)", re.ASCII)


def rule_named(name: str) -> Rule:
    if name not in RULES:
        raise Invalid(f"There is no limit {name[:80]!r}; `qd limit list` shows the names.")
    return RULES[name]


def parse(name: str, written: str | float | None) -> float | None:
    """A number is a count, dollars or seconds."""
    unit = rule_named(name).unit
    if isinstance(written, str):
        words = written.strip().lower().removeprefix("$" if unit == "dollars" else "")
        if words == "none":
            return parse(name, None)
        amount = _AMOUNT.fullmatch(words)
        if not amount or amount[2] not in _FACTORS[unit]:
            raise Invalid(f"{written[:80]!r} is no value for {name}; write it like {_EXAMPLES[unit]}.")
        written = round(float(amount[1].replace(",", "")) * _FACTORS[unit][amount[2]], 6)
    if written is None:
        if name in ("retries", "retry.delay", "timeout.cancel"):
            raise Invalid(f"{name} cannot be lifted; give a value like {_EXAMPLES[unit]}.")
    elif not 0 <= written <= MAX_VALUE[unit]:
        raise Invalid(f"{name} must be between 0 and {spell(name, MAX_VALUE[unit])}.")
    elif unit == "count" and written % 1:
        raise Invalid(f"{name} must be a whole number.")
    elif unit == "seconds" and not written:
        raise Invalid(f"{name} must be more than 0; `none` lifts it.")
    return written


def spell(name: str, value: float | None) -> str:
    unit = RULES[name].unit
    if value is None:
        return "none"
    if unit == "dollars":
        return f"${value:,.{2 if value >= 0.01 or not value else 4}f}"
    if unit == "count":
        return f"{value / 1e6:,g}M" if value >= 1e6 and not value % 1e5 else f"{value:,.0f}"
    suffix = "h" if value >= HOUR else "m" if value >= 2 * MINUTE else "s"
    return f"{round(value / _FACTORS[unit][suffix], 2):g}{suffix}"


def billed_ticks(usage: Usage, payer: Payer | None) -> int | None:
    """A subscription's cost is only what the same work would have cost by use."""
    return None if payer == "subscription" else usage.cost_ticks


def used_up(limits: Limits, used: Mapping[str, float | None]) -> str | None:
    """The name of the first limit that is reached. An unknown amount reaches none."""
    reached = (
        name
        for name, amount in used.items()
        if amount is not None and (limit := limits[name]) is not None and amount >= limit
    )
    return next(reached, None)
