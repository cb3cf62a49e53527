"""Links that are opened on another device."""

import io

import click

from quarterdeck.cli.output import say
from quarterdeck.client.hub import Hub

WARNING = "can run any code on this machine, as you."


def shared_url(hub: Hub) -> str | None:
    share = hub.call("show_sharing")["share"]
    return share["url"] if share else None


def show_link(link: str, advice: str) -> None:
    import segno

    drawing = io.StringIO()
    segno.make_qr(link, error="L").terminal(drawing, compact=True)
    for line in drawing.getvalue().splitlines():  # the blocks are the light squares, in any colour scheme
        click.secho(line, fg="bright_white", bg="black")
    say(link)
    say(advice, err=True)
