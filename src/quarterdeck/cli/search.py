"""qd issue search"""

import click

from quarterdeck.cli.arguments import given, project_keys
from quarterdeck.cli.output import json_option, print_json, printable, say
from quarterdeck.client.hub import Hub


# So that a word that starts with a dash, such as an option's name, can be looked for.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", nargs=-1, required=True)
@click.option("--project", shell_complete=project_keys)
@click.option("--limit", type=click.IntRange(1, 100), help="Default: 20.")
@json_option
def search(words: tuple[str, ...], project: str | None, limit: int | None, as_json: bool) -> None:
    """Find issues by their words, their comments or their key."""
    found = Hub().call("search_issues", query=" ".join(words), **given(project=project, limit=limit))
    if as_json:
        print_json(found)
        return
    if not found:
        say("No issue has all of those words.", err=True)
    for issue in found:
        say(issue["key"], nl=False, bold=True)
        say(f"  {issue['title']}  ", nl=False)
        say(issue["status"].replace("_", " "), fg="bright_black")
        if issue["snippet"]:
            source = f"comment {issue['comment']}: " if issue["comment"] else ""
            parts = (
                click.style(printable(part["text"]), fg="yellow" if part["matches"] else None)
                for part in issue["snippet"]
            )
            click.echo(f"    {source}{''.join(parts)}")
