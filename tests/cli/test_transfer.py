import json

from tests.rig.crew import one_sentence


def test_a_file_larger_than_a_request_is_imported_found_and_exported(crew, machine):
    file, copy = machine.root / "tasks.csv", machine.root / "copy.json"
    rows = (f"Task {number},bot,03/04/2026,{'수면이 ' * 1000}--force {number}\n" for number in range(250))
    file.write_text("Title,Assignee,Due,Notes\n" + "".join(rows), "utf-8")
    assert file.stat().st_size > 2 << 20

    assert "Row 2: '03/04/2026' could have" in one_sentence(crew.run("issue", "import", file))
    command = ("issue", "import", file, "--dates", "day-first")
    assert crew.qd(*command, "--dry-run").startswith("Would add 250 issues and 0 comments to PRO")
    assert crew.json("issue", "list") == []
    assert crew.qd(*command) == "Added 250 issues and 0 comments: PRO-1 to PRO-250.\n"
    assert (crew.show("PRO-1")["due"], crew.json("run", "list")) == ("2026-04-03", [])

    heading, snippet = crew.qd("issue", "search", "--force", "249").splitlines()
    assert heading == "PRO-250  Task 249  todo"
    assert snippet.endswith("수면이 --force 249")
    assert len(crew.json("issue", "search", "수면", "--limit", "30")) == 30

    crew.qd("issue", "export", "--output", copy)
    assert len(json.loads(copy.read_bytes())) == 250
    assert crew.json("issue", "import", "-", input=crew.qd("issue", "export"))["known"] == 250
