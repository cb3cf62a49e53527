"""Arithmetic on the counters that CLIs report."""

from msgspec.structs import astuple

from quarterdeck.model.events import Usage


def ticks(dollars: float | None) -> int | None:
    return None if dollars is None else round(dollars * 1e10)


def growth(before: Usage, after: Usage) -> Usage:
    """What was spent between two running totals. Totals that fell have started again from zero."""
    steps = [
        None if new is None else new - (old or 0)
        for old, new in zip(astuple(before), astuple(after), strict=True)
    ]
    return after if any(step and step < 0 for step in steps) else Usage(*steps)
