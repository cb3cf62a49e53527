"""Cuts text into the terms that an index holds. web/src/search/terms.ts must agree with this.

Korean attaches particles to its words, and Chinese, Japanese and Thai use no spaces. A run of those scripts
becomes its overlapping pairs and its last character, so that any part of it can be found.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

MAX_TERM = 40
MAX_QUERY_TERMS = 32

_PAIRED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u1100-\u11ff\u3005-\u3007\u3041-\u3096\u309d\u309e\u30a1-\u30fa\u30fc-\u30fe"
    "\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff"
)
# Accents, soft hyphens and variation selectors.
_IGNORED = re.compile("[\u00ad\u0300-\u036f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_ASCII_WORD = re.compile("[a-z0-9]+")


class Wanted(NamedTuple):
    text: str
    prefix: bool

    def fits(self, term: str) -> bool:
        return term.startswith(self.text) if self.prefix else term == self.text


def fold(text: str) -> str:
    """The same for texts that differ only in case, accents, width or Unicode normal form."""
    if text.isascii():
        return text.lower()
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text).lower())
    return unicodedata.normalize("NFC", bare).replace("ς", "\N{GREEK SMALL LETTER SIGMA}").replace("ß", "ss")


def terms(text: str) -> list[str]:
    """Each once, in the order of the text."""
    if text.isascii():  # several times faster, and this runs while other writers wait
        return list(dict.fromkeys([word[:MAX_TERM] for word in _ASCII_WORD.findall(text.lower())]))
    return list(dict.fromkeys(term for term, _ in placed_terms(fold(text))))


def placed_terms(folded: str) -> Iterator[tuple[str, int]]:
    for run in _runs(folded):
        if run.lastgroup == "paired":
            yield from ((run[0][at : at + 2], run.start() + at) for at in range(len(run[0])))
        else:
            yield run[0][:MAX_TERM], run.start()


def wanted_by(query: str) -> list[Wanted]:
    """What a text must hold to match. The last word may be unfinished."""
    wanted = []
    runs = list(_runs(fold(query)))
    for run in runs:
        if run.lastgroup != "paired":
            wanted.append(Wanted(run[0][:MAX_TERM], run is runs[-1]))
        elif len(run[0]) == 1:
            wanted.append(Wanted(run[0], True))
        else:
            wanted += (Wanted(run[0][at : at + 2], False) for at in range(len(run[0]) - 1))
    return list(dict.fromkeys(wanted))[:MAX_QUERY_TERMS]


def _runs(folded: str) -> Iterator[re.Match[str]]:
    return (_ASCII_WORD if folded.isascii() else _any_run()).finditer(folded)


@cache
def _any_run() -> re.Pattern[str]:
    # `\w` leaves out combining marks, which are the vowels of Indic scripts.
    marks = "".join(c for c in map(chr, range(0x10000)) if unicodedata.category(c)[0] == "M")
    letter = rf"[^\W_{_PAIRED}]"
    return re.compile(rf"(?P<paired>[{_PAIRED}]+)|{letter}(?:{letter}|(?![{_PAIRED}])[{marks}])*+")
