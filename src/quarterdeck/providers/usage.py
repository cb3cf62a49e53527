"""Turns the counters that CLIs report, whatever they cover, into events that add up to what was spent."""

from collections.abc import Callable

from msgspec.structs import astuple, replace

from quarterdeck.model.events import Spent, Usage
from quarterdeck.providers import prices
from quarterdeck.providers.transcript import one_line


def ticks(dollars: float | None) -> int | None:
    return None if dollars is None else round(dollars * prices.TICKS_PER_DOLLAR)


def minus(left: Usage, right: Usage) -> Usage:
    return left + Usage(*(None if count is None else -count for count in astuple(right)))


def growth(before: Usage, after: Usage) -> Usage:
    """What was spent between two running totals. Totals that fell have started again from zero."""
    pairs = zip(astuple(before), astuple(after), strict=True)
    step = Usage(*(None if new is None else new - (old or 0) for old, new in pairs))
    return after if _has_negative(step) else step


class Meter:
    """What is added stays open until the provider's own figure covers it, which then takes its place."""

    def __init__(self, emit: Callable[[Spent], None], totals: Usage) -> None:
        self.estimates = True
        """Turned off for a CLI that reports a cost before the tokens that it covers."""
        self._emit = emit
        self.model: str | None = None
        self._settled = totals
        self._open: dict[str | None, Usage] = {}

    @property
    def totals(self) -> Usage:
        """All that was counted of the session, which a later one must not count again."""
        return sum(self._open.values(), self._settled)

    def use_model(self, model: str | None) -> None:
        """For the figures that name none."""
        if model:
            self.model = one_line(model)
            prices.load_soon()

    def add(
        self, usage: Usage, model: str | None = None, *, cache_writes: int = 0, one_request: bool = False
    ) -> None:
        """Usage that no earlier figure covered. Without a cost it gets an estimate."""
        model = self._named(model)
        usage = self._priced(usage, model, cache_writes, one_request)
        self._open[model] = self._open.get(model, Usage()) + usage
        self._report(usage, model)

    def settle(self, models: dict[str, Usage]) -> None:
        """The provider's own figures, with their cost, for everything since it last gave them."""
        final = {self._named(model): usage for model, usage in models.items()}
        for model in final | self._open:
            self._report(minus(final.get(model, Usage()), self._open.get(model, Usage())), model)
        self._settled = sum(final.values(), self._settled)
        self._open.clear()

    def reach_tokens(self, total: Usage, *, cache_writes: int = 0, one_request: bool = False) -> None:
        """The session's running total of tokens."""
        counted = _tokens(sum(self._open.values(), Usage()))
        unseen = minus(growth(self._settled, _tokens(total)), counted)
        self.add(unseen, cache_writes=cache_writes, one_request=one_request)
        self.rebase_tokens(total)

    def rebase_tokens(self, total: Usage) -> None:
        """Where the running total of tokens stands, with nothing to count."""
        self._settled = _tokens(total) + _cost(self._settled)
        self._open = {model: _cost(usage) for model, usage in self._open.items()}

    def reach_cost(self, total: int) -> None:
        """The session's running total in ticks, which takes the place of the open estimates."""
        before = self._settled.cost_ticks or 0
        # An estimate that an earlier run was left with may have been too high.
        started_again = total < before - (self._settled.estimated_ticks or 0)
        own = Usage(cost_ticks=total if started_again else max(total - before, 0))
        for model in dict.fromkeys([self.model, *self._open]):
            taken_back = _cost(self._open.get(model, Usage()))
            self._report(minus(own if model == self.model else Usage(), taken_back), model)
        self.rebase_cost(total)

    def rebase_cost(self, total: int) -> None:
        self._settled = _tokens(self._settled) + Usage(cost_ticks=total)
        self._open = {model: _tokens(usage) for model, usage in self._open.items()}

    def _named(self, model: str | None) -> str | None:
        return one_line(model) if model else self.model

    def _priced(self, usage: Usage, model: str | None, cache_writes: int, one_request: bool) -> Usage:
        needs_price = usage.cost_ticks is None and any(astuple(usage)) and not _has_negative(usage)
        if not (needs_price and model and self.estimates):
            return usage
        cost = prices.estimate(usage, model, cache_writes=cache_writes, one_request=one_request)
        return replace(usage, cost_ticks=cost, estimated_ticks=cost)

    def _report(self, usage: Usage, model: str | None) -> None:
        if any(astuple(usage)):
            self._emit(Spent(usage=usage, model=model))


def _tokens(usage: Usage) -> Usage:
    return Usage(usage.input_tokens, usage.cached_tokens, usage.output_tokens)


def _cost(usage: Usage) -> Usage:
    return Usage(cost_ticks=usage.cost_ticks, estimated_ticks=usage.estimated_ticks)


def _has_negative(usage: Usage) -> bool:
    return any(count and count < 0 for count in astuple(usage))
