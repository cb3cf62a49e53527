"""qd agent"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from quarterdeck.cli.arguments import given, member_names
from quarterdeck.cli.output import Json, json_option, print_json, report, table
from quarterdeck.client.hub import Hub


def _variables(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)


def _anchored(context: click.Context, parameter: click.Parameter, command: str | None) -> str | None:
    """`~/agent` and `../agent` mean what they mean here, though the command runs in a checkout."""
    program, space, rest = (command or "").partition(" ")
    if program.startswith(("~/", "./", "../")) and (file := Path(program).expanduser()).is_file():
        import shlex

        return shlex.quote(str(file.absolute())) + space + rest
    return command


def settings_options(command: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.option("--model", help="Default: the CLI's own choice."),
        click.option(
            "--command",
            callback=_anchored,
            help="Starts the agent, in place of the provider's program. Runs without a shell.",
        ),
        click.option("--instructions", help="Given to the agent with every issue."),
        click.option(
            "--env",
            multiple=True,
            metavar="NAME=VALUE",
            callback=_variables,
            help="A variable for the agent.",
        ),
        json_option,
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.group()
def agent() -> None:
    """Add and change the agents of the crew."""


@agent.command()
@click.argument("name")
@click.option(
    "--provider", required=True, metavar="ID", help="One of `qd providers`; `acp` is any ACP agent."
)
@settings_options
def add(name: str, as_json: bool, instructions: str | None, env: Json, **settings: Any) -> None:
    """Add an agent."""
    added = Hub().call("add_agent", name=name, instructions=instructions or "", env=env, **given(**settings))
    report(as_json, added, f"Added {added['name']}. Give it work with `qd do TEXT --agent {added['name']}`.")


@agent.command()
@click.argument("name", shell_complete=member_names)
@click.option("--provider", metavar="ID")
@click.option("--unset-env", multiple=True, metavar="NAME", help="Remove a variable.")
@settings_options
def edit(
    name: str, as_json: bool, instructions: str | None, env: Json, unset_env: tuple[str, ...], **settings: Any
) -> None:
    """Change an agent. An empty value clears a setting."""
    fields = given(**settings) | ({} if instructions is None else {"instructions": instructions})
    changed = Hub().call("update_agent", name=name, env=dict.fromkeys(unset_env) | env, **fields)
    report(as_json, changed, f"Changed {changed['name']}.")


@agent.command()
@click.argument("name", shell_complete=member_names)
@json_option
def remove(name: str, as_json: bool) -> None:
    """Stop an agent's runs and take it off the crew."""
    removed = Hub().call("remove_agent", name=name)
    report(as_json, removed, f"Removed {removed['name']}. Its comments and branches stay.")


@agent.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the agents."""
    agents = agents_of(Hub())
    if as_json:
        print_json(agents)
        return
    rows = ((a["name"], a["provider"], a["model"], ", ".join(a["env_names"]), a["command"]) for a in agents)
    empty = "No agents yet; `qd providers` says which CLIs to install."
    table(("Name", "Provider", "Model", "Variables", "Command"), rows, empty=empty, wide="Command")


def agents_of(hub: Hub) -> list[Json]:
    return [member for member in hub.call("list_members") if member["kind"] == "agent"]
