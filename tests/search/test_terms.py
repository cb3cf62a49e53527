"""web/src/search/search.test.ts holds the browser to the same vectors."""

import hashlib
import unicodedata

import pytest

from quarterdeck.hub.search.snippets import LENGTH, marked, snippet
from quarterdeck.hub.search.terms import terms, wanted_by
from tests.search.vectors import FORMS, VECTORS, bracketed, random_texts


def spelt(query):
    return [text + "*" * prefix for text, prefix in wanted_by(query)]


@pytest.mark.parametrize("form", FORMS)
def test_the_shared_vectors(form):
    for text, expected in VECTORS["terms"]:
        assert terms(unicodedata.normalize(form, text)) == expected
    for query, expected in VECTORS["wanted"]:
        assert spelt(unicodedata.normalize(form, query)) == expected
    for text, query, expected in VECTORS["snippets"]:
        parts = snippet(unicodedata.normalize(form, text), wanted_by(query))
        assert bracketed(parts) == unicodedata.normalize(form, expected)


def test_random_texts_give_the_terms_that_they_give_in_the_browser():
    lines = (" ".join(terms(text) + spelt(text)) for text in random_texts())
    assert hashlib.sha256("\n".join(lines).encode()).hexdigest() == VECTORS["random"]["sha256"]


def test_any_text_finds_itself_in_any_form_and_marking_changes_nothing():
    for text in random_texts():
        held = terms(text)
        for form in FORMS:
            assert terms(unicodedata.normalize(form, text)) == held
        assert all(any(map(wanted.fits, held)) for wanted in wanted_by(text))
        assert "".join(part.text for part in marked(text, wanted_by(text))) == text


def test_a_match_deep_in_a_long_text_is_shown():
    shown = bracketed(snippet("먼저 " * 30_000 + "수면이" + " 나중" * 30_000, wanted_by("수면")))
    assert shown.startswith("…먼저")
    assert "[수면]이" in shown
    assert len(shown) == LENGTH + len("…[]…")
