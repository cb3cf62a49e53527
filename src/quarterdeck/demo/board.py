"""Makes the demo's repository and files its issues."""

import asyncio
import sys
from pathlib import Path
from typing import Any

from quarterdeck.client.hub import Hub
from quarterdeck.demo.story import FILES, STORIES
from quarterdeck.git.command import Git
from quarterdeck.providers.catalog import Provider

AGENT = "demo"
STARTED_AT_ONCE = 2

# The demo's whole catalog, so that it cannot start a real CLI and spend money.
CATALOG = {
    AGENT: Provider(
        id=AGENT,
        name="Scripted demo agent",
        family="acp",
        argv=(sys.executable, "-P", "-m", "quarterdeck.demo.agent"),
    )
}


def fill(hub: Hub, folder: Path) -> dict[str, Any]:
    """Gives the project."""
    repository = folder / "tide-tables"
    asyncio.run(_create_repository(repository))
    project: dict[str, Any] = hub.call(
        "add_project", location=str(repository), key="TIDE", name="Tide tables (made up)"
    )
    for number, story in enumerate(STORIES):
        assignee = AGENT if number < STARTED_AT_ONCE else None
        fields = {
            "title": story.title,
            "body": story.body,
            "priority": story.priority,
            "labels": [story.label],
        }
        hub.call("create_issue", **fields, assignee=assignee)
    return project


async def _create_repository(folder: Path) -> None:
    folder.mkdir()
    for name, content in FILES.items():
        (folder / name).write_text(content)
    git = Git(folder).using("user.name=Demo", "user.email=demo@quarterdeck.invalid", "commit.gpgsign=false")
    await git.run("init", "-q", "--initial-branch=main")
    await git.run("add", ".")
    await git.run("commit", "-qm", "Start the made-up project")
