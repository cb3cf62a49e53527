"""Options that open the sandbox further, for an agent or for a project's commands."""

import os
from collections.abc import Callable
from pathlib import Path

import click

from quarterdeck.cli.output import Json
from quarterdeck.model.errors import NotFound

GRANTS = ("may_read", "may_write", "passed_env")


def _full(path: str) -> str:
    return os.path.normpath(Path(path).expanduser().absolute())


def _paths(context: click.Context, parameter: click.Parameter, paths: tuple[str, ...]) -> tuple[str, ...]:
    if "" in paths:
        raise click.BadParameter("give a path; --revoke takes one back.")
    return tuple(map(_full, paths))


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
