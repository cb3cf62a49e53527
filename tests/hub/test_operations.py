"""What holds for every operation. A new one needs a line in TOUR."""

import json

import jsonschema
import pytest
from openapi_spec_validator import validate

from quarterdeck.hub import openapi
from quarterdeck.hub.accounts.secrets import agent_secrets
from quarterdeck.hub.board.attachments import Upload, note_upload
from quarterdeck.hub.core.operations import call
from quarterdeck.hub.features import OPERATIONS, metadata
from quarterdeck.model.errors import Forbidden, NotFound, QuarterdeckError, SignedOut
from quarterdeck.model.events import Permission, Text
from tests.hub.harness import Board
from tests.rig.push_service import subscription_keys

SECRET = "the-value-of-a-variable"
ATTACHMENT = "a" * 21
UPLOAD = Upload("0" * 64, 1, "image/png")
RUN = "the id of the run on APP-1"
DEVICE, INVITATION = "the id of a second member's device", "the id of an open invitation"
PUSH_SERVICE = "https://push.example.test"  # nothing sends without a server
PERSON, AGENT, BOTH = {"person"}, {"run"}, {"person", "run"}

CONFINEMENT = {
    "mode": "ask",
    "may_read": ["/a"],
    "passed_env": ["P"],
    "arguments": ["-v"],
    "effort": "high",
    "servers": {"docs": {"url": "https://docs.example", "headers": {"Authorization": SECRET}}},
}

# Each operation, who may call it, and an input that works in this order.
# Runners, sign-in codes and callers without a token may call none.
TOUR = {
    "whoami": (BOTH, {}),
    "create_token": (PERSON, {"name": "ci"}),
    "list_tokens": (PERSON, {}),
    "revoke_token": (PERSON, {"name": "ci"}),
    "create_sign_in_code": (PERSON, {}),
    "list_inbox": (PERSON, {"done": False, "limit": 5}),
    "mark_inbox": (PERSON, {"ids": ["a"], "read": True, "done": True}),
    "show_push": (PERSON, {}),
    "subscribe_push": (PERSON, {"endpoint": f"{PUSH_SERVICE}/a", **subscription_keys()[1]}),
    "unsubscribe_push": (PERSON, {}),
    "list_devices": (PERSON, {}),
    "rename_device": (PERSON, {"id": DEVICE, "name": "Phone"}),
    "revoke_device": (PERSON, {"id": DEVICE}),
    "create_invitation": (PERSON, {}),
    "list_invitations": (PERSON, {}),
    "withdraw_invitation": (PERSON, {"id": INVITATION}),
    "readmit_person": (PERSON, {"name": "grace"}),
    "remove_person": (PERSON, {"name": "grace"}),
    "start_sharing": (PERSON, {"way": "proxy", "url": "desk.example", "listen": "127.0.0.1", "port": 0}),
    "show_sharing": (PERSON, {"wait": 0}),
    "stop_sharing": (PERSON, {}),
    "add_agent": (PERSON, {"name": "new", "provider": "acp", "command": "x", "env": {"A": SECRET}}),
    "update_agent": (
        PERSON,
        {"name": "new", "model": "m", "instructions": "i", "env": {"B": SECRET}} | CONFINEMENT,
    ),
    "list_members": (BOTH, {}),
    "add_project": (PERSON, {"location": "/code/lib", "key": "LIB", "copy_files": [".env"]}),
    "update_project": (PERSON, {"key": "LIB", "name": "Lib", "location": "/lib", "setup": "make"}),
    "show_project": (BOTH, {"key": "APP"}),
    "list_projects": (BOTH, {}),
    "remove_project": (PERSON, {"key": "LIB"}),
    "create_issue": (BOTH, {"title": "t", "body": "b", "project": "APP", "labels": ["a"], "parent": "APP-1"}),
    "update_issue": (PERSON, {"key": "APP-2", "title": "u", "body": "c", "labels": ["b"], "assignee": "ada"}),
    "assign_issue": (PERSON, {"key": "APP-2", "assignee": "new"}),
    "preview_comment": (BOTH, {"issue": "APP-1", "body": "@pal"}),
    "add_comment": (BOTH, {"issue": "APP-1", "body": "@pal"}),
    "ask_person": (AGENT, {"question": "Which?"}),
    "list_issues": (BOTH, {"project": "APP", "label": "b", "assignee": "new", "after": "APP-1", "limit": 5}),
    "search_issues": (BOTH, {"query": "task", "project": "APP", "limit": 5}),
    "set_status": (PERSON, {"name": "QA", "group": "in_review", "colour": "#112233", "rename": "Test"}),
    "list_statuses": (BOTH, {}),
    "set_label": (PERSON, {"name": "b", "colour": "#112233", "rename": "c"}),
    "list_labels": (BOTH, {}),
    "set_property": (PERSON, {"name": "Size", "type": "multi_select", "add_options": ["S", "L"]}),
    "list_properties": (BOTH, {}),
    "update_issues": (
        PERSON,
        {"edits": [{"key": "APP-2", "due": "2027-03-31", "properties": {"Size": ["S"]}}]},
    ),
    "place_issue": (PERSON, {"key": "APP-2", "before": "APP-1"}),
    "save_view": (PERSON, {"name": "Big", "shared": True, "filters": {"project": "APP"}}),
    "list_views": (BOTH, {}),
    "count_issues": (BOTH, {"view": "Big", "project": "APP", "properties": {"Size": "S"}, "by": "label"}),
    "set_pin": (PERSON, {"issue": "APP-1", "pinned": True}),
    "list_pins": (PERSON, {}),
    "list_activity": (BOTH, {"key": "APP-2", "after": 0}),
    "edit_comment": (PERSON, {"comment": "APP-1#1", "body": "@pal, please", "seen": {"body": "@pal"}}),
    "react": (BOTH, {"comment": "APP-1#1", "emoji": "👍"}),
    "resolve_thread": (BOTH, {"comment": "APP-1#1"}),
    "delete_comment": (PERSON, {"comment": "APP-1#1"}),
    "add_attachment": (BOTH, {"issue": "APP-1", "name": "a.png", "digest": UPLOAD.digest, "id": ATTACHMENT}),
    "remove_attachment": (PERSON, {"attachment": ATTACHMENT}),
    "remove_view": (PERSON, {"name": "Big"}),
    "remove_property": (PERSON, {"name": "Size"}),
    "remove_label": (PERSON, {"name": "c"}),
    "remove_status": (PERSON, {"name": "Test"}),
    "upload_import": (PERSON, {"upload": "0" * 21, "data": "VGl0bGUKQQo="}),
    "plan_import": (PERSON, {"upload": "0" * 21, "project": "APP", "dates": "day_first"}),
    "continue_import": (PERSON, {"upload": "0" * 21}),
    "export_issues": (PERSON, {"format": "csv", "project": "APP"}),
    "show_issues": (BOTH, {"parent": "APP-1", "status": ["todo"]}),
    "show_issue": (BOTH, {"key": "APP-1", "wait": 0}),
    "get_diff": (BOTH, {"key": "APP-1"}),
    "list_runs": (BOTH, {"issue": "APP-1", "limit": 5}),
    "show_run": (BOTH, {"id": RUN}),
    "read_events": (BOTH, {"run": RUN, "after": 0}),
    "list_runners": (BOTH, {}),
    "examine_runners": (PERSON, {}),
    "get_usage": (BOTH, {"days": 7}),
    "set_limit": (PERSON, {"name": "run.time", "value": "2h", "agent": "new"}),
    "list_limits": (BOTH, {"issue": "APP-1"}),
    "reset_limit": (PERSON, {"name": "run.time", "agent": "new"}),
    "answer_request": (PERSON, {"run": RUN, "request": "r", "allow": True}),
    "open_run": (PERSON, {"id": RUN}),
    "cancel_runs": (PERSON, {"key": "APP-1"}),
    "remove_agent": (PERSON, {"name": "new"}),
    "get_changes": (BOTH, {"after": 0, "stamp": ""}),
    "get_cursor": (BOTH, {}),
    "get_first_screen": (BOTH, {}),
    "get_state_page": (BOTH, {"after": {"kind": "issues", "position": 1}}),
    "get_state": (BOTH, {}),
}

