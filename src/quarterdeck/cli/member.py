"""qd member"""

import click

from quarterdeck.cli.arguments import member_names
from quarterdeck.cli.links import WARNING, shared_url, show_link
from quarterdeck.cli.output import Json, json_option, local_time, print_json, report, say, table
from quarterdeck.client.hub import Hub

name_argument = click.argument("name", shell_complete=member_names)


@click.group()
def member() -> None:
    """Invite and remove people."""


@member.command()
@json_option
def invite(as_json: bool) -> None:
    """Make a link with which one person joins. They can then run any code on this machine."""
    hub = Hub()
    advice = "One person can join with it, within a day."
    _hand_over(hub, "join", hub.call("create_invitation"), advice, as_json)


@member.command()
@name_argument
@json_option
def link(name: str, as_json: bool) -> None:
    """Make a sign-in link for a member who is signed out everywhere."""
    hub = Hub()
    advice = f"It signs one device in as {name}, within ten minutes."
    _hand_over(hub, "sign-in", hub.call("readmit_person", name=name), advice, as_json)


@member.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the people."""
    people = [found for found in Hub().call("list_members") if found["kind"] == "person"]
    if as_json:
        print_json(people)
    else:
        table(("Name", "Joined"), ((found["name"], local_time(found["created_at"])) for found in people))


@member.command()
@json_option
def invitations(as_json: bool) -> None:
    """List the invitations that can still be used."""
    waiting = Hub().call("list_invitations")
    if as_json:
        print_json(waiting)
        return
    rows = ((found["id"], local_time(found["expires_at"])) for found in waiting)
    table(("Id", "Ends"), rows, empty="There are none; `qd member invite` makes one.")


@member.command()
@click.argument("id")
@json_option
def withdraw(id: str, as_json: bool) -> None:
    """End an invitation before it is used."""
    report(as_json, Hub().call("withdraw_invitation", id=id), "The invitation no longer works.")


@member.command()
@name_argument
@json_option
def remove(name: str, as_json: bool) -> None:
    """Remove a person, and end their devices and tokens."""
    removed = Hub().call("remove_person", name=name)
    report(as_json, removed, f"Removed {removed['name']}. Agents and commands that they set up stay.")


def _hand_over(hub: Hub, kind: str, made: Json, advice: str, as_json: bool) -> None:
    url = shared_url(hub)
    link = f"{url or hub.url}/#{kind}={made.pop('code')}"
    if as_json:
        print_json({**made, "link": link})
    else:
        show_link(link, advice)
    say(f"Whoever has this link {WARNING}", err=True, fg="yellow")
    if not url:
        say("The hub is not shared, so it works only on this machine; see `qd share`.", err=True)
