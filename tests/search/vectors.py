import json
from pathlib import Path

VECTORS = json.loads(Path(__file__).with_name("vectors.json").read_text("utf-8"))
FORMS = ("NFC", "NFD")


def bracketed(parts):
    return "".join(f"[{part.text}]" if part.matches else part.text for part in parts)


def random_texts():
    """From a generator that is simple enough to give the same numbers in JavaScript."""
    state, alphabet = VECTORS["random"]["seed"], VECTORS["random"]["alphabet"]

    def below(limit):
        nonlocal state
        state = state * 48271 % 2147483647
        return state % limit

    for _ in range(VECTORS["random"]["texts"]):
        yield "".join(alphabet[below(len(alphabet))] for _ in range(below(24)))
