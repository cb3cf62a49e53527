"""qd project"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from quarterdeck.cli.arguments import given, project_here, project_keys
from quarterdeck.cli.grants import edited_grants, grant_options, revoke_option
from quarterdeck.cli.output import Json, json_option, print_json, report, say, table
from quarterdeck.client.hub import Hub
from quarterdeck.model.errors import Invalid

key_argument = click.argument("key", shell_complete=project_keys)


def settings_options(command: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.option("--name"),
        click.option(
            "--setup", metavar="CMD", help="Installs dependencies in a checkout, before the agent starts."
        ),
        click.option("--check", metavar="CMD", help="Tests a change. Agents are told to run it."),
        click.option(
            "--copy", metavar="PATTERN", multiple=True, help="Ignored files that agents get, such as .env."
        ),
        *grant_options("setup"),
        json_option,
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.group()
def project() -> None:
    """Add repositories, and set their commands."""


@project.command()
@click.argument("location", metavar="PATH", type=click.Path(readable=False))
@click.option("--key", help="Starts the keys of its issues, as in KEY-1.")
@settings_options
def add(location: str, as_json: bool, copy: tuple[str, ...], **settings: Any) -> None:
    """Add a repository, a folder inside one, or a clone URL."""
    added = Hub().call("add_project", **inspect(location), **given(**settings), **_copied(copy))
    report(as_json, added, f"Added {added['name']} as {added['key']}.")
    mention_proposals(added)


@project.command()
@key_argument
@click.option("--path", type=click.Path(readable=False), help="Where the repository has moved to.")
@revoke_option
@settings_options
def edit(
    key: str, path: str | None, as_json: bool, copy: tuple[str, ...], revoke: tuple[str, ...], **settings: Any
) -> None:
    """Change a project. An empty value clears a setting."""
    moved = {"location": inspect(path)["location"]} if path else {}
    hub, fields = Hub(), given(**settings)
    fields |= edited_grants(hub.call("show_project", key=key), fields, revoke)
    changed = hub.call("update_project", key=key, **fields, **_copied(copy), **moved)
    report(as_json, changed, f"Changed {changed['key']}.")


@project.command()
@key_argument
@json_option
def confirm(key: str, as_json: bool) -> None:
    """Accept the commands that were proposed from the lock files."""
    hub = Hub()
    found = hub.call("show_project", key=key)
    accepted = {name: found[f"proposed_{name}"] for name in ("setup", "check") if found[f"proposed_{name}"]}
    changed = hub.call("update_project", key=key, **accepted)
    lines = [f"The {name} command of {changed['key']} is: {command}" for name, command in accepted.items()]
    report(as_json, changed, "\n".join(lines) or f"Nothing is proposed for {changed['key']}.")


@project.command()
@key_argument
@json_option
def remove(key: str, as_json: bool) -> None:
    """Remove a project that has no issues."""
    report(as_json, Hub().call("remove_project", key=key), f"Removed {key.upper()}.")


@project.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the projects."""
    projects = Hub().call("list_projects")
    if as_json:
        print_json(projects)
        return
    rows = ((p["key"], p["name"], p["location"], p["setup"], p["check"]) for p in projects)
    empty = "No projects yet; `qd project add PATH` adds one."
    table(("Key", "Name", "Location", "Setup", "Check"), rows, empty=empty, wide="Location")
    for listed in projects:
        mention_proposals(listed)


def inspect(location: str, *, whole_repository: bool = False) -> Json:
    """What only this machine can know about a project. Raises if there is no repository."""
    import asyncio

    from quarterdeck.git.command import Git, GitError
    from quarterdeck.git.lockfiles import propose
    from quarterdeck.git.repository import find_repository, is_url

    if is_url(location) and not Path(location).exists():
        try:
            asyncio.run(Git(Path.cwd()).run("ls-remote", "--", location, "HEAD"))
        except GitError as error:
            raise Invalid(f"Cannot read a repository at that URL: {error}") from None
        return {"location": location}
    folder = Path(location).expanduser().resolve()
    repository = asyncio.run(find_repository(folder))
    folder = repository.root if whole_repository else folder
    setup, check = propose(folder)
    return {"location": str(folder), "proposed_setup": setup, "proposed_check": check}


def ensure_project_here(hub: Hub, repository: Json) -> Json:
    """The project that holds the current folder. If there is none, `repository` becomes it."""
    key = project_here(hub)
    found: Json = hub.call("show_project", key=key) if key else hub.call("add_project", **repository)
    return found


def mention_proposals(project: Json) -> None:
    proposals = [
        (name, project[f"proposed_{name}"]) for name in ("setup", "check") if project[f"proposed_{name}"]
    ]
    if proposals:
        guesses = " and ".join(f"`{command}` for {name}" for name, command in proposals)
        say(
            f"Lock files suggest {guesses}. Accept with `qd project confirm {project['key']}`.",
            err=True,
            fg="yellow",
        )


def _copied(patterns: tuple[str, ...]) -> Json:
    return {"copy_files": list(filter(None, patterns))} if patterns else {}
