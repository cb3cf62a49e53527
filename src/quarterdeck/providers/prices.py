"""Estimates from the price list that genai-prices bundles. Nothing here fetches a newer one."""

import math
import re
import threading
from contextlib import suppress
from functools import cache

from quarterdeck.model.events import Usage

TICKS_PER_DOLLAR = 10**10
# Longer requests cost more for each token with some models.
ORDINARY_REQUEST_TOKENS = 100_000
# CLIs put a route before a model's name, or a variant after it.
DECORATION = re.compile(r"^.*[/|]|^[a-z-]+:(?=[a-z])|^(\w+\.)?anthropic\.|[(\[].*$")


@cache
def load_soon() -> None:
    """Loading takes up to 0.3 s, which a thread can spend while the model works on its first answer."""
    threading.Thread(target=estimate, args=(Usage(1), "gpt-4o"), name="prices").start()


def estimate(usage: Usage, model: str, *, cache_writes: int = 0, one_request: bool = False) -> int | None:
    """In ticks, or None for an unknown model. `cache_writes` is a part of the input tokens."""
    import genai_prices

    fresh, cached, output = usage.input_tokens or 0, usage.cached_tokens or 0, usage.output_tokens or 0
    # The sum of many requests must not be priced as one long one.
    parts = 1 if one_request else math.ceil((fresh + cached + 1) / ORDINARY_REQUEST_TOKENS)
    part = genai_prices.Usage(
        input_tokens=fresh // parts + cached // parts,
        cache_read_tokens=cached // parts,
        cache_write_tokens=min(cache_writes, fresh) // parts,
        output_tokens=output // parts,
    )
    with suppress(LookupError):
        price = genai_prices.calc_price(part, DECORATION.sub("", model))
        return round(price.total_price * parts * TICKS_PER_DOLLAR)
    return None
