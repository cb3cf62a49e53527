"""Keeps secrets out of text that is stored and shown."""

import json
import re
from collections.abc import Mapping

from quarterdeck.model.records import Secrets

SHORTEST = 8  # a value such as `1` or `true` is no secret, and masking it would ruin the text
# As in `--token VALUE`, `?api_key=VALUE` or `//user:VALUE@host`.
_IN_WORDS = re.compile(
    r"(?:key|token|secret|password|bearer)[= ]([^\s&]+)|//[^\s/:@]*:([^\s/@]+)@", re.IGNORECASE
)


def values_of(secrets: Secrets) -> dict[str, str]:
    """By the name that stands in for each."""
    values = dict(secrets.env)
    for name, server in secrets.servers.items():
        values |= {f"{name}.{key}": value for key, value in server.env.items()}
        values |= {f"{name}.{key}": value.removeprefix("Bearer ") for key, value in server.headers.items()}
        words = " ".join((server.url or "", *server.args))
        values |= {
            f"{name}.{number}": found[1] or found[2]
            for number, found in enumerate(_IN_WORDS.finditer(words), 1)
        }
    return values


class Mask:
    def __init__(self, values: Mapping[str, str]) -> None:
        self._names = {
            spelling: f"[{name}]"
            for name, value in values.items()
            if len(value) >= SHORTEST
            for spelling in (value, json.dumps(value, ensure_ascii=False)[1:-1])  # a tool's input is JSON
        }
        longest_first = sorted(self._names, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def __call__(self, text: str) -> str:
        if not any(secret in text for secret in self._names):  # many times quicker than the pattern
            return text
        return self._pattern.sub(lambda found: self._names[found[0]], text)

    def split(self, text: str) -> tuple[str, str]:
        """For text that comes in pieces: what can be shown, masked, and an end that may begin a secret."""
        cut = min((_start_of_beginning(secret, text) for secret in self._names), default=len(text))
        if cut < len(text):
            cut = next((min(cut, m.start()) for m in self._pattern.finditer(text) if m.end() > cut), cut)
        return self(text[:cut]), text[cut:]


def _start_of_beginning(secret: str, text: str) -> int:
    start = max(len(text) - len(secret), -1)
    while (start := text.find(secret[0], start + 1)) >= 0:
        if secret.startswith(text[start:]):
            return start
    return len(text)
