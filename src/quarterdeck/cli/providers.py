"""qd providers"""

import asyncio
import os
import shlex
import shutil
import tempfile
import textwrap
from pathlib import Path

import click
import msgspec

from quarterdeck.cli.output import Cell, Json, json_option, print_json, say, table
from quarterdeck.client.home import home
from quarterdeck.model.errors import NotFound
from quarterdeck.providers.catalog import EVIDENCE, Provider, load_catalog, program_of, statuses

LABEL_WIDTH = 11


@click.command()
@click.argument("id", required=False)
@json_option
def providers(id: str | None, as_json: bool) -> None:
    """List the supported agent CLIs, and which are installed.

    With an ID, show that one in full. If it is installed, it is started to list its models.
    """
    catalog = load_catalog(home() / "providers.toml")
    if id is None:
        rows = sorted(map(_summary, catalog.values()), key=lambda row: not row["installed"])
        print_json(rows) if as_json else _show_all(rows)
    elif id in catalog:
        row = _details(catalog[id])
        print_json(row) if as_json else _show_one(catalog[id], row)
    else:
        raise NotFound(f"There is no provider `{id}`; `qd providers` lists them.")


def _summary(provider: Provider) -> Json:
    [status] = statuses({provider.id: provider})
    found = {"program": program_of(provider), "version": provider.version, "note": provider.note}
    return {**msgspec.to_builtins(status), **found}


def _details(provider: Provider) -> Json:
    from quarterdeck.providers.session import Launch, ProviderError
    from quarterdeck.providers.start import list_models

    row = msgspec.to_builtins(provider) | _summary(provider) | {"models": [], "efforts": [], "problem": None}
    if row["installed"]:
        with tempfile.TemporaryDirectory() as empty:  # so that it loads no repository's settings
            try:
                offer = asyncio.run(list_models(Launch(provider, Path(empty), dict(os.environ))))
                row |= msgspec.to_builtins(offer)
            except ProviderError as error:
                row["problem"] = str(error)
    return dict(row)


def _show_all(rows: list[Json]) -> None:
    table(
        ("ID", "Name", "Family", "Installed", "Evidence", "Version"),
        (
            (
                row["id"],
                row["name"],
                row["family"],
                _installed(row),
                EVIDENCE[row["verified"]],
                row["version"],
            )
            for row in rows
        ),
        wide="Name",
    )
    say("`qd providers ID` says how to install one, and lists its models.", err=True, dim=True)


def _installed(row: Json) -> Cell:
    if row["installed"]:
        return "yes", "green"
    return "any" if row["needs_command"] else ("unsure", "yellow") if row["program"] else "no"


def _show_one(provider: Provider, row: Json) -> None:
    evidence = ", ".join(filter(None, [EVIDENCE[provider.verified], provider.version]))
    opens = provider.open_args and " ".join([*provider.argv[:1], *provider.open_args])
    facts = {
        "Installed": _whereabouts(provider, row),
        "Install": None if row["installed"] else provider.install,
        "Sign in": provider.sign_in,
        "Evidence": evidence,
        "Note": provider.note,
        "Family": provider.family,
        "Command": shlex.join(provider.argv),
        "Can ask": "yes" if provider.asks else "no",
        "Opens with": opens,
        "State": ", ".join(f"~/{part}" for part in provider.state),
        "Login": ", ".join(f"~/{part}" for part in provider.login),
        "API keys": ", ".join(provider.keys),
        "Reasoning": ", ".join(row["efforts"]),
        "Models": row["problem"] or (row["installed"] and not row["models"] and "It lists none."),
    }
    say(provider.name, bold=True)
    wrapper = textwrap.TextWrapper(shutil.get_terminal_size().columns, break_on_hyphens=False)
    wrapper.break_long_words, wrapper.subsequent_indent = False, " " * (LABEL_WIDTH + 1)
    for label, fact in facts.items():
        if fact:
            say(wrapper.fill(f"{label:<{LABEL_WIDTH}} {fact}"))
    if row["models"]:
        say()
        models = ((m["id"], m["name"], "default" if m["default"] else "") for m in row["models"])
        table(("Model", "Name", ""), models, wide="Name")


def _whereabouts(provider: Provider, row: Json) -> str:
    if row["needs_command"]:
        return "Each agent names its own program, with --command."
    if row["program"] and not row["installed"]:
        return (
            f"{row['program']} may be another program of that name, since ~/{provider.telltale} is missing."
            f" If it is {provider.name}, sign in to it once."
        )
    return str(row["program"] or "no")
