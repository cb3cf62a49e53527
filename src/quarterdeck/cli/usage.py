"""qd usage"""

import click

from quarterdeck.cli.output import Cell, Json, count, json_option, print_json, say, table
from quarterdeck.client.hub import Hub
from quarterdeck.model.limits import spell

GROUPS = {"day": "days", "agent": "agents", "model": "models", "issue": "issues"}


@click.command()
@click.option("--days", type=click.IntRange(1, 366), default=30, show_default=True, help="Up to today.")
@click.option("--by", type=click.Choice(list(GROUPS)), default="day", show_default=True)
@json_option
def usage(days: int, by: str, as_json: bool) -> None:
    """Show the tokens, money and time that agents used.

    --json has all four groupings.
    """
    report = Hub().call("get_usage", days=days)
    if as_json:
        print_json(report)
        return
    shares = [share for share in report[GROUPS[by]] if share["runs"] or share["seconds"] or _spent(share)]
    rows = [_row(share["name"] or "(not named)", share) for share in shares]
    headings = (by.title(), "Tokens", "Billed", "Not billed", "Runs", "Time", "Fullest budget")
    width = {"model": 4, "day": 6}.get(by, len(headings))
    table(
        headings[:width],
        (row[:width] for row in [*rows, _row("Total", report["total"])] if rows),
        empty=f"No usage in the last {count(days, 'day')}.",
    )
    say(f"Today: {', '.join(map(_budget, report['budgets']))}.", err=True, dim=True)


def _spent(share: Json) -> bool:
    return share["tokens"] is not None or bool(_cost(share["billed"]) or _cost(share["subscribed"]))


def _row(name: str, share: Json) -> tuple[Cell, ...]:
    unknown = share["unpriced_runs"] and f"unknown for {count(share['unpriced_runs'], 'run')}"
    return (
        name,
        "unknown" if share["tokens"] is None else f"{share['tokens']:,}",
        ", ".join(filter(None, [_cost(share["billed"]), unknown])),
        _cost(share["subscribed"]),
        f"{share['runs']:,}",
        spell("run.time", round(share["seconds"])),
        share["budget"] and _budget(share["budget"]),
    )


def _cost(paid: Json) -> str | None:
    if paid["cost_ticks"] is None:
        return None
    return f"{'about ' if paid['estimated_ticks'] else ''}{spell('run.cost', paid['cost_ticks'] / 1e10)}"


def _budget(limit: Json) -> str:
    name = limit["name"]
    bound = "" if limit["value"] is None else f" of {spell(name, limit['value'])}"
    return f"{name} {spell(name, limit['used'])}{bound}"
