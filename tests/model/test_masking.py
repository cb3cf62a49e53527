import json

from hypothesis import given, settings
from hypothesis import strategies as st

from quarterdeck.model.masking import Mask, values_of
from quarterdeck.model.records import Secrets, ToolServer

SECRETS = {"A": "abababcab", "B": "abababcabc", "C": 'c"a\nbcabc'}
PIECES = st.lists(st.sampled_from([*SECRETS.values(), "a", "b", "c", "abab", " "])).map("".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(PIECES, st.integers(1, 12))
def test_text_in_pieces_is_masked_like_the_whole(text, size):
    mask, shown, held = Mask(SECRETS), "", ""
    for start in range(0, len(text), size):
        ready, held = mask.split(held + text[start : start + size])
        shown += ready
    assert shown + mask(held) == mask(text)
    assert not any(secret in mask(text) for secret in SECRETS.values())


def test_a_secret_is_found_in_json_and_a_short_value_is_left():
    mask = Mask({**SECRETS, "DEBUG": "true"})
    assert mask(json.dumps({"key": SECRETS["C"], "debug": True})) == '{"key": "[C]", "debug": true}'


def test_secrets_are_found_in_a_servers_arguments_and_address():
    servers = {
        "local": ToolServer(
            command="serve", args=("--api-key", "first-secret", "postgres://me:second-secret@db/x")
        ),
        "far": ToolServer(url="https://far.example/mcp?token=third-secret&mode=readonly"),
    }
    assert list(values_of(Secrets(servers=servers)).values()) == [
        "first-secret",
        "second-secret",
        "third-secret",
    ]
