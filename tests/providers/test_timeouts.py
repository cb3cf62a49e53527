"""Time limits, a CLI's own retries, and how soon a cancel arrives."""

import asyncio
import time

import pytest

from quarterdeck.model.events import Note
from quarterdeck.providers.session import ProviderError, Timeouts
from tests.providers.driver import until
from tests.providers.scripts import Acp, Claude, received, recorded, replay
from tests.rig.agents import SCRIPTED_COMMAND as SCRIPTED

acp = Acp()


@pytest.mark.parametrize(
    ("limit", "steps", "cause"),
    [
        ("handshake", [], "did not answer within 0.3 seconds of starting"),
        ("session", acp.handshake[:1], "did not open its session within 0.3 seconds"),
        ("first_progress", acp.script(), "showed no sign of work within 0.3 seconds of the prompt"),
        ("silence", acp.script(*acp.tool("")), "was silent for 0.3 seconds in the middle of its turn"),
        ("tool", acp.script(acp.tool("")[0]), "waited 0.3 seconds for its tool `execute` (ls)"),
    ],
)
async def test_each_limit_has_its_own_message(driver, machine, limit, steps, cause):
    with pytest.raises(ProviderError) as raised:
        await driver.ask("Go", command=replay(machine, steps), timeouts=Timeouts(cancel=0.01, **{limit: 0.3}))
    assert (raised.value.failure, raised.value.passing) == ("timeout", False)
    assert str(raised.value).startswith(f"The agent {cause}; ")
    assert f"`qd limit set timeout.{limit} VALUE`" in str(raised.value)
    assert machine.processes() == []


async def test_a_cancel_that_gets_no_answer_is_a_note(cli, play, driver):
    with pytest.raises(ProviderError, match=r"timeout\.tool"):
        await play(cli.tool("")[0], timeouts=Timeouts(tool=0.05, cancel=0.05))
    [note] = driver.of(Note)
    assert "did not answer the cancel within 0.05 seconds" in note.text
    assert "timeout.cancel" in note.text


async def test_a_tool_call_is_no_silence_and_each_has_its_own_time(driver):
    turn = await driver.ask(
        "[[sh sleep 0.5]]" * 3, command=SCRIPTED, timeouts=Timeouts(silence=0.4, tool=1.3)
    )
    assert turn.answer == "Done."


async def test_none_is_no_limit(driver):
    assert (await driver.ask("[[sh sleep 0.1]]", command=SCRIPTED, timeouts=Timeouts(*[None] * 6))).answer


async def test_no_limit_runs_between_turns(driver):
    session = await driver.open(command=SCRIPTED, timeouts=Timeouts(silence=0.3))
    await session.prompt("[[say One]]")
    await asyncio.sleep(0.5)
    assert (await session.prompt("[[say Two]]")).answer == "Two"


async def test_a_call_whose_end_is_never_reported_stops_counting_when_the_agent_speaks(driver, machine):
    steps = acp.script(acp.tool("")[0], acp.text("Next"))
    with pytest.raises(ProviderError, match=r"timeout\.silence"):
        await driver.ask("Go", command=replay(machine, steps), timeouts=Timeouts(silence=0.05, cancel=0.01))


def retry(status=429, delay=1):
    kind = {429: "rate_limit", 500: "server_error", None: "unknown"}[status]
    fields = {"error_status": status, "error": kind, "retry_delay_ms": delay * 1000}
    return {"type": "system", "subtype": "api_retry", **fields}


@pytest.mark.parametrize("cli", [Claude], indirect=True)
@pytest.mark.parametrize(
    ("retries", "limit", "failure", "retry_after"),
    [
        ([retry()] * 5, None, "rate_limit", 1),
        ([retry(500)] * 5, None, "provider", None),
        ([retry(None)] * 5, None, "network", None),
        ([retry(delay=900)], None, "rate_limit", 900),
        ([retry()], 0.3, "rate_limit", 1),
    ],
    ids=["too many", "of the server", "of the network", "too far off", "no progress"],
)
async def test_a_clis_retries_are_bounded(cli, play, retries, limit, failure, retry_after):
    with pytest.raises(ProviderError) as raised:
        await play(*retries, timeouts=Timeouts(first_progress=limit, cancel=0.01))
    assert (raised.value.failure, raised.value.passing, raised.value.retry_after) == (
        failure,
        True,
        retry_after,
    )


@pytest.mark.parametrize("cli", [Claude], indirect=True)
async def test_retries_that_succeed_do_not_add_up(cli, driver, machine):
    steps = cli.script(*[retry(), retry(), retry(), cli.text(".")] * 3)
    session = await driver.open(command=replay(machine, steps), timeouts=Timeouts(cancel=0.01))
    turn = asyncio.create_task(session.prompt("Go"))
    await until(lambda: driver.text == "...")
    await asyncio.sleep(0.05)
    assert not turn.done()
    turn.cancel()


async def test_vibes_endless_retries_end(driver, machine):
    steps = recorded("vibe-error-429")
    with pytest.raises(ProviderError) as raised:
        await driver.ask("Go", command=replay(machine, steps), timeouts=Timeouts(cancel=0.01))
    assert raised.value.failure == "rate_limit"


async def test_a_cancel_is_sent_before_anything_is_awaited(driver, machine):
    session = await driver.open(
        command=replay(machine, acp.script(acp.text("Hm"))), timeouts=Timeouts(cancel=0)
    )
    turn = asyncio.create_task(session.prompt("Go"))
    await until(lambda: driver.text)
    turn.cancel()
    await asyncio.sleep(0)
    # The event loop stands still from here on, so only what was already written can arrive.
    deadline = time.monotonic() + 10
    while received(machine)[-1]["method"] != "session/cancel":
        assert time.monotonic() < deadline
        time.sleep(0.005)
