"""qd agent"""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from quarterdeck.cli.arguments import given, member_names
from quarterdeck.cli.grants import edited_grants, grant_options, revoke_option
from quarterdeck.cli.mcp_file import read_servers
from quarterdeck.cli.output import Json, json_option, print_json, report, table
from quarterdeck.client.hub import Hub
from quarterdeck.model.errors import NotFound

LABELS = {
    "provider": "Provider",
    "model": "Model",
    "effort": "Reasoning",
    "command": "Command",
    "arguments": "Arguments",
    "mode": "Mode",
    "payer": "Payer",
    "env_names": "Variables",
    "server_names": "MCP servers",
    "may_read": "May read",
    "may_write": "May write",
    "passed_env": "Passed variables",
    "instructions": "Instructions",
}


def _variables(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)


def _anchored(context: click.Context, parameter: click.Parameter, command: str | None) -> str | None:
    """`~/agent` and `../agent` mean what they mean here, though the command runs in a checkout."""
    import shlex

    def anchored(word: re.Match[str]) -> str:
        file = os.path.expanduser(word[0])  # noqa: PTH111 - it does not raise
        return shlex.quote(str(Path(file).absolute())) if os.path.lexists(file) else word[0]

    # A relative argument may well mean a file in the checkout.
    return command and re.sub(r"""^\.\.?/[^\s'"]*|(?<!\S)~/[^\s'"]*""", anchored, command)


def _words(context: click.Context, parameter: click.Parameter, line: str | None) -> list[str] | None:
    import shlex

    try:
        return None if line is None else shlex.split(line)
    except ValueError as error:
        raise click.BadParameter(f"{str(error).lower()}.") from None


def _servers(context: click.Context, parameter: click.Parameter, file: str | None) -> Json:
    return read_servers(file) if file else {}


def settings_options(command: Callable[..., None]) -> Callable[..., None]:
    option = click.option
    options = (
        option("--model", help="Default: the CLI's own choice. `qd providers ID` lists them."),
        option("--effort", metavar="LEVEL", help="The reasoning level, as the CLI names it."),
        option(
            "--command",
            callback=_anchored,
            help="Starts the agent, in place of the provider's program. Runs without a shell.",
        ),
        option("--args", "arguments", callback=_words, help="More arguments for the CLI, in one string."),
        option("--instructions", help="Given to the agent with every issue."),
        option("--env", multiple=True, metavar="NAME=VALUE", callback=_variables, help="Stored encrypted."),
        option(
            "--mcp", "servers", metavar="FILE", callback=_servers, help="Add the servers of an .mcp.json."
        ),
        option(
            "--mode",
            type=click.Choice(["auto", "ask", "read-only", "unconfined"], False),
            help="Default: auto, which approves tools inside the sandbox, and asks where there is none.",
        ),
        option(
            "--payer",
            type=click.Choice(["subscription", "api-key", "either"], False),
            help="Which account pays. Default: either, which is the subscription where the CLI has both.",
        ),
        *grant_options("it"),
        json_option,
    )
    for add_option in reversed(options):
        command = add_option(command)
    return command


def _fields(settings: Json) -> Json:
    whole = {name: settings.pop(name) for name in ("instructions", "arguments", "env", "servers")}
    spelt = {name: value.replace("-", "_") for name in ("mode", "payer") if (value := settings[name])}
    spelt |= {"payer": None} if spelt.get("payer") == "either" else {}
    return given(**settings) | spelt | {name: value for name, value in whole.items() if value is not None}


@click.group()
def agent() -> None:
    """Add and change the agents of the crew."""


@agent.command()
@click.argument("name")
@click.option(
    "--provider", required=True, metavar="ID", help="One of `qd providers`; `acp` is any ACP agent."
)
@settings_options
def add(name: str, as_json: bool, **settings: Any) -> None:
    """Add an agent."""
    added = Hub().call("add_agent", name=name, **_fields(settings))
    report(as_json, added, f"Added {added['name']}. Give it work with `qd do TEXT --agent {added['name']}`.")


@agent.command()
@click.argument("name", shell_complete=member_names)
@click.option("--provider", metavar="ID")
@click.option("--unset-env", multiple=True, metavar="NAME", help="Remove a variable.")
@click.option("--remove-mcp", multiple=True, metavar="NAME", help="Remove an MCP server.")
@revoke_option
@settings_options
def edit(
    name: str,
    as_json: bool,
    unset_env: tuple[str, ...],
    remove_mcp: tuple[str, ...],
    revoke: tuple[str, ...],
    **settings: Any,
) -> None:
    """Change an agent, from its next run. An empty value clears a setting; grants add to those it has."""
    hub, fields = Hub(), _fields(settings)
    fields["env"] |= dict.fromkeys(unset_env)
    fields["servers"] |= dict.fromkeys(remove_mcp)
    fields |= edited_grants(_agent_named(hub, name), fields, revoke)
    changed = hub.call("update_agent", name=name, **fields)
    report(as_json, changed, f"Changed {changed['name']}.")


@agent.command()
@click.argument("name", shell_complete=member_names)
@json_option
def remove(name: str, as_json: bool) -> None:
    """Stop an agent's runs and take it off the crew."""
    removed = Hub().call("remove_agent", name=name)
    report(as_json, removed, f"Removed {removed['name']}. Its comments and branches stay.")


@agent.command()
@click.argument("name", shell_complete=member_names)
@json_option
def show(name: str, as_json: bool) -> None:
    """Show an agent's settings and grants."""
    found = _agent_named(Hub(), name)
    if as_json:
        print_json(found)
        return
    shown = {label: found[field] for field, label in LABELS.items() if found[field]}
    rows = ((label, value if isinstance(value, str) else ", ".join(value)) for label, value in shown.items())
    table(("Agent", found["name"]), rows)


@agent.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the agents."""
    agents = agents_of(Hub())
    if as_json:
        print_json(agents)
        return
    rows = ((a["name"], a["provider"], a["model"], a["mode"].replace("_", "-"), a["command"]) for a in agents)
    empty = "No agents yet; `qd providers` says which CLIs to install."
    table(("Name", "Provider", "Model", "Mode", "Command"), rows, empty=empty, wide="Command")


def agents_of(hub: Hub) -> list[Json]:
    return [member for member in hub.call("list_members") if member["kind"] == "agent"]


def _agent_named(hub: Hub, name: str) -> Json:
    for found in agents_of(hub):
        if found["name"].casefold() == name.removeprefix("@").casefold():
            return found
    raise NotFound(f"There is no agent named {name!r}; `qd agent list` shows them.")
