"""The sample files in tests/transfer are made up."""

import base64
import csv
import io
import json
from pathlib import Path

import pytest

from quarterdeck.hub import housekeeping
from quarterdeck.hub.core.records import new_id
from quarterdeck.hub.transfer import drafts, importing
from quarterdeck.hub.transfer.tables import pieces
from quarterdeck.model.errors import Conflict, Invalid, TooLarge
from tests.hub.harness import Board

SAMPLES = Path(__file__).parents[1] / "transfer"
SHEET = (SAMPLES / "sheet.csv").read_text("utf-8")


async def planned(board, file, **options):
    data = file.read_bytes() if isinstance(file, Path) else file.encode() if isinstance(file, str) else file
    upload, half = new_id(), len(data) // 2
    for part in (data[:half], data[half:]):
        await board.unchecked("upload_import", upload=upload, data=base64.b64encode(part).decode())
    return upload, await board.plan_import(upload=upload, **options)


async def imported(board, file, **options):
    upload, plan = await planned(board, file, **options)
    for _ in range(plan["steps"]):
        plan["notes"] += (await board.continue_import(upload=upload))["notes"]
    return plan


async def another(board):
    return await (await Board.create(board.store)).furnish()


async def contents(board, *ignored):
    state, ignored = await board.get_state(), {"id", "subscribers", *ignored}
    records = state["issues"] + state["comments"]
    return [{field: value for field, value in record.items() if field not in ignored} for record in records]


def fields(record, names):
    return [record[name] for name in names.split()]


async def test_a_jira_export(board):
    await board.set_property(name="Points", type="number")
    plan = await imported(board, SAMPLES / "jira.csv")
    epic, dropped, slow, stranger, member = await contents(board)
    assert fields(epic, "key title status assignee creator") == ["APP-1", "New menu", "todo", "ada", "ada"]
    assert fields(dropped, "status priority assignee") == ["cancelled", "low", None]
    assert fields(slow, "status priority assignee due") == ["in_progress", "urgent", "bot", "2026-03-31"]
    assert fields(slow, "parent blocked_by properties") == ["APP-1", ["APP-2"], {"Points": 3.5}]
    assert fields(slow, "labels body") == [["perf", "menu", "in dev"], 'Steps:\n1. Open "Menu", wait']
    assert slow["created_at"] == slow["updated_at"] == "2026-03-14T15:05:00.000000Z"
    assert fields(stranger, "author body") == ["quarterdeck", "`5b10ac` wrote:\n\n@bot @ada look; please"]
    assert fields(member, "issue number author body") == ["APP-3", 2, "ada", "On it"]
    assert [note.rpartition(": ")[2] for note in plan["notes"]] == [
        "In Dev.",
        "Made Up.",
        "Issue Type.",
        "Made Up.",
    ]
    assert [issue["key"] for issue in await board.list_issues(label="menu")] == ["APP-1", "APP-3"]
    assert [found["key"] for found in await board.search_issues(query="please")] == ["APP-3"]


async def test_one_decimal_comma_settles_the_other_numbers(board):
    await board.set_property(name="Points", type="number")
    await imported(board, "Title;Points\nA;1.200\nB;3,5\nC;1,200\n")
    assert [issue["properties"]["Points"] for issue in await contents(board)] == [1200, 3.5, 1.2]


async def test_a_second_column_for_one_field_is_reported(board):
    plan = await imported(board, "Notes,Title,Description\nAside,A,Main\n")
    assert (await contents(board))[0]["body"] == "Main"
    assert plan["notes"] == ["Columns that are left out, because no property has their name: Notes."]


async def test_a_linear_export(board):
    plan = await imported(board, SAMPLES / "linear.csv")
    first, second = await contents(board)
    assert fields(first, "body status labels due") == [
        "- first step",
        "in_review",
        ["bug", "ui"],
        "2026-03-31",
    ]
    assert fields(second, "status duplicate_of parent") == ["cancelled", "APP-1", None]
    assert plan["notes"][-1] == "Links that are left out, because the file lacks the other issue: ENG-1."


