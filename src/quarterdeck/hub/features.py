"""Importing a feature declares its tables, operations and listeners. A new feature adds a line here."""

from quarterdeck.hub.accounts import agents, devices, members, people, tokens
from quarterdeck.hub.board import comments, first_screen, issues, projects
from quarterdeck.hub.core import feed
from quarterdeck.hub.core.operations import OPERATIONS
from quarterdeck.hub.core.store import metadata
from quarterdeck.hub.runs import attending, events, limits, runners, work
from quarterdeck.hub.search import board as board_search
from quarterdeck.hub.sharing import settings as sharing

FEATURES = (
    feed,
    first_screen,
    members,
    agents,
    tokens,
    devices,
    people,
    sharing,
    projects,
    issues,
    comments,
    board_search,
    events,
    runners,
    work,
    attending,
    limits,
)

__all__ = ["OPERATIONS", "metadata"]
