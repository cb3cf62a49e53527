import pytest

from quarterdeck.model.errors import Invalid
from quarterdeck.providers.catalog import check_sign_in, load_catalog, statuses


def add_program(machine, name, script):
    (machine.bin / name).write_text(f"#!/bin/sh\n{script}\n")
    (machine.bin / name).chmod(0o755)


def test_only_what_is_on_the_path_is_installed_and_nothing_is_started(machine, tmp_path):
    for name in ("codex", "acp"):
        add_program(machine, name, f"touch {tmp_path}/ran")
    found = {status.id: status.installed for status in statuses(load_catalog(tmp_path / "absent.toml"))}
    assert found == {"claude": False, "codex": True, "gemini": False, "acp": False}
    assert not any(status.installed for status in statuses(load_catalog(), path=str(tmp_path)))
    assert not (tmp_path / "ran").exists()


def test_a_user_adds_rows_and_changes_single_keys(tmp_path):
    file = tmp_path / "providers.toml"
    text = '\ufeff[gemini]\nargv = ["gemini", "--old"]\n[mine]\nfamily = "acp"\nargv = ["mine"]\n'
    file.write_text(text, newline="\r\n")
    catalog = load_catalog(file)
    assert (catalog["gemini"].argv, catalog["gemini"].env) == (
        ("gemini", "--old"),
        load_catalog()["gemini"].env,
    )
    assert (catalog["mine"].name, catalog["mine"].verified) == ("mine", "docs")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[mine", "Expected ']'"),
        (b"\xff", "can't decode"),
        (b'family = "acp"', "`family` must be a table"),
        (b'[mine]\nargv = ["mine"]', "`mine` is not valid.*missing required field `family`"),
        (b'[mine]\nfamily = "smoke"', "'smoke'"),
        (b'[claude]\nargv = "claude"', r"Expected `array`.*argv"),
        (b'[claude]\nagrv = ["claude"]', "unknown field `agrv`"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, cause):
    file = tmp_path / "providers.toml"
    file.write_bytes(content)
    with pytest.raises(Invalid, match=cause) as raised:
        load_catalog(file)
    assert str(file) in str(raised.value)


@pytest.mark.parametrize(("script", "verdict"), [("exit 0", True), ("exit 1", False), ("exit 2", None)])
async def test_sign_in_is_what_the_status_command_says(machine, script, verdict):
    add_program(machine, "codex", f'test "$*" = "login status" || exit 9; {script}')
    assert await check_sign_in(load_catalog()["codex"], machine.env) is verdict


async def test_sign_in_is_unknown_when_the_cli_is_missing_silent_or_has_no_such_command(machine, monkeypatch):
    monkeypatch.setattr("quarterdeck.providers.catalog.QUERY_SECONDS", 0.2)
    add_program(machine, "codex", "sleep 600")
    assert [await check_sign_in(provider, machine.env) for provider in load_catalog().values()] == [None] * 4
