"""docs/commands.md is generated. Run as a module, this prints it."""

from pathlib import Path

import click

from quarterdeck.cli.main import qd


def sections(command, context):
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            child = command.get_command(context, name)
            yield from sections(child, click.Context(child, context, name))
    else:
        yield f"## {context.command_path}\n\n```\n{command.get_help(context)}\n```\n"


def reference():
    context = click.Context(qd, info_name="qd", terminal_width=110, help_option_names=[])
    return "\n".join(["# Commands\n\nWritten by `scripts/command-reference`.\n", *sections(qd, context)])


def test_the_command_reference_is_current():
    written = Path(__file__).parents[2] / "docs" / "commands.md"
    assert written.read_text() == reference(), "Run scripts/command-reference."


if __name__ == "__main__":
    print(reference(), end="")
