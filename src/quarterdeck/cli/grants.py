"""Options that open the sandbox further, for an agent or for a project's commands."""

import os
from collections.abc import Callable
from pathlib import Path

import click

from quarterdeck.cli.output import Json, say
from quarterdeck.client.home import own_data
from quarterdeck.model.errors import NotFound

GRANTS = ("may_read", "may_write", "passed_env")


def _full(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111 - these neither follow links nor raise


def _paths(context: click.Context, parameter: click.Parameter, paths: tuple[str, ...]) -> tuple[str, ...]:
    if "" in paths:
        raise click.BadParameter("give a path; --revoke takes one back.")
    for path in map(Path, map(_full, paths)):
        if caution := _caution(path, writing=parameter.name == "may_write"):
            say(f"{path} {caution}.", err=True, fg="yellow")
    return tuple(map(_full, paths))


def _caution(path: Path, *, writing: bool) -> str | None:
    if not os.path.lexists(path):
        return "does not exist here, and is granted only to runs that start once it does"
    if any(map(path.is_relative_to, own_data())):
        return "is Quarterdeck's own data, with which an agent can act as you"
    if writing and Path.home().is_relative_to(path):
        return "holds your shell's start-up files, through which an agent can leave the sandbox"
    return None


def grant_options(whom: str) -> list[Callable[[Callable[..., None]], Callable[..., None]]]:
    return [
        click.option(
            "--may-read",
            multiple=True,
            metavar="PATH",
            callback=_paths,
            help=f"Let {whom} read a hidden path.",
        ),
        click.option(
            "--may-write", multiple=True, metavar="PATH", callback=_paths, help=f"Let {whom} change a path."
        ),
        click.option(
            "--pass-env",
            "passed_env",
            multiple=True,
            metavar="NAME",
            help=f"Give {whom} a variable of the runner's.",
        ),
    ]


revoke_option = click.option(
    "--revoke", multiple=True, metavar="PATH|NAME", help="Take back a path or a passed variable."
)


def edited_grants(holder: Json, added: Json, revoked: tuple[str, ...]) -> Json:
    grants = {field: list(dict.fromkeys([*holder[field], *added.get(field, ())])) for field in GRANTS}
    for word in revoked:
        spellings = {word, _full(word)}
        held = [value for values in grants.values() for value in values]
        if spellings.isdisjoint(held):
            raise NotFound(
                f"{holder['name']} was not granted {word}; it has {', '.join(held) or 'no grants'}."
            )
        grants = {
            field: [value for value in values if value not in spellings] for field, values in grants.items()
        }
    return grants
