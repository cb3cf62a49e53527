"""Shows where a text matches, in the text as it was written."""

import re
from bisect import bisect_right

from msgspec import Struct

from quarterdeck.hub.search.terms import Wanted, fold, placed_terms

LEAD = 30
LENGTH = 160

_STRETCH = re.compile(r".{1,1000}\S{0,100}", re.DOTALL)


class Part(Struct, frozen=True):
    text: str
    matches: bool


def snippet(text: str, wanted: list[Wanted]) -> list[Part]:
    """One line around the first match. Empty if there is none."""
    text = " ".join(text.split())
    for stretch in _STRETCH.finditer(text):
        folded = fold(stretch[0])
        if any(w.text in folded for w in wanted) and (spans := _spans(folded, wanted)):
            first = stretch.start() + _unfolded(stretch[0], spans[0][0])
            start = text.find(" ", first - LEAD, first) + 1 or first - LEAD if first > LEAD else 0
            end = start + LENGTH
            return marked("…" * (start > 0) + text[start:end] + "…" * (end < len(text)), wanted)
    return []


def marked(line: str, wanted: list[Wanted]) -> list[Part]:
    parts, done = [], 0
    for start, end in _spans(fold(line), wanted):
        # One character can fold to several, as a ligature does.
        start, end = (
            max(done, _unfolded(line, start)),
            max(_unfolded(line, end), _unfolded(line, end - 1) + 1),
        )
        parts += [Part(line[done:start], False), Part(line[start:end], True)]
        done = end
    return [part for part in (*parts, Part(line[done:], False)) if part.text]


def _spans(folded: str, wanted: list[Wanted]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for term, start in placed_terms(folded):
        if length := max((len(w.text) for w in wanted if w.fits(term)), default=0):
            joins = spans and start <= spans[-1][1]
            spans.append((spans.pop()[0] if joins else start, start + length))
    return spans


def _unfolded(text: str, offset: int) -> int:
    """Where the character starts that is at `offset` once the text is folded."""
    return bisect_right(range(len(text) + 1), offset, key=lambda end: len(fold(text[:end]))) - 1