async def test_both_of_githubs_forms_give_the_same_issues_once(board):
    other = await another(board)
    await imported(board, SAMPLES / "gh.json")
    assert "Pull requests that are left out: 1." in (await imported(other, SAMPLES / "rest.json"))["notes"]
    old, crash, comment = await contents(board)
    assert await contents(other) == [old, crash, comment]
    assert fields(old, "title status") == ["Old idea", "cancelled"]
    assert fields(crash, "body labels status") == ["@bot fix it\nplease", ["bug"], "todo"]
    assert fields(await imported(board, SAMPLES / "rest.json"), "issues known") == [0, 2]


async def test_an_import_adds_only_issues_and_comments_and_a_second_adds_nothing(board):
    before = await board.get_state()
    files = [SAMPLES / name for name in ("jira.csv", "linear.csv", "sheet.csv", "gh.json")]
    for file in files:
        await imported(board, file)
    await board.tick()
    after = await board.get_state()
    assert {kind for kind in after if isinstance(after[kind], list) and after[kind] != before[kind]} == {
        "issues",
        "comments",
    }
    assert (len(after["issues"]), await board.claim()) == (10, None)
    for file in files:
        assert (await imported(board, file))["steps"] == 0
    assert await board.get_state() == after


async def test_other_ways_to_save_a_sheet_give_the_same_issues(board):
    def saved(separator, rows=lambda rows: rows):
        file = io.StringIO()
        csv.writer(file, delimiter=separator).writerows(rows(list(csv.reader(io.StringIO(SHEET)))))
        return file.getvalue()

    await imported(board, SHEET)
    clean = await contents(board, "created_at", "updated_at")
    assert [issue["due"] for issue in clean] == ["2026-03-31", "2026-04-02", None]
    for file in (
        SHEET.replace("\n", "\r\n").encode("utf-8-sig"),
        saved("\t").encode("utf-16"),
        f"```csv\n{SHEET}Total,,,,,\n```\n",
        "sep=;\n" + saved(";").replace("2026-03-31", "31.03.2026").replace("2026-04-02", "2.4.26"),
        saved(
            ",",
            lambda rows: [["Tasks"], [], [f" {name.upper()} " for name in rows[0]], [""] * 6, *rows[1:], []],
        ),
    ):
        other = await another(board)
        await imported(other, file)
        assert await contents(other, "created_at", "updated_at") == clean


async def test_a_bad_file_is_explained_and_changes_nothing(board):
    await board.set_property(name="Points", type="number")
    before = await board.get_state()
    cases = {
        "Title,Due\nFine,\n\nVague,03/04/2026\n": "Row 4: '03/04/2026' could have the day or the month first",
        'Title,Notes\n"Two\nlines",\n,Just notes\n': "Row 3: The title cannot be empty",
        'Title\nFine\n"Open\nMore\n': "Row 3 has a quote that is not closed",
        "Title,Status\nOne, two,Done\n": "Row 2 has 3 cells",
        "Title,Start,Due\nA,2026-02-02,2026-01-01\n": "Row 2: The due date",
        "Title,Notes\nA,nul\0\n": "Row 2: The description holds a NUL",
        "ID,Title\n1,A\n1,B\n": "Row 3 has the same key as row 2",
        "Colour,Size\nred,4\n": "No column is headed Title",
        "": "The file is empty",
        'Title,Points\nA,3.5\nB,"1,200"\n': "Row 3: '1,200' does not fit. Points takes a number",
        "Title\n": "holds no issues",
        b"Title\nFine\nCaf\xe9\n": "Line 3 is not UTF-8",
        '[{"title": "A"},\n{"title": ': "Line 2, column 11 is not JSON",
        '[{"title": "A"}, {"title": 7}]': "Item 2 is not a GitHub issue",
        r'[{"title": "\ud800"}]': "Item 1 is not a GitHub issue",
        "[" * 100_000: "nested too deeply",
    }
    for file, cause in cases.items():
        with pytest.raises(Invalid, match=cause):
            await imported(board, file)
    assert (await planned(board, next(iter(cases)), dates="day_first"))[1]["issues"] == 2
    assert await board.get_state() == before


