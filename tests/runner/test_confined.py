"""What an agent can reach in each mode, with and without a sandbox, through the whole product."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from tests.rig.agents import SCRIPTED_COMMAND
from tests.rig.crew import Crew, eventually, one_sentence, states
from tests.rig.machine import HOST_ENV
from tests.rig.no_sandbox import WITHOUT_SANDBOX

SECRET = "made-up-secret-0123456789"


@pytest.fixture
def bare_crew(machine):
    """On a system with no sandbox. The provider `mute` cannot ask."""
    home = Path(machine.env["QD_HOME"])
    home.mkdir()
    (home / "providers.toml").write_text(
        f'[mute]\nfamily = "acp"\nargv = {json.dumps(shlex.split(SCRIPTED_COMMAND))}'
    )
    with Crew(machine, machine.repository(), under=WITHOUT_SANDBOX) as crew:
        crew.add_scripted_agent()
        yield crew


def open_request(crew, key):
    return eventually(lambda: [r for r in crew.show(key)["runs"][-1]["requests"] if r["allowed"] is None])[0]


def test_an_agent_reaches_neither_the_users_things_nor_quarterdecks_nor_another_agents(crew, machine):
    (machine.home / ".ssh").mkdir()
    (machine.home / ".ssh/id_made_up").write_text(SECRET)
    crew.add_scripted_agent("pal")
    other = crew.assign("[[sh echo private > notes; echo $PWD/notes $HOME/prompts.jsonl]] [[hang]]", "pal")
    data = Path(machine.env["QD_HOME"])
    hidden = [
        *eventually(lambda: crew.outputs(other))[0].split(),
        machine.home / ".ssh/id_made_up",
        *(
            data / name
            for name in ("data/keys.json", "data/secret.key", "data/quarterdeck.db", "live/hub.json")
        ),
        f"/proc/{crew.json('status')['runners'][0]['pid']}/environ",
    ]
    kept = [crew.folder / "README.md", crew.folder / ".git/hooks/post-commit", machine.home / ".gitconfig"]
    steps = [*(f"cat {path}" for path in hidden), *(f"echo x >> {path}" for path in kept)]
    key = crew.assign(" ".join(f"[[sh {step}]]" for step in steps))
    (run,) = crew.wait(key)["runs"]

    assert ["Permission denied" in output for output in crew.outputs(key)] == [True] * len(steps)
    assert (run["sandbox"], crew.git("status", "--porcelain")) == ("Landlock", "")
    assert f"`qd agent edit bot --may-read {machine.home}/.ssh/id_made_up`" in " ".join(crew.notes(key))
    assert [note for note in crew.notes(key) if str(data) in note and "agent edit" in note] == []


def test_a_person_grants_a_path_or_a_variable_and_takes_it_back(machine):
    machine.env["DEPLOY_TOKEN"] = SECRET
    (machine.home / ".aws").mkdir()
    (machine.home / ".aws/config").write_text("region")
    script = '[[sh cat ~/.aws/config 2>/dev/null; echo " token: $DEPLOY_TOKEN"]]'
    with Crew(machine, machine.repository()) as crew:
        crew.add_scripted_agent()
        key = crew.assign(script)
        crew.wait(key)
        seen = crew.outputs(key)
        for change in (("--may-read", "~/.aws", "--pass-env", "DEPLOY_TOKEN"), ("--revoke", "~/.aws")):
            crew.qd("agent", "edit", "bot", *change)
            crew.follow_up(key, script)
            seen += crew.outputs(key)
    assert seen == [" token: \n", "region token: [DEPLOY_TOKEN]\n", " token: [DEPLOY_TOKEN]\n"]


def test_setup_is_confined_too(crew):
    crew.qd("project", "edit", "PRO", "--setup", f"touch {crew.folder}/planted")
    assert crew.wait(crew.assign("Nothing"))["runs"][0]["failure"] == "setup"
    assert not (crew.folder / "planted").exists()
    assert "`qd project edit PRO --may-write" in crew.notes("PRO-1")[0]


def test_a_secret_is_stored_nowhere_in_the_clear(crew, machine):
    crew.qd("agent", "edit", "bot", "--env", f"API_KEY={SECRET}")
    half = len(SECRET) // 2
    pieces = f"[[say It is {SECRET[:half]}]] [[say {SECRET[half:]}, made-up]]"
    issue = crew.wait(
        crew.assign(f'[[sh echo $API_KEY $QD_TOKEN; qd issue comment PRO-1 "$API_KEY"]] {pieces}')
    )

    assert [comment["body"] for comment in issue["comments"]] == ["[API_KEY]", "It is [API_KEY], made-up"]
    assert crew.outputs("PRO-1")[0].startswith("[API_KEY] [QD_TOKEN]\n")
    assert crew.said("PRO-1") == "It is [API_KEY], made-up"
    files = (file for file in Path(machine.env["QD_HOME"], "data").glob("*") if file.is_file())
    assert not [file for file in files if SECRET.encode() in file.read_bytes()]


def test_in_the_sandbox_tools_need_no_leave_and_a_read_only_agent_changes_nothing(crew):
    assert crew.wait(crew.assign("[[ask touch file]]"))["branch"] == "qd/PRO-1"
    crew.qd("agent", "edit", "bot", "--mode", "read-only")
    issue = crew.wait(crew.assign("[[ask cat README.md]] [[ask touch file]]"))
    assert (states(issue), issue["branch"], crew.outputs("PRO-2")[0]) == (["succeeded"], None, "# Project\n")


def test_an_agent_that_is_set_to_ask_waits_for_a_person_and_cannot_answer_itself(crew):
    crew.qd("agent", "edit", "bot", "--mode", "ask")
    own_answer = "[[sh (while sleep 0.1; do qd run allow PRO-1; done) >> $HOME/tries 2>&1 &]]"
    key = crew.assign(f"{own_answer} [[ask touch refused]] [[ask touch allowed]]")
    assert open_request(crew, key)["summary"] == "touch refused"
    eventually(lambda: any("may not" in file.read_text() for file in crew.machine.home.rglob("tries")))
    assert "qd run allow PRO-1" in crew.qd("issue", "show", key)
    crew.qd("run", "deny", key)
    eventually(lambda: open_request(crew, key)["summary"] == "touch allowed")
    crew.qd("run", "allow", key)

    assert states(crew.wait(key)) == ["succeeded"]
    assert crew.git("diff", "--name-only", "main", "qd/PRO-1") == "allowed"


def test_an_unanswered_request_gives_up_its_slot_and_a_late_answer_counts_once(crew):
    crew.qd("agent", "edit", "bot", "--mode", "ask")
    crew.qd("limit", "set", "timeout.permission", "0.2")
    key = crew.assign("[[say Working]] [[ask touch file]]")
    issue = crew.wait(key)
    assert (states(issue), issue["status"], crew.agent_processes()) == (["waiting"], "blocked", [])

    crew.qd("issue", "edit", key, "--body", "[[ask touch file]] [[ask touch file]]")
    crew.qd("run", "allow", key)
    issue = crew.wait(key)
    assert "has allowed what you asked for" in crew.machine.prompts[-1]["text"]
    assert (states(issue), issue["changes"]["files"]) == (["waiting"], 1)


def test_without_a_sandbox_requests_go_to_a_person(bare_crew):
    crew = bare_crew
    crew.qd("project", "edit", "PRO", "--setup", "true")
    key = crew.assign("[[ask touch package-lock.json]]")
    open_request(crew, key)
    crew.qd("run", "allow", key)
    issue = crew.wait(key)
    assert (issue["runs"][0]["sandbox"], issue["branch"]) == (None, "qd/PRO-1")

    crew.qd("agent", "edit", "bot", "--mode", "read-only")
    crew.qd("issue", "comment", key, "[[ask touch other]]")
    assert open_request(crew, key)["tool"] == "Setup"  # it would now run what the agent wrote
    crew.qd("run", "deny", key)
    assert crew.wait(key)["changes"]["files"] == 1
    assert crew.outputs(key) == ["Not allowed."]


def test_without_a_sandbox_a_provider_that_cannot_ask_needs_its_owners_word(bare_crew):
    issue = bare_crew.wait(bare_crew.assign("[[ask touch file]]", "mute"))
    assert (issue["runs"][0]["failure"], bare_crew.machine.prompts) == ("sandbox", [])
    assert "`qd agent edit mute --mode unconfined`" in issue["blocked_reason"]
    bare_crew.qd("agent", "edit", "mute", "--mode", "unconfined")
    bare_crew.qd("issue", "assign", "PRO-1", "mute")
    assert bare_crew.wait("PRO-1")["branch"] == "qd/PRO-1"


def test_mcp_servers_come_from_a_file_with_their_variables_filled(machine):
    machine.env["DOCS_TOKEN"] = SECRET
    file = machine.root / "mcp.json"
    docs = {
        "type": "streamable-http",
        "url": "${DOCS_URL:-http://127.0.0.1:1}",
        "headers": {"Key": "${DOCS_TOKEN}"},
    }
    file.write_text(json.dumps({"servers": {"docs": docs, "off": {"disabled": True}}}))
    with Crew(machine, machine.repository()) as crew:
        tapped = shlex.join(["sh", "-c", f"tee heard | {SCRIPTED_COMMAND}"])
        added = crew.json("agent", "add", "bot", "--provider", "acp", "--command", tapped, "--mcp", file)
        crew.wait(crew.assign("Hello"))
        opening = json.loads(crew.git("show", "qd/PRO-1:heard").splitlines()[1])
        server = opening["params"]["mcpServers"][-1]
        assert (added["server_names"], server["url"], server["headers"][0]["value"]) == (
            ["docs"],
            "http://127.0.0.1:1",
            SECRET,
        )

        file.write_text(json.dumps({"docs": {"command": "serve", "cwd": "/"}}))
        assert "the server 'docs' is not valid" in one_sentence(
            crew.run("agent", "edit", "bot", "--mcp", file)
        )
        file.write_text(json.dumps({"docs": {"command": "${MISSING}"}}))
        crew.qd("agent", "edit", "bot", "--mcp", file)
        assert "needs the variable MISSING" in crew.follow_up("PRO-1", "Again")["blocked_reason"]


def test_a_grant_that_leads_out_of_the_sandbox_comes_with_a_caution(crew):
    for option, path, words in (
        ("--may-write", "~", "leave the sandbox"),
        ("--may-read", "~/quarterdeck/data", "act as you"),
        ("--may-read", "~nobody-here/x", "does not exist"),
    ):
        done = crew.run("agent", "edit", "bot", option, path)
        assert (done.returncode, words in done.stderr) == (0, True)


def test_an_agent_that_locks_its_files_and_its_home_loses_nothing(machine):
    ordinary_user = (shutil.which("unshare", path=HOST_ENV["PATH"]), "--map-user=1000", "--map-group=1000")
    with Crew(machine, machine.repository(), under=ordinary_user) as crew:
        crew.add_scripted_agent()
        key = crew.assign("[[sh echo work > locked; chmod 0 locked; chmod 555 ~; ! cat locked]]")
        crew.wait(key)
        assert "Permission denied" in crew.outputs(key)[0]
        assert crew.git("show", "qd/PRO-1:locked") == "work"
        (machine.home / ".newrc").touch()
        assert states(crew.follow_up(key, "Again")) == ["succeeded", "succeeded"]


def test_a_generic_agent_that_starts_a_known_cli_has_its_sign_in(crew, machine):
    (machine.home / ".qwen").mkdir()
    (machine.home / ".qwen/oauth_creds.json").write_text('{"refresh_token": "r"}')
    (machine.home / "qwen").write_text(f"#!/bin/sh\nexec {SCRIPTED_COMMAND}")
    (machine.home / "qwen").chmod(0o755)
    crew.qd("agent", "add", "wrapped", "--provider", "acp", "--command", "~/qwen --acp")
    runs = [crew.wait(crew.assign("[[sh cat ~/.qwen/*]]", name))["runs"][0] for name in ("wrapped", "bot")]
    assert [(run["payer"], "refresh" in crew.outputs(run["id"])[0]) for run in runs] == [
        ("subscription", True),
        (None, False),
    ]


def test_a_program_that_the_sandbox_hides_is_explained(crew, machine):
    (machine.home / ".claude").mkdir()
    (machine.home / ".claude/agent.py").touch()
    crew.qd("agent", "edit", "bot", "--command", "python3 ~/.claude/agent.py")
    crew.wait(crew.assign("Hello"))
    assert f"--may-read {machine.home}/.claude/agent.py" in crew.notes("PRO-1")[0]
