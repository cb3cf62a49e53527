"""The board's commands: their output, and what they say about bad input."""

import json
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.rig.crew import Crew, one_sentence


def test_bad_input_gets_one_sentence_with_the_cause(crew, machine):
    crew.qd("issue", "create", "Exists")
    (machine.root / "latin.md").write_bytes(b"one\ncaf\xe9")
    (machine.root / "huge.md").write_text("x" * 2_000_000)
    cases = {
        ("issue", "show", "PRO-99"): "There is no issue 'PRO-99'",
        ("issue", "comment", "nonsense", "Hello"): "There is no issue 'nonsense'",
        ("issue", "comment", "PRO-1", " "): "cannot be empty",
        ("issue", "assign", "PRO-1", "bott"): "no agent or person named 'bott'; choose one of:",
        ("issue", "create", "New", "--assign", "bott"): "no agent or person named 'bott'",
        ("issue", "create", "New", "--project", "NOPE"): "choose one of: PRO",
        ("issue", "create", "New", "--body-file", "absent.md"): "No such file or directory: absent.md",
        ("issue", "create", "New", "--body-file", machine.root / "latin.md"): "not UTF-8 text (line 2)",
        ("issue", "create", "New", "--body-file", machine.root / "huge.md"): "over 1 MiB",
        ("issue", "create", "caf\udce9"): "not UTF-8",
        ("issue", "ask", "Why?"): "may not ask a person",
        ("do", "New", "--agent", "bott"): "no agent named 'bott'; choose one of: bot",
        ("run", "log", "abc"): "There is no run 'abc'",
        ("run", "log", "PRO-1"): "has no run yet",
        ("agent", "add", "x", "--provider", "clod"): "no provider 'clod'; choose one of: claude",
        ("agent", "add", "x", "--provider", "acp"): "give --command",
        ("agent", "add", "bot", "--provider", "claude"): "exists already",
        ("project", "add", machine.home): "is not in a git repository",
        ("project", "add", "absent"): "is not a folder",
        ("project", "add", (machine.root / "absent").as_uri()): "Cannot read a repository at that URL",
        ("project", "remove", "PRO"): "has issues",
        ("token", "revoke", "absent"): "no token named 'absent'",
    }
    for arguments, cause in cases.items():
        assert cause in one_sentence(crew.run(*arguments, "--json")), arguments
    assert [len(crew.json(noun, "list")) for noun in ("issue", "project", "agent")] == [1, 1, 1]


@pytest.mark.parametrize(
    "arguments",
    [
        ("nonsense",),
        ("issue", "create"),
        ("issue", "create", "New", "--priority", "asap"),
        ("issue", "edit", "PRO-1"),
        ("agent", "add", "x", "--provider", "acp", "--env", "NO_VALUE"),
    ],
)
def test_wrong_usage_exits_with_2(machine, arguments):
    done = Crew(machine, machine.home).run(*arguments)
    assert (done.returncode, done.stdout, "Usage:" in done.stderr) == (2, "", True)


def test_a_body_file_gives_the_same_issue_however_it_was_saved(crew, machine):
    file = machine.root / "body.md"
    for content in ("# 제목\n\nText\n", "\ufeff# 제목\r\n\r\nText\r\n", "# 제목\r\rText\r"):
        file.write_bytes(content.encode())
        assert crew.json("issue", "create", "New", "--body-file", file)["body"] == "# 제목\n\nText\n"
    assert crew.json("issue", "create", "New", "--body-file", "-", input="Piped")["body"] == "Piped"


def test_issues_are_edited_filtered_and_listed(crew):
    crew.qd("issue", "create", "넓은 글자", "--label", "UI", "--priority", "HIGH")
    crew.qd("issue", "create", "Narrow", "--status", "backlog", "--parent", "pro-1")
    edited = crew.json("issue", "edit", "pro-2", "--title", "Thin", "--label", "a", "--label", "b")
    assert (edited["title"], edited["labels"], edited["parent"]) == ("Thin", ["a", "b"], "PRO-1")
    assert [issue["key"] for issue in crew.json("issue", "list", "--label", "ui")] == ["PRO-1"]
    assert [issue["key"] for issue in crew.json("issue", "list", "--status", "backlog")] == ["PRO-2"]
    assert crew.qd("issue", "list").splitlines() == [
        "Key    Status   Priority  Assignee  Title      Branch",
        "PRO-1  todo     high                넓은 글자",
        "PRO-2  backlog                      Thin",
    ]


def test_a_list_goes_past_one_page(crew):
    with crew.http() as http:
        for number in range(1001):
            http.post("/api/create_issue", json={"title": f"Issue {number}"}).raise_for_status()
    assert [issue["key"] for issue in crew.json("issue", "list")] == [f"PRO-{n}" for n in range(1, 1002)]


def test_an_issue_goes_to_the_project_that_you_are_in(crew, machine):
    other = machine.repository("other")
    (other / "app").mkdir()
    assert crew.json("project", "add", other / "app", "--key", "app")["key"] == "APP"
    assert crew.json("issue", "create", "Here", cwd=other / "app")["key"] == "APP-1"
    assert "choose one of: PRO, APP" in one_sentence(crew.run("issue", "create", "Where?", cwd=machine.home))


