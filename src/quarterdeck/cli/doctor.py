"""qd doctor"""

import os
import sys
from typing import Literal

import click

from quarterdeck.cli.output import PAYERS, Json, json_option, print_json, table
from quarterdeck.client.home import home, local_process
from quarterdeck.model.errors import QuarterdeckError

COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check git, the sandbox, the agent CLIs and their sign-in. Exits 1 on a problem."""
    import asyncio

    checks, found = asyncio.run(_examine())
    healthy = all(check["state"] != "problem" for check in checks)
    if as_json:
        print_json({"ok": healthy, "checks": checks, "providers": found})
    else:
        table(
            ("Check", "State", "Detail"),
            ((c["name"], (c["state"], COLOURS[c["state"]]), c["detail"]) for c in checks),
        )
    sys.exit(0 if healthy else 1)


async def _examine() -> tuple[list[Json], list[Json]]:
    import msgspec

    from quarterdeck.confine.checkup import examine
    from quarterdeck.git.repository import git_version
    from quarterdeck.process.sandbox import sandbox_name
    from quarterdeck.providers.catalog import load_catalog, statuses

    checks: list[Json] = []

    def check(name: str, state: Literal["ok", "note", "problem"], detail: str) -> None:
        checks.append({"name": name, "state": state, "detail": detail})

    try:
        check("git", "ok", await git_version())
    except QuarterdeckError as error:
        check("git", "problem", str(error))
    nearest = next(folder for folder in (home(), *home().parents) if folder.exists())
    writable = nearest.is_dir() and os.access(nearest, os.W_OK)
    check(
        "data",
        "ok" if writable else "problem",
        f"{home()}{'' if writable else ' is not writable; set QD_HOME'}",
    )
    hub = local_process("hub")
    check("hub", "ok" if hub else "note", hub["url"] if hub else "Not running; `qd up` starts it")

    if sandbox := sandbox_name():
        check("sandbox", "ok", sandbox)
    else:
        check("sandbox", "note", "None on this system, so agents ask you before they act")
    catalog = load_catalog(home() / "providers.toml")
    checkup = await examine(catalog)
    for gap in checkup.sandbox_gaps:
        check("sandbox", "note", gap)

    for found in checkup.sign_ins:
        paid = f"; {PAYERS[found.payer]} pays" if found.payer else ""
        if found.signed_in is False:
            check(found.provider, "note", f"Not signed in; {found.advice}")
        elif found.signed_in:
            check(found.provider, "ok", f"Installed and signed in{paid}")
        else:
            check(found.provider, "ok", f"Installed{paid}; only a run shows whether it is signed in")
    if not checkup.sign_ins:
        check("agents", "note", "No agent CLI is installed; `qd providers` lists those that work")
    signed_in = {found.provider: found.signed_in for found in checkup.sign_ins}
    payers = {found.provider: found.payer for found in checkup.sign_ins}
    return checks, [
        {**msgspec.to_builtins(status), "signed_in": signed_in.get(status.id), "payer": payers.get(status.id)}
        for status in statuses(catalog)
    ]
