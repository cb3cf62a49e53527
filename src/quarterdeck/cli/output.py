"""Printing. Text from people and agents passes through `printable`, so it cannot act on the terminal."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

Json = dict[str, Any]
Cell = str | tuple[str, str] | None
"""Text, or text with a colour."""

STYLES = {
    **dict.fromkeys(("in_progress", "running"), "yellow"),
    **dict.fromkeys(("in_review", "queued"), "cyan"),
    **dict.fromkeys(("done", "succeeded"), "green"),
    **dict.fromkeys(("blocked", "failed", "waiting", "urgent"), "red"),
    **dict.fromkeys(("backlog", "cancelled"), "bright_black"),
}

PAYERS = {"subscription": "the subscription", "api_key": "the API key"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")


def printable(text: str) -> str:
    return re.sub(
        "\x1b\\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "", text
    )


def print_json(value: object) -> None:
    sys.stdout.write(json.dumps(value, indent=2 if sys.stdout.isatty() else None) + "\n")


def say(text: str = "", *, err: bool = False, nl: bool = True, **style: Any) -> None:
    click.secho(printable(text), err=err, nl=nl, **style)


def report(as_json: bool, value: object, sentence: str) -> None:
    if as_json:
        print_json(value)
    else:
        say(sentence)


def styled(state: str) -> Cell:
    return state.replace("_", " "), STYLES.get(state, "")


def table(
    headings: Sequence[str], rows: Iterable[Sequence[Cell]], *, empty: str = "", wide: str = ""
) -> None:
    """One line a row. When the terminal is too narrow, the column named `wide` gives way."""
    from rich.cells import cell_len, set_cell_size

    lines = [
        [(heading, "bright_black") for heading in headings],
        *([_cell(cell) for cell in row] for row in rows),
    ]
    if len(lines) == 1:
        say(empty, err=True)
        return
    widths = [max(cell_len(text) for text, _ in column) for column in zip(*lines, strict=True)]
    if wide and sys.stdout.isatty():
        import shutil

        column = headings.index(wide)
        excess = sum(widths) + 2 * len(widths) - shutil.get_terminal_size().columns
        widths[column] = min(widths[column], max(widths[column] - excess, 20))

    def fit(text: str, width: int) -> str:
        return set_cell_size(text, width - 1) + "…" if cell_len(text) > width else set_cell_size(text, width)

    def draw(line: list[tuple[str, str]]) -> str:
        texts = [fit(text, width) for (text, _), width in zip(line, widths, strict=True)]
        texts[-1] = texts[-1].rstrip()
        return "  ".join(
            click.style(text, fg=colour) if colour else text
            for text, (_, colour) in zip(texts, line, strict=True)
        )

    click.echo("\n".join(draw(line).rstrip() for line in lines))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def usage_text(usage: Json, payer: str | None = None) -> str:
    tokens = [
        usage[name] for name in ("input_tokens", "cached_tokens", "output_tokens") if usage[name] is not None
    ]
    parts = [count(sum(tokens), "token")] if tokens else []
    if (ticks := usage["cost_ticks"]) is not None:
        cost = f"{'about ' if usage['estimated_ticks'] else ''}${ticks / 1e10:,.{2 if ticks >= 1e8 else 4}f}"
        parts.append(f"{cost}, not billed" if payer == "subscription" else cost)
    elif tokens:
        parts.append("cost unknown")
    return ", ".join(parts)


def local_time(timestamp: str) -> str:
    from datetime import datetime

    return datetime.fromisoformat(timestamp).astimezone().strftime("%Y-%m-%d %H:%M")


def _cell(cell: Cell) -> tuple[str, str]:
    text, colour = cell if isinstance(cell, tuple) else (cell or "", "")
    return " ".join(printable(text).split()), colour
