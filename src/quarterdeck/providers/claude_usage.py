"""Claude's usage: estimated as each message passes, and put right by the result of the turn."""

from quarterdeck.model.events import Usage
from quarterdeck.providers.session import Json
from quarterdeck.providers.usage import Meter, ticks


def model_name(name: str | None) -> str:
    """Without a variant such as `[1m]`, which results name and messages do not."""
    return (name or "").partition("[")[0]


class ClaudeUsage:
    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._before_turn = meter.totals
        self._streaming: Json = {}
        self._counted: set[str] = set()

    def stream_began(self, message: Json) -> None:
        self._streaming = message

    def stream_ended(self, usage: Json) -> None:
        known = {key: count for key, count in usage.items() if count}
        self.message(self._streaming | {"usage": (self._streaming.get("usage") or {}) | known})

    def message(self, message: Json) -> None:
        """A message that is not streamed comes once for each of its blocks."""
        if (usage := message.get("usage")) and message.get("id", "") not in self._counted:
            self._counted.add(message.get("id", ""))
            writes = usage.get("cache_creation_input_tokens") or 0
            model = model_name(message.get("model"))
            self._meter.add(_of_request(usage), model, cache_writes=writes, one_request=True)

    def result(self, result: Json) -> None:
        self._counted.clear()
        if turn := result.get("model_usage_since_last_result"):
            self._meter.settle(_by_model(turn))
        else:
            self._count_from_totals(result)
        self._before_turn = self._meter.totals

    def _count_from_totals(self, result: Json) -> None:
        """For older versions, and CLIs that imitate Claude."""
        if session := result.get("modelUsage"):
            self._meter.reach_tokens(sum(_by_model(session).values(), Usage()))
        elif "modelUsage" not in result and (usage := result.get("usage")):
            self._meter.reach_tokens(self._before_turn + _of_request(usage))
        if cost := ticks(result.get("total_cost_usd")):
            self._meter.reach_cost(cost)


def _of_request(usage: Json) -> Usage:
    fresh = (usage.get("input_tokens") or 0) + (usage.get("cache_creation_input_tokens") or 0)
    return Usage(fresh, usage.get("cache_read_input_tokens") or 0, usage.get("output_tokens") or 0)


def _by_model(models: Json) -> dict[str, Usage]:
    found: dict[str, Usage] = {}
    for name, counts in models.items():
        found[model_name(name)] = found.get(model_name(name), Usage()) + Usage(
            (counts.get("inputTokens") or 0) + (counts.get("cacheCreationInputTokens") or 0),
            counts.get("cacheReadInputTokens") or 0,
            counts.get("outputTokens") or 0,
            ticks(counts.get("costUSD")),
        )
    return found
