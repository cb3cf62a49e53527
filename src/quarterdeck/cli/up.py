"""qd up"""

import os
from contextlib import suppress

import click

from quarterdeck.cli.agent import agents_of
from quarterdeck.cli.output import Json, say
from quarterdeck.cli.project import ensure_project_here, inspect, mention_proposals
from quarterdeck.cli.services import database_option, port_option, slots_option
from quarterdeck.cli.status import open_browser, sign_in_link
from quarterdeck.client.home import data_folder, local_process, private_folder
from quarterdeck.client.hub import Hub
from quarterdeck.model.errors import Conflict, Invalid


@click.command()
@port_option
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@click.option("--demo", is_flag=True, help="Try it on a made-up repository with a scripted agent.")
@database_option
@slots_option
def up(port: int | None, no_browser: bool, demo: bool, database: str | None, slots: int) -> None:
    """Start the hub and a runner, and open the board.

    In a git repository, it adds that as a project. Each agent CLI on PATH becomes an agent.
    """
    from quarterdeck.cli.supervisor import Stopped, Supervisor
    from quarterdeck.process.files import remove
    from quarterdeck.process.instance import holder, only_one, write_card

    for name in ("QD_URL", "QD_TOKEN", "QD_ISSUE"):  # this is about the local hub, whatever they say
        os.environ.pop(name, None)
    card = private_folder("live") / "up.json"
    where = f" at {hub['url']}" if (hub := local_process("hub")) else ""
    running = f"Quarterdeck is running already{where}; `qd open` opens it, and `qd down` stops it."
    with only_one(card, running):
        if holder(card.with_stem("hub")) or holder(card.with_stem("runner")):
            raise Conflict(running)
        card.with_stem("hub").unlink(missing_ok=True)
        write_card(card, starting=True)
        if demo:
            remove(data_folder(demo=True))
        supervisor = Supervisor(port=port, database=None if demo else database, slots=slots, demo=demo)
        try:
            with suppress(Stopped):
                supervisor.wait_for_hub()
                client = Hub()
                supervisor.wait_until(lambda: any(runner["online"] for runner in client.call("list_runners")))
                project = _add_demo(client) if demo else _add_this_repository(client)
                write_card(card, starting=False)
                _welcome(client, project, open_it=not no_browser)
                supervisor.keep_going()
        finally:
            supervisor.stop()


def _add_demo(hub: Hub) -> Json:
    from quarterdeck.demo.board import fill

    say(
        "This is a demo: the repository and the issues are made up, and the agent follows a script.", err=True
    )
    return fill(hub, data_folder(demo=True))


def _add_this_repository(hub: Hub) -> Json | None:
    try:
        return ensure_project_here(hub, inspect(".", whole_repository=True))
    except Invalid as error:
        if not hub.call("list_projects"):
            say(f"No project was added: {error}", err=True, fg="yellow")
        return None


def _welcome(hub: Hub, project: Json | None, *, open_it: bool) -> None:
    link = sign_in_link(hub)
    agents = [agent["name"] for agent in agents_of(hub)]
    say(f"Quarterdeck is up at {hub.url}", bold=True)
    if project:
        say(f"  Project  {project['key']}, in {project['location']}")
    say(f"  Agents   {', '.join(agents) or 'none yet'}")
    say(f"  Sign in  {link}")
    if project:
        mention_proposals(project)
    if not agents:
        say(how_to_get_an_agent(hub), err=True, fg="yellow")
    say("Ctrl-C or `qd down` stops it.", err=True, dim=True)
    if open_it:
        open_browser(sign_in_link(hub))  # a link works once, and the printed one should still do so


def how_to_get_an_agent(hub: Hub) -> str:
    providers = [provider for runner in hub.call("list_runners") for provider in runner["providers"]]
    commands = dict.fromkeys(f"  {provider['install']}" for provider in providers if provider["install"])
    advice = "No agent CLI is installed; install one of these, or try `qd up --demo`:"
    return "\n".join([advice, *list(commands)[:3]])
