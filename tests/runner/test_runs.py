"""From `qd issue create` to a branch, through a real hub, runner, git and agent process."""

import json
import os
import time
from pathlib import Path

import pytest

from tests.rig.crew import eventually, states

WRITE = "[[sh echo hello > hello.txt && git add . && git commit -qm 'Say hello']]"


def gate(machine):
    """A directive that holds the agent in a tool call, and the file that lets it go."""
    file = machine.root / "gate"
    return f"[[sh until test -e {file}; do sleep 0.02; done]]", file


def test_an_assigned_issue_comes_back_as_a_branch(crew):
    (crew.folder / "mine.txt").write_text("uncommitted\n")
    issue = crew.wait(crew.assign(f"[[sh cat mine.txt]] {WRITE} [[say I said hello.]]"))

    assert (issue["status"], issue["branch"], states(issue)) == ("in_review", "qd/PRO-1", ["succeeded"])
    assert [(comment["author"], comment["body"]) for comment in issue["comments"]] == [
        ("bot", "I said hello.")
    ]
    assert issue["runs"][0]["usage"] == {
        "input_tokens": 80,
        "cached_tokens": 20,
        "output_tokens": 10,
        "cost_ticks": None,
        "estimated_ticks": None,
    }
    assert crew.git("log", "--format=%an %s", "main..qd/PRO-1") == "bot Say hello"
    assert crew.git("diff", "--name-only", "main", "qd/PRO-1") == "hello.txt"
    assert crew.git("status", "--porcelain") == "?? mine.txt"
    events = crew.events(issue["runs"][0]["id"])
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert [event["type"] for event in events] == [
        *(
            "started",
            "prompt",
            "tool_use",
            "tool_result",
            "tool_use",
            "tool_result",
            "text",
            "usage",
            "outcome",
        )
    ]
    assert events[3]["output"] == "uncommitted\n"


def test_the_brief_has_the_rules_the_issue_and_the_thread_and_no_file_carries_it(crew, machine):
    crew.qd("agent", "edit", "bot", "--instructions", "Prefer small commits.")
    crew.qd("project", "edit", "PRO", "--check", "make check")
    crew.qd("issue", "create", "Tidy the attic", "--body", "[[sh git status --porcelain --ignored; ls -A]]")
    crew.qd("issue", "comment", "PRO-1", "Mind the spiders.")
    crew.qd("issue", "assign", "PRO-1", "bot")
    issue = crew.wait("PRO-1")

    (prompt,) = machine.prompts
    for part in ("You are bot", "Prefer small commits.", "make check", "Tidy the attic", "Mind the spiders."):
        assert part in prompt["text"]
    assert crew.outputs("PRO-1")[0].split() == [".git", "README.md"]
    assert issue["branch"] is None
    assert crew.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


def test_a_comment_continues_the_session_in_the_same_folder_on_the_same_branch(crew, machine):
    key = crew.assign(WRITE)
    crew.wait(key)
    crew.wait(crew.assign("[[sh touch other]]"))
    issue = crew.follow_up(key, "[[sh echo again >> hello.txt]] [[recall]]")

    first, _, second = machine.prompts
    assert (second["session"], second["cwd"]) == (first["session"], first["cwd"])
    assert "You are bot" not in second["text"]
    assert issue["comments"][-1]["body"] == "Prompts in this session: 2"
    assert crew.git("show", "qd/PRO-1:hello.txt") == "hello\nagain"
    assert (issue["changes"]["commits"], issue["changes"]["files"]) == (2, 1)


def test_a_session_is_told_of_an_edit_to_the_issue_once(crew, machine):
    key = crew.assign("First words")
    crew.wait(key)
    crew.qd("issue", "edit", key, "--body", "Second words")
    crew.follow_up(key, "See above")
    crew.follow_up(key, "And again")
    assert ["Second words" in prompt["text"] for prompt in machine.prompts] == [False, True, False]


def test_a_lost_session_starts_again_with_the_whole_thread(crew, machine):
    key = crew.assign("The original request")
    crew.wait(key)
    for session in machine.home.glob("quarterdeck/data/runner/homes/*/.scripted-agent/*"):
        session.unlink()
    issue = crew.follow_up(key, "One more thing")

    assert states(issue) == ["succeeded", "succeeded"]
    assert "The original request" in machine.prompts[1]["text"]
    assert "One more thing" in machine.prompts[1]["text"]
    assert "tool results are lost to you" in machine.prompts[1]["text"]
    assert "session is gone" in crew.notes(key)[0]


