"""Holds a run to its own budgets in tokens and money."""

import asyncio

from quarterdeck.model.events import Event, Prompt, Spent, Started, ToolUse
from quarterdeck.model.limits import billed_ticks, spell, used_up
from quarterdeck.model.link import Start
from quarterdeck.providers.failures import ProviderError

LAST_WORDS_SECONDS = 2


class Allowance:
    def __init__(self, start: Start) -> None:
        self.tripped = asyncio.Event()
        self._limits = start.limits
        self._usage = start.run.usage
        self._payer = start.run.payer

    def see(self, event: Event) -> None:
        """A run whose last words used up the budget has succeeded, so this trips only if it works on."""
        if isinstance(event, Started):
            self._payer = event.payer
        elif isinstance(event, Spent):
            self._usage += event.usage
            if self._used_up():
                asyncio.get_running_loop().call_later(LAST_WORDS_SECONDS, self.tripped.set)
        elif isinstance(event, Prompt | ToolUse) and self._used_up():
            self.tripped.set()

    def error(self) -> ProviderError:
        name = self._used_up() or "run.cost"  # the provider's own figure may since have lowered an estimate
        return ProviderError(
            "budget",
            f"The run has used up its budget: {name} is {spell(name, self._limits[name])}; a comment starts "
            f"another run, and `qd limit set {name} VALUE` changes the budget.",
        )

    def _used_up(self) -> str | None:
        ticks = billed_ticks(self._usage, self._payer)
        dollars = None if ticks is None else ticks / 1e10
        return used_up(self._limits, {"run.tokens": self._usage.tokens, "run.cost": dollars})
