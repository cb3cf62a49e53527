"""The tracker's commands, against a real hub, runner and sandbox."""

import re

from tests.rig.crew import one_sentence, states


def told(crew):
    return crew.machine.prompts[-1]["text"]


def test_planning_from_the_terminal(crew):
    crew.qd("statuses", "set", "QA", "--group", "in_review")
    crew.qd("property", "set", "OS", "--type", "multi_select", "--option", "Mac", "--option", "Linux")
    crew.qd("issue", "create", "Schema", "--status", "qa", "--due", "2027-03-01", "--set", "os=mac")
    filed = crew.qd("issue", "create", "API", "--assign", "bot", "--blocked-by", "PRO-1", "--due", "+7")
    assert "Blocked by PRO-1. bot starts when that is done" in filed
    assert "It goes to bot, later. Blocked by PRO-1" in crew.qd("issue", "comment", "PRO-2", "Mind the cache")
    assert "PRO-1 > PRO-2 > PRO-1" in one_sentence(
        crew.run("issue", "edit", "PRO-1", "--blocked-by", "PRO-2")
    )

    edited = crew.json(
        "issue", "edit", "PRO-1", "PRO-2", "--add-label", "db", "--set", "os+=linux", "--due", ""
    )
    assert [(issue["properties"], issue["due"]) for issue in edited] == [
        ({"OS": ["Mac", "Linux"]}, None),
        ({"OS": ["Linux"]}, None),
    ]
    crew.qd(
        "view", "save", "Ready", "--unblocked", "--label", "db", "--where", "os=linux", "--where", "os=mac"
    )
    assert re.fullmatch(r"Key .*\nPRO-1 +QA +Schema\n", crew.qd("issue", "list", "--view", "ready"))
    assert crew.qd("issue", "count", "--open") == "2\n"

    crew.qd("issue", "edit", "PRO-1", "--status", "done")
    assert states(crew.wait("PRO-2")) == ["succeeded"]
    assert "- PRO-1, Schema: done." in told(crew)
    assert "OS: Linux." in told(crew)
    assert "status: QA → done" in crew.qd("issue", "activity", "PRO-1")

    crew.qd("issue", "comment", "PRO-1", "For nobody")
    crew.qd("issue", "comment", "PRO-1", "@bot hello")
    crew.wait("PRO-1")
    crew.qd("comment", "edit", "PRO-1", "1", "For @bot after all")
    crew.wait("PRO-1")
    assert "For @bot after all" in told(crew)
    assert "hello" not in told(crew)
    crew.qd("issue", "comment", "PRO-1", "Really?", "--reply-to", "3")
    crew.wait("PRO-1")
    assert 'a reply to comment 3, by bot: "Done.")\n\nReally?' in told(crew)


def test_an_agent_reads_attachments_and_sends_one_back(crew, tmp_path):
    for name in ("crash [1].log", "late.txt"):
        (tmp_path / name).write_text(f"In {name}\n")
    key = crew.json("issue", "create", "Crash")["key"]
    link = crew.qd("issue", "attach", key, tmp_path / "crash [1].log")
    assert re.fullmatch(r"\[crash \\\[1\\\]\.log\]\(/api/files/[0-9a-f]{64}\)\n", link)
    gate = crew.shared_folder() / "gate"
    crew.qd("issue", "comment", key, f"@bot [[sh until test -e {gate}; do sleep 0.05; done]]")
    crew.wait_for_tool(key)
    (first,) = re.findall(r"^- (/.*\.log) \(", told(crew), re.MULTILINE)

    (late,) = crew.json("issue", "attach", key, tmp_path / "late.txt")
    folder = first.rsplit("/", 2)[0]
    script = (
        f"cat {folder}/*/*; rm {folder}/*/late.txt; echo Hi > $TMPDIR/out; qd issue attach {key} $TMPDIR/out"
    )
    crew.qd("issue", "comment", key, f"[[sh {script}]]")
    gate.touch()
    issue = crew.wait(key)
    output = crew.outputs(key)[-1]
    assert all(words in output for words in ("In crash [1].log", "In late.txt", "Permission denied"))
    assert (late["name"] in told(crew), first in told(crew)) == (True, False)
    assert (issue["branch"], issue["attachments"][-1]["author"]) == (None, "bot")
    assert list(crew.machine.root.rglob("attachments/*/*")) == []

    crew.qd("issue", "download", key, "out", cwd=tmp_path)
    assert (tmp_path / "out").read_text() == "Hi\n"
    assert "exists already" in one_sentence(crew.run("issue", "download", key, "out", cwd=tmp_path))