ODD_JSON = [
    *map(json.dumps, ["", " ", "\0", "a\0b", "\n", "\ud800", "\udc00x", "%_\\'", "İß𝒳", "x" * 250_000]),
    *("-1", "1e999", "9" * 30, "9" * 5000, "null", "true", "[" * 5000 + "]" * 5000),
    *(r'["\u0000"]', r'{"\u0000": "a"}', r'{"A": "\u0000"}', json.dumps(["a"] * 70_000)),
]


IDS = {}


@pytest.fixture(autouse=True)
def push_service(machine, monkeypatch):
    monkeypatch.setenv("QD_PUSH_SERVICES", PUSH_SERVICE)


async def asking_run(board):
    start = await board.start()
    await board.report(start, Text("Hi", seq=1), Permission("r", "Bash", "ls", "ls", "digest", seq=2))
    await board.add_person("grace")
    IDS[DEVICE] = (await board.list_devices())[0]["id"]
    IDS[INVITATION] = (await board.create_invitation())["id"]
    await board.as_runner(lambda context: note_upload(context, UPLOAD))
    await board.move_to_browser()
    return start


def steps(start):
    for name, (allowed, fields) in TOUR.items():
        ids = IDS | {RUN: start.claim.run}
        yield name, allowed, {field: ids.get(str(value), value) for field, value in fields.items()}


async def take_step(board, start, name, allowed, fields):
    return await board.call(name, token=None if "person" in allowed else start.token, once=name, **fields)


async def test_every_operation_agrees_with_the_feed_and_the_openapi_document(board):
    document = openapi.document()
    start = await asking_run(board)
    for name, allowed, fields in steps(start):
        reply = await take_step(board, start, name, allowed, fields)
        described = document["paths"][f"/api/{name}"]["post"]
        for value, part in ((fields, described["requestBody"]), (reply, described["responses"]["200"])):
            schema = part["content"]["application/json"]["schema"] | {"components": document["components"]}
            jsonschema.Draft202012Validator(schema).validate(value)
    assert board.called == set(OPERATIONS)