def test_what_agents_write_cannot_act_on_the_terminal(crew):
    hostile = r"\033]0;title\007\033[2J\r"
    key = crew.assign(
        f"[[sh printf '{hostile}' | tee file; false]] [[say \x1b[31mred\x9b2J\x1b]52;c;eA==\x07]]"
    )
    crew.wait(key)
    for arguments in (("issue", "show", key), ("run", "log", key, "--full")):
        printed = crew.qd(*arguments, text=False).decode()
        assert "red" in printed
        assert not set(printed) & set("\x1b\x07\x9b\r")


def test_a_token_reaches_the_hub_from_another_home_until_it_is_revoked(crew, machine):
    elsewhere = {"QD_HOME": str(machine.root / "elsewhere"), "QD_URL": crew.url}
    assert "set QD_TOKEN" in one_sentence(crew.run("status", env=elsewhere))
    elsewhere["QD_TOKEN"] = crew.json("token", "create", "laptop")["token"]
    assert crew.json("status", env=elsewhere)["url"] == crew.url
    assert "refused this token" in crew.run("runner", env=elsewhere).stderr
    crew.qd("token", "revoke", "laptop")
    assert "not valid" in one_sentence(crew.run("status", env=elsewhere))


def test_providers_and_doctor_need_no_hub(machine):
    crew = Crew(machine, machine.home)
    (machine.bin / "codex").write_text("#!/bin/sh\nexit 1\n")
    (machine.bin / "codex").chmod(0o755)
    providers = {provider["id"]: provider for provider in crew.json("providers")}
    assert (providers["codex"]["installed"], providers["claude"]["installed"]) == (True, False)
    assert (providers["codex"]["family"], providers["codex"]["verified"]) == ("codex", "real")
    assert "Not signed in; run `codex login`" in crew.qd("doctor")

    (machine.bin / "git").unlink()
    done = crew.run("doctor", "--json")
    assert (done.returncode, json.loads(done.stdout)["checks"][0]["state"]) == (1, "problem")


def test_bash_completes_commands_keys_and_names(crew, machine):
    crew.qd("issue", "create", "Complete me")

    def completions(line):
        script = f"""
            eval "$(qd completion bash)"; COMP_WORDS=({line}); COMP_CWORD={len(line.split()) - 1}
            _qd_completion qd; echo "${{COMPREPLY[@]}}"
        """
        return machine.run("bash", "-c", script).split()

    assert completions("qd is") == ["issue"]
    assert completions("qd issue show p") == ["PRO-1"]
    assert completions("qd issue assign PRO-1 b") == ["bot"]


async def test_mcp_is_offered_on_stdio(crew, machine):
    async with Client(StdioServerParameters(command="qd", args=["mcp"], env=machine.env)) as client:
        assert "create_issue" in [tool.name for tool in (await client.list_tools()).tools]
        filed = await client.call_tool("create_issue", {"title": "Over stdio"})
    assert json.loads(filed.content[0].text)["key"] == "PRO-1"


def test_a_json_call_imports_nothing_heavy(crew, machine):
    argv = [sys.executable, "-X", "importtime", "-m", "quarterdeck", "issue", "list", "--json"]
    log = subprocess.run(argv, env=machine.env, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "click" in imported
    assert not imported & {
        "asyncio",
        "http",
        "ssl",
        "msgspec",
        "psutil",
        "rich",
        "sqlalchemy",
        "filelock",
        "subprocess",
    }


def test_a_url_with_no_hub_behind_it_is_one_sentence(machine, model_server):
    crew = Crew(machine, machine.home)
    causes = {
        model_server.url: "is not a Quarterdeck hub",
        model_server.url.replace("http", "https"): "No hub answers",
        "http://127.0.0.1:port": "is not a hub's address",
        "127.0.0.1": "must start with http://",
    }
    for url, cause in causes.items():
        assert cause in one_sentence(crew.run("status", env={"QD_URL": url, "QD_TOKEN": "made-up"}))


def test_a_comment_says_whom_it_reaches(crew):
    crew.qd("issue", "create", "Unassigned")
    assert crew.qd("issue", "comment", "PRO-1", "Anyone?") == "Commented on PRO-1. It wakes no agent.\n"
    assert crew.qd("issue", "comment", "PRO-1", "@bot?") == "Commented on PRO-1. It goes to bot.\n"


def test_a_comment_may_be_a_markdown_list(crew):
    crew.qd("issue", "create", "Listed")
    assert crew.json("issue", "comment", "PRO-1", "- this\n- a=b")["body"] == "- this\n- a=b"


def test_a_command_in_the_home_folder_is_found_from_a_checkout(crew, machine):
    (machine.home / "agent").touch()
    added = crew.json("agent", "add", "own", "--provider", "acp", "--command", "~/agent --acp")
    assert added["command"] == f"{machine.home}/agent --acp"
