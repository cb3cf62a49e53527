"""qd hub, qd runner, qd down"""

import click

from quarterdeck.cli.output import json_option, report, say
from quarterdeck.client.home import card_of, data_folder, find_hub, home, own_data, private_folder
from quarterdeck.model.errors import Conflict

DEFAULT_PORT = 7420

port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help=f"Default: {DEFAULT_PORT}, or a free one when that is taken.",
)
database_option = click.option(
    "--database", metavar="URL", envvar="QD_DATABASE", help="A postgresql:// URL. Default: SQLite in QD_HOME."
)
slots_option = click.option(
    "--slots", type=click.IntRange(1, 256), default=8, show_default=True, help="How many agents work at once."
)
supervised_option = click.option("--supervised", is_flag=True, hidden=True)
demo_option = click.option("--demo", is_flag=True, hidden=True)


@click.command()
@port_option
@database_option
@supervised_option
@demo_option
def hub(port: int | None, database: str | None, supervised: bool, demo: bool) -> None:
    """Run the hub alone."""
    import asyncio
    import getpass
    import sys

    from quarterdeck.process.instance import only_one, stop_requested, write_card

    card = private_folder("live") / "hub.json"
    with only_one(card, "A hub is running here already; `qd status` shows it, and `qd down` stops it."):
        from quarterdeck.hub.accounts.owner import Keys
        from quarterdeck.hub.serve import listen, serve

        try:
            listener = listen(DEFAULT_PORT if port is None else port)
        except Conflict:
            if port is not None:
                raise
            listener = listen(0)
            say(f"Port {DEFAULT_PORT} is in use by another program, so the hub takes a free one.", err=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"

        def ready(keys: Keys) -> None:
            write_card(card, url=url, owner=keys.owner, runner=keys.runner, demo=demo)
            if not supervised:
                say(
                    f"The hub is at {url}. `qd open` signs a browser in; `qd runner` starts a runner.",
                    err=True,
                )

        async def run() -> None:
            stop = stop_requested(supervised=supervised)
            owner = "you" if demo else getpass.getuser()
            await serve(
                listener,
                data=data_folder(demo=demo),
                database=database,
                owner=owner,
                on_ready=ready,
                stop=stop,
            )

        _log_to_stderr("hub")
        if sys.platform == "win32":
            asyncio.run(run())
        else:
            import uvloop

            uvloop.run(run())


@click.command()
@click.option("--name", help="Default: this machine's host name.")
@slots_option
@supervised_option
@demo_option
def runner(name: str | None, slots: int, supervised: bool, demo: bool) -> None:
    """Run a runner alone."""
    import asyncio
    import socket

    from quarterdeck.git.repository import git_version
    from quarterdeck.process.instance import only_one, stop_requested, write_card
    from quarterdeck.providers.catalog import load_catalog
    from quarterdeck.runner.daemon import Daemon
    from quarterdeck.runner.workshop import Workshop

    card = private_folder("live") / "runner.json"
    runner_name = name or socket.gethostname().partition(".")[0]

    async def run() -> None:
        stop = stop_requested(supervised=supervised)
        await git_version()
        if demo:
            from quarterdeck.demo.board import CATALOG as catalog
        else:
            catalog = load_catalog(home() / "providers.toml")
        workshop = Workshop(data_folder(demo=demo) / "runner", catalog, own_data())
        write_card(card, name=runner_name, demo=demo)
        if not supervised:
            say(f"The runner {runner_name} takes runs as soon as its hub answers.", err=True)
        await Daemon(workshop, runner_name, slots, lambda: find_hub("runner"), stop).serve()

    with only_one(card, "A runner is running here already; `qd status` shows it, and `qd down` stops it."):
        _log_to_stderr("runner")
        asyncio.run(run())


@click.command()
@json_option
def down(as_json: bool) -> None:
    """Stop the hub and the runner. Runs save their work, and go on at the next start."""
    from quarterdeck.process.instance import stop_holder
    from quarterdeck.runner.spool import end_orphans

    stopped = [name for name in ("up", "runner", "hub") if stop_holder(card_of(name))]
    for data in ("data", "demo"):  # a runner that was killed has left its agents running
        end_orphans(home() / data / "runner")
    report(as_json, {"stopped": bool(stopped)}, "Stopped." if stopped else "Quarterdeck is not running.")


def _log_to_stderr(name: str) -> None:
    import logging

    logging.basicConfig(level=logging.WARNING, format=f"%(asctime)s {name}: %(message)s", datefmt="%H:%M:%S")