def test_the_openapi_document_is_valid():
    document = json.loads(json.dumps(openapi.document()))
    validate(document)
    assert all(path["post"]["description"] for path in document["paths"].values())


async def test_who_may_call_what(board):
    start = await asking_run(board)
    code = (await board.create_sign_in_code())["code"]
    callers = {"person": board.owner, "run": start.token, "runner": board.runner, "sign-in": code}
    for name, allowed, fields in steps(start):
        for token in (None, "", "qd_made_up"):
            with pytest.raises(SignedOut):
                await call(board.store, token, name, json.dumps(fields).encode())
        for kind, token in callers.items():
            if kind in allowed:
                await board.call(name, token=token, **fields)
            else:
                with pytest.raises(Forbidden, match=f"A {kind} token may not"):
                    await board.call(name, token=token, **fields)


async def test_odd_input_is_taken_or_refused_in_a_sentence(board):
    start = await asking_run(board)
    problems = []
    for name, allowed, fields in steps(start):
        token = board.owner if "person" in allowed else start.token
        for field in fields:
            template = json.dumps(fields | {field: "ODD"})
            for odd in ODD_JSON:
                try:
                    await call(board.store, token, name, template.replace('"ODD"', odd).encode())
                except QuarterdeckError as error:
                    problems.append(error)
        try:
            await take_step(board, start, name, allowed, fields)
        except QuarterdeckError as error:  # an odd input that was taken has done this step already
            problems.append(error)
    assert len(problems) > 500
    assert [error for error in problems if error.status >= 500 or len(str(error).encode()) > 600] == []


async def test_variables_reach_the_runner_and_nobody_else(board):
    start = await asking_run(board)
    for name, allowed, fields in steps(start):
        assert SECRET not in str(await take_step(board, start, name, allowed, fields))
    assert await board.rows(agent_secrets) == []

    await board.update_agent(name="pal", env={"A": SECRET, "B": "b"}, once="k")
    await board.update_agent(name="pal", env={"B": None})
    assert (await board.start("pal")).secrets.env == {"A": SECRET}
    holders = [
        name
        for name, table in metadata.tables.items()
        if SECRET in str(list(map(tuple, await board.rows(table))))
    ]
    assert holders == []


async def test_another_workspace_sees_and_reaches_nothing(board):
    start = await board.start(labels=["b"])
    await board.create_issue(title="Queued", assignee="pal", once="k")
    await board.create_token(name="ci")
    before = await board.get_state()
    other = await Board.create(board.store)

    for name, allowed, fields in steps(start):
        if "person" in allowed and ("APP" in str(fields) or start.claim.run in str(fields)):
            with pytest.raises(NotFound):
                await other.call(name, **fields)
    with pytest.raises(NotFound):
        await other.revoke_token(name="ci")
    with pytest.raises(NotFound):
        await other.remove_agent(name="bot")
    for name in ("list_issues", "show_issues", "list_runs", "list_projects", "list_tokens"):
        assert await other.call(name) == []
    assert await other.claim() is None
    await other.report(start, Text("Forged", seq=1))
    await other.finish(start, "Forged")

    await other.furnish()
    twin = await other.create_issue(title="Same key", assignee="bot", once="k")
    assert (twin["key"], await other.list_issues(label="b")) == ("APP-1", [])
    await other.finish(await other.claim(), "Done")
    await other.remove_agent(name="pal")
    assert not any(record["id"] in str(other.replica.records) for record in before["issues"] + before["runs"])
    assert await board.get_state() == before
    assert (await board.read_events(run=start.claim.run))["events"] == []


async def test_a_run_adds_only_to_its_own_issue_and_its_sub_issues(board):
    token = (await board.start()).token
    await board.create_issue(title="Not the run's")
    await board.add_project(location="/code/lib")
    child = await board.create_issue(title="Part", token=token)
    assert (child["parent"], child["creator"]) == ("APP-1", "bot")
    assert (await board.say("Hi", child["key"], token=token))["author"] == "bot"
    with pytest.raises(Forbidden, match="works on APP-1"):
        await board.say("Hi", "APP-2", token=token)
    with pytest.raises(Forbidden, match="works on APP-1"):
        await board.create_issue(title="x", parent="APP-2", token=token)
    with pytest.raises(Forbidden, match="own project"):
        await board.create_issue(title="x", project="LIB", token=token)


@pytest.mark.parametrize(
    "end", [{}, {"question": "Which?"}, {"failure": "crash"}, {"failure": "interrupted"}]
)
async def test_a_runs_token_dies_with_its_attempt(board, end):
    start = await asking_run(board)
    await board.finish(start, **end)
    await board.say("Go on")
    assert (await board.whoami(token=(await board.claim()).token))["issue"] == "APP-1"
    with pytest.raises(SignedOut):
        await board.whoami(token=start.token)
