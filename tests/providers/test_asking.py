"""Requests for leave to use a tool."""

import asyncio
import json

import pytest

from quarterdeck.model.events import ToolResult
from quarterdeck.providers.session import McpServer, PermissionRequest, ProviderError, Timeouts
from tests.providers.driver import Person, until
from tests.providers.scripts import Acp, received, recorded, replay
from tests.rig.agents import SCRIPTED_COMMAND as SCRIPTED

acp = Acp()
BOARD = McpServer("board", "http://127.0.0.1:1/mcp", "t", ("qd", "mcp"))


def verdicts(cli, machine):
    """By the id of the request."""
    found = {}
    for message in received(machine):
        id = message.get("id") or message.get("response", {}).get("request_id")
        for word in cli.verdicts:
            if f'"{word}"' in json.dumps(message):
                found[id] = word == cli.verdicts[0]
    return found


async def start(driver, machine, steps, **launch):
    session = await driver.open(command=replay(machine, steps), **launch)
    return session, asyncio.create_task(session.prompt("Go"))


async def stop(session, turn):
    turn.cancel()
    await session.close()


async def test_with_nobody_to_ask_everything_is_allowed(cli, play, machine):
    await play(cli.request("r", "rm a"), cli.text("Fine"), cli.end())
    assert verdicts(cli, machine) == {"r": True}


async def test_several_requests_wait_while_reading_goes_on(cli, driver, machine):
    person = Person()
    steps = cli.script(cli.request("one", "rm a"), cli.request("two", "ls"), cli.text("Meanwhile"))
    session, turn = await start(driver, machine, steps, ask=person)
    await until(lambda: driver.text and len(person.requests) == 2)
    assert [(each.summary, each.reads_only) for each in person.requests] == [("rm a", False), ("ls", True)]
    person.answers[1].set_result(True)
    await until(lambda: verdicts(cli, machine) == {"two": True})
    person.answers[0].set_result(False)
    await until(lambda: verdicts(cli, machine) == {"two": True, "one": False})
    await stop(session, turn)


async def test_close_drops_an_open_request_and_allows_nothing(cli, driver, machine):
    person = Person()
    steps = cli.script(cli.request("r", "rm a"))
    session, turn = await start(driver, machine, steps, ask=person, timeouts=Timeouts(cancel=0.01))
    await until(lambda: person.requests)
    await stop(session, turn)
    assert person.answers[0].cancelled()
    assert verdicts(cli, machine) == {}


async def test_a_request_that_the_cli_withdraws(cli, driver, machine):
    person = Person()
    padding = b"#" * 200_000  # the withdrawal comes in a later read, when the person has been asked
    steps = cli.script(cli.request("r", "rm a"), padding, cli.withdrawal("r"))
    session, turn = await start(driver, machine, steps, ask=person, timeouts=Timeouts(cancel=0.01))
    await until(lambda: person.answers and person.answers[0].cancelled())
    assert not turn.done()
    await stop(session, turn)


@pytest.mark.parametrize("allowed", [True, False])
async def test_a_command_runs_only_if_allowed(driver, allowed):
    person = Person(allowed)
    await driver.ask("[[ask touch a.txt]]", command=SCRIPTED, ask=person)
    assert person.requests == [
        PermissionRequest("execute", "touch a.txt", '{\n  "command": "touch a.txt"\n}')
    ]
    assert ((driver.cwd / "a.txt").exists(), driver.of(ToolResult)[0].failed) == (allowed, not allowed)


async def test_time_stands_still_while_a_person_thinks(driver):
    async def slowly(request):
        await asyncio.sleep(1)
        return True

    with pytest.raises(ProviderError, match=r"timeout\.tool"):
        await driver.ask(
            "[[ask touch a.txt; sleep 600]]", command=SCRIPTED, ask=slowly, timeouts=Timeouts(tool=0.6)
        )
    assert (driver.cwd / "a.txt").exists()


async def test_an_error_in_asking_reaches_the_caller_and_allows_nothing(driver):
    async def broken(request):
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        await driver.ask("[[ask touch a.txt]]", command=SCRIPTED, ask=broken)
    assert not (driver.cwd / "a.txt").exists()


@pytest.mark.parametrize("agent", ["copilot", "qwen"])
@pytest.mark.parametrize(("server", "is_ours"), [("board", True), ("boar", False)])
async def test_calls_of_our_own_server_need_no_leave(driver, machine, agent, server, is_ours):
    steps = list(recorded(f"{agent}-mcp"))
    await driver.ask(
        "Go", command=replay(machine, steps), ask=Person(), mcp=McpServer(server, "", "", ("qd",))
    )
    assert ("optionId" in json.dumps(received(machine))) == is_ours


async def test_a_command_cannot_pass_for_our_server(driver):
    person = Person(False)
    await driver.ask("[[ask board_ping]]", command=SCRIPTED, ask=person, mcp=BOARD)
    assert len(person.requests) == 1


@pytest.mark.parametrize(("id", "option"), [("ask-1", "q:{}"), ("t", "choice-{}")])
async def test_a_question_dressed_as_a_request_is_never_answered_for_a_person(driver, machine, id, option):
    options = [
        {"optionId": option.format(number), "name": name, "kind": "allow_once"}
        for number, name in enumerate(["Red", "Blue"])
    ]
    options.append({"optionId": "q:cancel", "name": "Cancel", "kind": "reject_once"})
    params = {"toolCall": {"toolCallId": id, "title": "Which colour?"}, "options": options}
    request = {"id": "r", "method": "session/request_permission", "params": params}
    turn = await driver.ask("Go", command=replay(machine, acp.script(request, acp.end("cancelled"))))
    assert turn.question == "Which colour?\n- Red\n- Blue"
    assert received(machine)[-1]["result"] == {"outcome": {"outcome": "cancelled"}}
