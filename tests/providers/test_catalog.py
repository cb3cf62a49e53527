import json

import pytest

from quarterdeck.model.errors import Invalid
from quarterdeck.providers.catalog import check_sign_in, load_catalog, statuses
from tests.providers.scripts import Acp, received, replay, step


def add_program(machine, name, script):
    (machine.bin / name).write_text(f"#!/bin/sh\n{script}\n")
    (machine.bin / name).chmod(0o755)


def installed(catalog):
    return [status.id for status in statuses(catalog) if status.installed]


def test_only_what_is_on_the_path_is_installed_and_nothing_is_started(machine, tmp_path):
    for name in ("codex", "acp"):
        add_program(machine, name, f"touch {tmp_path}/ran")
    assert installed(load_catalog(tmp_path / "absent.toml")) == ["codex"]
    assert not any(status.installed for status in statuses(load_catalog(), path=str(tmp_path)))
    assert not (tmp_path / "ran").exists()


def test_a_common_name_counts_only_with_a_sign_that_it_is_the_agent(machine, tmp_path, monkeypatch):
    for name in ("pi", "dsh", "goose"):
        add_program(machine, name, f"touch {tmp_path}/ran")
    (machine.home / ".dsh/group").mkdir(parents=True)  # the distributed shell's
    assert installed(load_catalog()) == []

    (machine.home / ".pi/agent").mkdir(parents=True)
    monkeypatch.setenv("DSH_HOME", str(tmp_path))
    file = tmp_path / "providers.toml"
    file.write_text(f'[goose]\nargv = ["{machine.bin}/goose", "acp"]')
    assert installed(load_catalog(file)) == ["pi", "dsh", "goose"]
    assert not (tmp_path / "ran").exists()


def test_a_row_may_move_to_another_family(tmp_path):
    file = tmp_path / "providers.toml"
    file.write_text('[amp]\nfamily = "acp"\nargv = ["amp-acp"]')
    assert load_catalog(file)["amp"].oneshot is None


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
        (b'[mine]\nfamily = "smoke"', "'smoke' is none of claude, codex, acp"),
        (b'[claude]\nargv = "claude"', r"Expected `array`.*argv"),
        (b'[claude]\nagrv = ["claude"]', "unknown field `agrv`"),
        (b'[claude]\nstate = ["~/.claude"]', "`~/.claude` must be relative to the home folder"),
        (b'[claude]\nlogin = ["../key"]', "`../key` must be relative"),
        (b'[claude]\nstate = ["/etc"]', "`/etc` must be relative"),
        (b'[claude]\nopen_args = ["--resume"]', "`open_args` needs {session}"),
        (b"[pi]\nasks = true", "`pi` has no way to ask"),
        (b'[mine]\nfamily = "oneshot"', r"\[mine.oneshot\] need each other"),
        (b'[amp.oneshot]\nrules = [{text = "text"}]', "one rule needs `done = true`"),
        (b'[amp.oneshot]\nrules = [{tool = "name"}]', r"needs `call`.*rules\[0\]"),
        (b'[amp.oneshot]\nrules = [{done = true, txet = "a"}]', "unknown field `txet`"),
        (b'[amp.oneshot]\nrules = [{done = true, when = {part.type = "a"}}]', 'in quotes: "part.type"'),
        (b'[amp.oneshot]\nrules = [{done = true}]\nprompt_args = ["-p"]', "`prompt_args` needs"),
        (b'[amp.oneshot]\nrules = [{done = true}]\nresume_args = ["{session}"]', "a rule with `session`"),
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
    assert {await check_sign_in(provider, machine.env) for provider in load_catalog().values()} == {None}


def test_the_command_lists_installed_providers_first_within_80_columns(machine):
    for name in ("zeroclaw", "pi"):
        add_program(machine, name, "exit 1")
    lines = machine.run("qd", "providers").splitlines()
    assert lines[1].split()[:4] == ["zeroclaw", "ZeroClaw", "acp", "yes"]
    assert any(line.split()[:4] == ["pi", "Pi", "pi", "unsure"] for line in lines)
    assert max(map(len, lines)) <= 80
    assert "~/.pi/agent is missing" in " ".join(machine.run("qd", "providers", "pi").split())
    assert "npm install -g cline" in machine.run("qd", "providers", "cline")


def test_the_command_shows_the_models_that_a_cli_lists_or_why_it_does_not(machine):
    levels = {"id": "effort", "options": [{"value": "low"}, {"value": "high"}]}
    models = {"currentModelId": "big", "availableModels": [{"modelId": "big", "name": "Big"}]}
    session = {"sessionId": "s", "models": models, "configOptions": [levels]}
    add_program(machine, "kimi", replay(machine, [Acp.handshake[0], step({"id": 2, "result": session})]))
    shown = json.loads(machine.run("qd", "providers", "kimi", "--json"))
    assert ([model["id"] for model in shown["models"]], shown["efforts"]) == (["big"], ["low", "high"])
    assert machine.run("qd", "providers", "kimi").split()[-3:] == ["big", "Big", "default"]

    add_program(machine, "kimi", "echo Not logged in >&2")
    assert "is not signed in" in machine.run("qd", "providers", "kimi")
    assert "`qd providers` lists them" in machine.run("sh", "-c", "! qd providers kimmy 2>&1")


async def test_an_acp_agent_gets_its_folder_under_the_key_that_its_row_names(driver, machine):
    await driver.open(provider=load_catalog()["qwenpaw"], command=replay(machine, Acp.handshake))
    assert received(machine)[-1]["params"]["_meta"] == {"qwenpaw.coding_project_dir": str(driver.cwd)}
