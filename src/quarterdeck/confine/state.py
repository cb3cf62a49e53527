"""Sorts what a CLI keeps in the user's home into settings, which agents get, and the user's own records.

It goes by names, because most CLIs are known only from their documentation. A folder with an unknown name
is left for the agent's CLI to make afresh, since a CLI that cannot write its sessions does not work at all.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from quarterdeck.confine.places import UserHome, entries, parents_of
from quarterdeck.providers.catalog import Provider

RECORDS = re.compile(
    r"(.*[-_.])?(sessions?|histor(y|ies)|transcripts?|conversations?|chats?|threads?|projects|logs?|todos"
    r"|tasks|plans|checkpoints?|snapshots?|backups?|te?mp|debug|caches?|storage|memor(y|ies)|locks?|ide)"
    r"([-_.].*)?|.*\.(jsonl|pid|bak|(db|sqlite3?)(-\w+)?)",
    re.IGNORECASE,
)
SETTINGS_FOLDERS = re.compile(
    r"agents|droids|commands|prompts|skills|rules|instructions|steering|hooks|plugins?|extensions|tools?"
    r"|policies|modes?|recipes|workflows|output-styles|themes|bin|scripts|node_modules|command|skill"
)
NESTED_STATE = re.compile(r"config|settings|profiles")
SETTINGS_FILES = re.compile(r"\.?(settings|config|mcp|hooks).*\.(jsonc?|toml|ya?ml)|\.env")
MAX_SETTINGS_BYTES = 16 << 20


@dataclass
class State:
    """Paths relative to the home folder."""

    folders: list[str] = field(default_factory=list)
    """Real folders in the agent's home, with nothing of the user's but what the next two list."""
    settings_files: list[str] = field(default_factory=list)
    settings_folders: list[str] = field(default_factory=list)
    records: list[str] = field(default_factory=list)
    """The user's transcripts, logs and databases."""


def survey(provider: Provider | None, user: UserHome) -> State:
    state = State()
    if provider is None:
        return state
    holders = parents_of((*provider.login, *provider.state))

    def sort(part: str, place: Path) -> None:
        is_listed = part in provider.state or part in holders
        if part in provider.login:
            return
        if not is_listed and RECORDS.fullmatch(place.name):
            state.records.append(part)
        elif place.is_file():
            if place.stat().st_size <= MAX_SETTINGS_BYTES:
                state.settings_files.append(part)
        elif place.is_dir() and (is_listed or NESTED_STATE.fullmatch(place.name)):
            state.folders.append(part)
            for entry in entries(place):
                if (inner := f"{part}/{entry.name}") not in provider.state:
                    sort(inner, entry)
        elif SETTINGS_FOLDERS.fullmatch(place.name):
            state.settings_folders.append(part)

    for part in provider.state:
        sort(part, user.place(part))
    return state