def test_comments_during_a_run_reach_the_agent_once_and_start_no_twin(crew, machine):
    held, release = gate(machine)
    key = crew.assign(held)
    eventually(lambda: machine.prompts)
    request = {"json": {"issue": key, "body": "@bot also this"}, "headers": {"Idempotency-Key": "sent-twice"}}
    with crew.http() as http:
        assert (
            http.post("/api/add_comment", **request).json() == http.post("/api/add_comment", **request).json()
        )
    crew.qd("issue", "comment", key, "and that")
    release.touch()
    issue = crew.wait(key)

    assert states(issue) == ["succeeded"]
    told = "".join(prompt["text"] for prompt in machine.prompts)
    assert (told.count("also this"), told.count("and that")) == (1, 1)
    assert len({prompt["session"] for prompt in machine.prompts}) == 1


@pytest.mark.parametrize(
    "ask", ['[[mcp ask_person {"question": "Red or blue?"}]]', "[[sh qd issue ask 'Red or blue?']]"]
)
def test_a_question_blocks_the_card_until_a_person_answers(crew, ask):
    issue = crew.wait(crew.assign(f"[[sh touch draft]] {ask}"))
    assert (issue["status"], issue["blocked_reason"]) == ("blocked", "bot asks: Red or blue?")
    assert (states(issue), issue["changes"]["files"]) == (["waiting"], 1)

    issue = crew.follow_up(issue["key"], "Blue. [[recall]]")
    assert (issue["status"], issue["blocked_reason"], states(issue)) == ("in_review", None, ["succeeded"])
    assert issue["comments"][-1]["body"] == "Prompts in this session: 2"


def test_an_agent_works_the_board_as_itself_through_qd_and_mcp(crew):
    script = """
        [[sh qd issue comment "$QD_ISSUE" 'Halfway there']] [[mcp add_comment {"body": "Nearly done"}]]
        [[sh qd issue create 'Found by qd']] [[mcp create_issue {"title": "Found by MCP"}]]
        [[sh qd issue show --json > seen.json]] [[sh qd agent add evil --provider acp --command sh]]
    """
    issue = crew.wait(crew.assign(script))

    assert [(c["author"], c["body"]) for c in issue["comments"][:2]] == [
        ("bot", "Halfway there"),
        ("bot", "Nearly done"),
    ]
    assert states(issue) == ["succeeded"]
    filed = [(found["title"], found["parent"], found["creator"]) for found in crew.json("issue", "list")[1:]]
    assert filed == [("Found by qd", "PRO-1", "bot"), ("Found by MCP", "PRO-1", "bot")]
    assert json.loads(crew.git("show", "qd/PRO-1:seen.json"))["status"] == "in_progress"
    assert [agent["name"] for agent in crew.json("agent", "list")] == ["bot"]


def test_a_run_never_falls_back_to_the_owners_identity(crew, machine):
    saved = crew.shared_folder() / "environment.json"
    dump = f"""python3 -c 'import json, os; json.dump(dict(os.environ), open("{saved}", "w"))'"""
    bare = f"env -u QD_TOKEN -u QD_URL -u QD_ISSUE QD_HOME={machine.env['QD_HOME']} qd issue comment PRO-1 hi"
    crew.wait(crew.assign(f"[[sh {dump}]] [[sh {bare}]]"))

    assert "only with that run's QD_TOKEN" in crew.outputs("PRO-1")[1]
    leftover = crew.run("issue", "comment", "PRO-1", "still here", env=json.loads(saved.read_text()))
    assert (leftover.returncode, "its run has ended" in leftover.stderr) == (1, True)
    assert [comment["author"] for comment in crew.show("PRO-1")["comments"]] == ["bot"]


def test_an_agent_gets_its_own_variables_and_commits_as_itself(crew):
    crew.qd("agent", "edit", "bot", "--env", "FLAVOUR=mint=fresh")
    crew.wait(crew.assign('[[sh echo "$FLAVOUR" > flavour]]'))
    assert crew.git("show", "qd/PRO-1:flavour") == "mint=fresh"
    assert "mint" not in crew.qd("agent", "list", "--json")


