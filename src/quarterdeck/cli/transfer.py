"""qd issue import, qd issue export"""

import os
import sys
from pathlib import Path
from typing import BinaryIO

import click

from quarterdeck.cli.arguments import project_keys
from quarterdeck.cli.output import Json, count, json_option, print_json, printable, say, styled, table
from quarterdeck.client.hub import Hub

PART_BYTES = 1 << 20


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--project", shell_complete=project_keys, help="Default: the one in each key, or the only one.")
@click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 03/04/2026.")
@click.option("--dry-run", is_flag=True, help="Show what would be added, and add nothing.")
@json_option
def import_(file: BinaryIO, project: str | None, dates: str | None, dry_run: bool, as_json: bool) -> None:
    """Add the issues in a CSV file or in GitHub's JSON. No agent starts.

    Issues that were imported before are skipped. With - as FILE, it is read from stdin.
    """
    hub = Hub()
    upload = _upload(hub, file)
    plan = hub.call("plan_import", upload=upload, project=project, dates=dates and dates.replace("-", "_"))
    steps, keys = plan.pop("steps"), []
    if not dry_run:
        hidden = steps < 5 or not sys.stderr.isatty()
        with click.progressbar(range(steps), file=sys.stderr, hidden=hidden) as progress:
            for _ in progress:
                step = hub.call("continue_import", upload=upload)
                keys += step["keys"]
                plan["notes"] += step["notes"]
    if as_json:
        print_json(plan | {"keys": keys})
    else:
        _describe(plan, keys, dry_run)


@click.command()
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Default: stdout.")
@click.option(
    "--format", "form", type=click.Choice(["csv", "json"]), help="Default: as --output ends, or csv."
)
@click.option("--project", shell_complete=project_keys, help="Default: all.")
def export(output: Path | None, form: str | None, project: str | None) -> None:
    """Write every issue with its comments, as CSV or as GitHub's JSON."""
    form = form or ("json" if output and output.suffix.lower() == ".json" else "csv")
    exported = Hub().call("export_issues", format=form, project=project)
    if output:
        output.write_bytes(exported["text"].encode())
        say(f"Wrote {count(exported['issues'], 'issue')} to {output}.")
    else:
        text = printable(exported["text"]) if sys.stdout.isatty() else exported["text"]
        sys.stdout.buffer.write(text.encode())


def _upload(hub: Hub, file: BinaryIO) -> str:
    from binascii import b2a_base64

    upload = os.urandom(11).hex()[:21]
    while True:
        part = file.read(PART_BYTES)
        hub.call("upload_import", upload=upload, data=b2a_base64(part, newline=False).decode())
        if len(part) < PART_BYTES:
            return upload


def _describe(plan: Json, keys: list[str], dry_run: bool) -> None:
    what = f"{count(plan['issues'], 'issue')} and {count(plan['comments'], 'comment')}"
    if not plan["issues"]:
        say("There is nothing new to import.")
    elif dry_run:
        say(f"Would add {what} to {', '.join(plan['projects'])}, starting with:")
        table(("Status", "Title"), ((styled(s["status"]), s["title"]) for s in plan["samples"]), wide="Title")
    else:
        say(f"Added {what}: {' to '.join(dict.fromkeys(keys[:1] + keys[-1:]))}.")
    if plan["known"]:
        say(f"Already on the board, and left unchanged: {count(plan['known'], 'issue')}.")
    for note in plan["notes"]:
        say(note)