async def test_an_import_that_was_cut_short_or_run_twice_at_once_ends_whole(board, monkeypatch):
    monkeypatch.setattr(importing, "RECORDS_PER_STEP", 1)
    whole, file = await another(board), "ID,Title,Parent\n1,A,2\n2,B,\n3,C,2\n"
    await imported(whole, file)
    (first, _), (second, _) = await planned(board, file), await planned(board, file)
    steps = [await board.continue_import(upload=upload) for upload in (first, second, second)]
    assert [step["keys"] for step in steps] == [["APP-1"], [], ["APP-2"]]
    assert fields(await imported(board, file), "issues known") == [1, 2]
    assert await contents(board, "created_at", "updated_at") == await contents(
        whole, "created_at", "updated_at"
    )
    assert (await imported(board, "ID,Title\n1,Of another sheet\n"))["issues"] == 1


async def test_a_link_that_would_close_a_cycle_is_left_out(board):
    plan = await imported(board, "ID,Title,Parent,Blocked by\n1,A,2,2\n2,B,1,1\n")
    assert [fields(issue, "parent blocked_by") for issue in await contents(board)] == [
        ["APP-2", ["APP-2"]],
        [None, []],
    ]
    assert [note.partition(".")[0] for note in plan["notes"]] == ["A link is left out"] * 2


async def test_uploads_are_limited_and_do_not_linger(board, monkeypatch, later):
    upload, _ = await planned(board, SHEET)
    later(importing.KEPT_SECONDS + 1)
    await board.store.write(housekeeping.sweep)
    assert await board.rows(pieces) == []
    with pytest.raises(Conflict, match="import the file again"):
        await board.continue_import(upload=upload)
    monkeypatch.setattr(drafts, "MAX_ISSUES", 2)
    with pytest.raises(Invalid, match="Row 4 is over the limit"):
        await planned(board, SHEET)
    monkeypatch.setattr(importing, "MAX_FILE_BYTES", len(SHEET) - 1)
    with pytest.raises(TooLarge):
        await planned(board, SHEET)


async def test_export_then_import_gives_the_same_issues_and_no_cell_is_a_formula(board):
    async def set_up(board):
        await board.add_project(location="/code/lib", key="LIB")
        await board.set_status(name="=QA", group="in_review")
        await board.set_property(name="Title", type="number")
        await board.set_property(name="Areas", type="multi_select", add_options=["a;b", "c"])
        await board.set_property(name="Seen", type="checkbox")
        return board

    await set_up(board)
    texts = [
        "=1+1",
        "+1",
        "-1",
        "@SUM(A1)",
        "'=1",
        "''-1",
        "'quoted'",
        "\t=1",
        " =1",
        "\uff1d1",
        '"a",\n\n수면 ',
        "7",
        '["a"]',
    ]
    for text in texts:
        issue = await board.create_issue(title=text, body=text, labels=[text], project="APP")
        await board.say(text, issue["key"])
    values = {"Title": -2.5, "Areas": ["a;b", "c"], "Seen": True}
    await board.create_issue(
        title="All", project="LIB", status="=QA", priority="high", assignee="ada", properties=values
    )
    await board.update_issue(
        key="APP-1", parent="LIB-1", add_blocked_by=["APP-3", "APP-4"], start="2026-01-02", due="2026-03-04"
    )
    await board.update_issue(key="APP-2", duplicate_of="APP-5")

    for form in ("csv", "json"):
        file, other = (await board.export_issues(format=form))["text"], await set_up(await another(board))
        assert (await imported(other, file))["notes"] == []
        assert await contents(other) == await contents(board)
        assert (await imported(board, file))["steps"] == 0
    assert json.loads(file)[1]["stateReason"] == "NOT_PLANNED"
    cells = [cell for row in csv.reader(io.StringIO((await board.export_issues())["text"])) for cell in row]
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@\uff1d"))] == []
    assert (await board.export_issues(project="LIB"))["issues"] == 1
