"""The entry point. A command's module is imported only when that command is called."""

import gc
import importlib
import os
import sys

import click

from quarterdeck import __version__
from quarterdeck.cli.output import printable
from quarterdeck.model.errors import QuarterdeckError

# Each command, with the module that has it under that name.
SECTIONS = {
    "Start here": {"up": "up", "do": "do", "open": "status", "inbox": "inbox"},
    "The board": {
        "issue": "issue",
        "run": "run",
        "agent": "agent",
        "project": "project",
        "limit": "limit",
        "usage": "usage",
    },
    "Organising": {
        "comment": "comment",
        "view": "view",
        "pin": "view",
        "label": "vocabulary",
        "statuses": "vocabulary",
        "property": "vocabulary",
    },
    "This machine": {
        "status": "status",
        "down": "services",
        "doctor": "doctor",
        "providers": "providers",
        "hub": "services",
        "runner": "services",
    },
    "Other devices and people": {"share": "share", "device": "device", "member": "member"},
    "Other programs": {"token": "token", "mcp": "mcp", "completion": "completion"},
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        module = importlib.import_module(f"quarterdeck.cli.{MODULES[cmd_name]}")
        return next(c for c in vars(module).values() if isinstance(c, click.Command) and c.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{command.name:<10}", command.get_short_help_str(70)) for command in commands]
                )


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="Quarterdeck")
def qd() -> None:
    """Assign an issue to a coding agent, and get back a branch to review."""


def main() -> None:
    try:
        qd(prog_name="qd")
    except QuarterdeckError as error:
        sys.exit(f"Error: {printable(str(error))}")
    except OSError as error:
        where = f": {os.fsdecode(error.filename)}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{where}.")
    finally:
        gc.freeze()  # collecting garbage on the way out is a tenth of a short call