def test_cancel_ends_the_whole_tree_and_keeps_the_work(crew, machine):
    ticks = crew.shared_folder() / "ticks"
    loop = f'trap "" TERM; while :; do echo . >> {ticks}; sleep 0.01; done'
    stubborn = f"env -i PATH=$PATH setsid sh -c '{loop}' >/dev/null 2>&1 &"
    key = crew.assign(f"[[sh echo half > draft.txt; {stubborn}]] [[hang]]")
    eventually(ticks.exists)

    issue = crew.json("issue", "cancel", key)
    assert (states(issue), issue["status"]) == (["cancelled"], "todo")
    written = ticks.read_text()
    time.sleep(0.1)
    assert (ticks.read_text(), crew.agent_processes()) == (written, [])
    assert crew.git("show", "qd/PRO-1:draft.txt") == "half"
    assert crew.follow_up(key, "[[recall]]")["comments"][-1]["body"] == "Prompts in this session: 2"


def test_slow_git_holds_up_neither_the_runner_nor_a_cancel(crew, machine):
    git, stuck = (machine.bin / "git").resolve(), machine.root / "stuck"
    (machine.bin / "git").unlink()
    (machine.bin / "git").write_text(
        f'#!/bin/sh\ncase "$*" in *" add "*) touch {stuck}; sleep 600;; esac\nexec {git} "$@"\n'
    )
    (machine.bin / "git").chmod(0o755)
    key = crew.assign(WRITE)
    eventually(stuck.exists)

    assert states(crew.json("issue", "cancel", key)) == ["cancelled"]
    machine.link("git", git)
    crew.qd("issue", "assign", key, "bot")
    assert crew.wait(key)["branch"] == "qd/PRO-1"


def test_a_crash_blocks_the_card_with_the_reason_and_keeps_the_work(crew):
    issue = crew.wait(crew.assign("[[sh echo half > draft.txt]] [[exit 3]]"))
    assert (issue["status"], issue["runs"][0]["failure"]) == ("blocked", "crash")
    assert "exited with code 3" in issue["blocked_reason"]
    assert crew.git("show", "qd/PRO-1:draft.txt") == "half"


def test_a_prompt_that_was_refused_for_sign_in_is_given_again(crew, machine):
    issue = crew.wait(crew.assign("[[fail 401]]", title="Paint the hull"))
    assert (issue["status"], issue["runs"][0]["failure"]) == ("blocked", "sign_in")
    crew.qd("issue", "edit", "PRO-1", "--body", "")
    crew.qd("issue", "assign", "PRO-1", "bot")
    assert crew.wait("PRO-1")["status"] == "in_review"
    assert "You are bot" in machine.prompts[1]["text"]


def test_a_missing_cli_says_how_to_install_it(crew):
    crew.qd("agent", "add", "absent", "--provider", "codex")
    issue = crew.wait(crew.assign("Anything", agent="absent"))
    assert issue["runs"][0]["failure"] == "missing_cli"
    assert (
        issue["blocked_reason"] == "`codex` was not found; install Codex with `npm install -g @openai/codex`."
    )


def test_a_repository_that_is_gone_fails_the_run_in_a_sentence(crew, machine):
    moved = crew.folder.rename(machine.root / "moved")
    crew.folder = moved
    issue = crew.wait(crew.assign(WRITE))
    assert (issue["status"], issue["runs"][0]["failure"]) == ("blocked", "checkout")
    assert "is not a folder" in issue["blocked_reason"]

    crew.qd("project", "edit", "PRO", "--path", moved)
    assert crew.follow_up("PRO-1", "Again")["branch"] == "qd/PRO-1"


def test_setup_runs_once_and_its_failure_is_explained(crew, machine):
    (crew.folder / ".gitignore").write_text("deps/\n")
    counter = crew.shared_folder() / "setups"
    crew.qd("project", "edit", "PRO", "--setup", "echo no such package; exit 7")
    issue = crew.wait(crew.assign("[[sh cat deps/library]]"))
    assert issue["runs"][0]["failure"] == "setup"
    assert "exited with code 7 (no such package)" in issue["blocked_reason"]

    crew.qd(
        "project", "edit", "PRO", "--setup", f"mkdir deps && echo code > deps/library && echo . >> {counter}"
    )
    for _ in range(2):
        key = crew.assign("[[sh cp deps/library used]]")
        assert crew.git("show", f"{crew.wait(key)['branch']}:used") == "code"
    assert counter.read_text() == ".\n"


