"""Arguments that several commands take, with their shell completion."""

import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from quarterdeck.client.hub import Hub
from quarterdeck.model.errors import Invalid, QuarterdeckError

MAX_FILE_BYTES = 1 << 20
# So that a Markdown list, which starts with a dash, is text.
TEXT_MAY_START_WITH_DASH = {"ignore_unknown_options": True, "help_option_names": ["--help"]}

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def _completing(operation: str, field: str, **filters: object) -> Completer:
    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        try:
            names = [record[field] for record in Hub().call(operation, **filters)]
        except QuarterdeckError:
            return []
        return [name for name in names if name.lower().startswith(typed.lower())]

    return complete


issue_keys = _completing(
    "list_issues", "key", limit=1000, status=["todo", "in_progress", "in_review", "blocked"]
)
member_names = _completing("list_members", "name")
project_keys = _completing("list_projects", "key")
custom_statuses = _completing("list_statuses", "name")
run_ids = _completing("list_runs", "id")

issue_argument = click.argument("key", envvar="QD_ISSUE", shell_complete=issue_keys)


def given(**options: object) -> dict[str, Any]:
    """The options that were used. An empty text clears a setting."""
    return {name: value or None for name, value in options.items() if value is not None and value != ()}


def read_text(file: str) -> str:
    """`-` is standard input."""
    name = "Standard input" if file == "-" else file
    with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise Invalid(f"{name} is over {MAX_FILE_BYTES >> 20} MiB, which is too long for the board.")
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Invalid(f"{name} is not UTF-8 text (line {line}); save it as UTF-8.") from None


def project_here(hub: Hub) -> str | None:
    """The key of the innermost project that holds the current folder, within the same repository."""
    here = Path.cwd()
    keys = {project["location"]: project["key"] for project in hub.call("list_projects")}
    for folder in (here, *here.parents):
        if str(folder) in keys or (folder / ".git").exists():
            return keys.get(str(folder))
    return None
