"""Importing a feature declares its tables, operations and listeners. A new feature adds a line here."""

from quarterdeck.hub.accounts import agents, devices, members, people, tokens
from quarterdeck.hub.board import (
    activity,
    attachments,
    comments,
    discussion,
    first_screen,
    issues,
    labels,
    listing,
    projects,
    properties,
    statuses,
    views,
)
from quarterdeck.hub.core import feed
from quarterdeck.hub.core.operations import OPERATIONS
from quarterdeck.hub.core.store import metadata
from quarterdeck.hub.inbox import causes, subscriptions
from quarterdeck.hub.runs import attending, events, limits, runners, usage, work
from quarterdeck.hub.search import board as board_search
from quarterdeck.hub.sharing import settings as sharing
from quarterdeck.hub.transfer import exporting, importing

FEATURES = (
    feed,
    first_screen,
    members,
    agents,
    tokens,
    devices,
    people,
    sharing,
    causes,
    subscriptions,
    projects,
    issues,
    listing,
    statuses,
    labels,
    properties,
    views,
    activity,
    comments,
    board_search,
    importing,
    exporting,
    discussion,
    attachments,
    events,
    runners,
    work,
    attending,
    limits,
    usage,
)

__all__ = ["OPERATIONS", "metadata"]