def test_a_conflict_is_handed_to_the_agent(crew, machine):
    key = crew.assign("[[sh echo agent > README.md]]")
    crew.wait(key)
    (crew.folder / "README.md").write_text("user\n")
    crew.git("commit", "-qam", "Mine")
    crew.follow_up(key, "[[sh grep -c '^<<<<<<<' README.md && echo both > README.md]]")

    assert "These files are affected:\n- README.md" in machine.prompts[1]["text"]
    assert crew.git("show", "qd/PRO-1:README.md") == "both"
    assert crew.git("merge-base", "main", "qd/PRO-1") == crew.git("rev-parse", "main")


def test_work_that_cannot_be_delivered_is_kept_and_delivered_by_the_next_run(crew):
    lock = crew.folder / ".git/refs/heads/qd/PRO-1.lock"
    lock.parent.mkdir()
    lock.touch()
    issue = crew.wait(crew.assign(WRITE))
    assert (issue["status"], issue["runs"][0]["failure"]) == ("blocked", "delivery")

    lock.unlink()
    assert crew.follow_up("PRO-1", "Again")["status"] == "in_review"
    assert crew.git("show", "qd/PRO-1:hello.txt") == "hello"


def test_runs_on_one_repository_go_in_parallel(crew, machine):
    held, release = gate(machine)
    keys = [crew.assign(f"[[sh touch file-{number}]] {held}") for number in range(5)]
    eventually(lambda: len(machine.prompts) == 5)
    release.touch()
    for number, key in enumerate(keys):
        assert crew.git("diff", "--name-only", "main", crew.wait(key)["branch"]) == f"file-{number}"


def test_a_burst_reaches_a_follower_whole_and_in_order(crew):
    key = crew.assign("[[burst 50000]]")
    lines = crew.qd("run", "log", key, "--follow").splitlines()
    assert lines[1:] == [*(f"line {number}" for number in range(50_000)), "Succeeded."]


def test_the_diff_is_a_patch_that_applies_byte_for_byte(crew):
    odd = r"printf 'caf\351\r\n' > latin.txt; printf '\0\1\2' > blob.bin; touch $(printf 'odd\377name')"
    key = crew.assign(f"[[sh {odd}]]")
    crew.wait(key)
    patch = crew.folder.parent / "changes.patch"
    patch.write_bytes(crew.qd("issue", "diff", key, text=False))
    crew.git("apply", "--index", "--whitespace=nowarn", patch)
    assert crew.git("write-tree") == crew.git("rev-parse", "qd/PRO-1^{tree}")
    assert os.fsdecode(b"odd\xffname") in {file.name for file in crew.folder.iterdir()}


def test_work_follows_a_repository_that_moved_during_the_run(crew, machine):
    held, release = gate(machine)
    key = crew.assign(f"{WRITE} {held}")
    eventually(lambda: len(crew.events(key)) >= 4)
    crew.folder = crew.folder.rename(machine.root / "moved")
    release.touch()
    assert crew.wait(key)["runs"][0]["failure"] == "delivery"

    crew.qd("project", "edit", "PRO", "--path", crew.folder)
    assert crew.follow_up(key, "Again")["status"] == "in_review"
    assert crew.git("log", "--format=%s", "main..qd/PRO-1") == "Say hello"


def test_an_issue_goes_on_after_its_starting_commit_was_pruned(crew, machine):
    (crew.folder / "doomed").write_text("soon gone\n")
    crew.git("add", ".")
    crew.git("commit", "-qm", "Doomed")
    held, release = gate(machine)
    key = crew.assign(f"[[sh echo work > draft]] {held}")
    eventually(lambda: len(crew.events(key)) >= 4)
    for command in ("reset -q --hard HEAD~", "reflog expire --expire=now --all", "gc -q --prune=now"):
        crew.git(*command.split())
    release.touch()

    kept = crew.wait(key)["blocked_reason"].rpartition("Its files are in ")[2].removesuffix(".")
    assert (Path(kept) / "draft").read_text() == "work\n"
    assert crew.follow_up(key, WRITE)["branch"] == "qd/PRO-1"


def test_a_removed_project_leaves_no_checkout(crew, machine):
    pools = machine.home / "quarterdeck/data/runner/pools"
    eventually(lambda: list(pools.glob("*/*/tree/README.md")))
    crew.qd("project", "remove", "PRO")
    eventually(lambda: not list(pools.iterdir()))


def test_a_spare_checkout_is_made_while_an_agent_works(crew, machine):
    key = crew.assign("[[hang]]")
    pools = machine.home / "quarterdeck/data/runner/pools"
    eventually(lambda: len(list(pools.glob("*/*/tree/README.md"))) == 2)
    assert states(crew.show(key)) == ["running"]
