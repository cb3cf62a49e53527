"""What real CLIs printed, replayed with their own rows. It covers in CI some that CI does not install."""

import json

import pytest

from quarterdeck.model.events import ToolUse, Usage
from quarterdeck.providers.session import ProviderError, ResumeRefused
from tests.providers.scripts import Acp, recorded, replay, step
from tests.rig.agents import RIG

# What the recorded turn that wrote a file spent.
RECORDED = {
    "copilot": Usage(160, 40, 20),
    "hermes": Usage(160, 40, 20),
    "opencode": Usage(80, 20, 10, 7_800_000),
    "pi": Usage(160, 40, 20, 7_920_000),
    "qwen": Usage(160, 40, 20),
    "vibe": Usage(160, 40, 20, 9_000_000),
}


@pytest.fixture(params=RECORDED)
def cli(request, driver):
    driver.provider = request.param
    return request.param


def messages(name):
    return [json.loads(line) for line in (RIG / "recordings" / f"{name}.jsonl").read_text().splitlines()]


def steps(cli, case):
    if cli != "pi":
        return recorded(f"{cli}-{case}")
    if case == "bad-resume":
        return [step(stderr="No session found matching 'lost'\n", exit=1)]
    first_state, *turn, last_state = messages(f"pi-{case}")
    return [step(first_state), step(*turn), step(last_state)]


def session_in(name):
    ids = (message.get("params", {}).get("sessionId") for message in messages(name))
    return next(filter(None, ids), "lost")


async def test_a_turn(cli, driver, machine):
    turn = await driver.ask("Go", command=replay(machine, steps(cli, "write")))
    assert turn.answer == "Done."
    [use] = driver.of(ToolUse)
    assert ".txt" in use.summary
    assert driver.spent == RECORDED[cli]


async def test_a_resume_repeats_nothing(cli, driver, machine):
    command = replay(machine, steps(cli, "resume"))
    turn = await driver.ask("Go", command=command, resume=session_in(f"{cli}-resume"))
    assert turn.answer == driver.text == "Seen: write recall"
    assert driver.of(ToolUse) == []


async def test_a_lost_session(cli, driver, machine):
    with pytest.raises(ResumeRefused):
        await driver.ask("Go", command=replay(machine, steps(cli, "bad-resume")), resume="lost")


async def test_a_rejected_key(cli, driver, machine):
    with pytest.raises(ProviderError) as raised:
        await driver.ask("Go", command=replay(machine, steps(cli, "error-401")))
    assert raised.value.failure == "sign_in"


@pytest.mark.parametrize("cli", ["copilot", "hermes"], indirect=True)
async def test_counts_that_run_on_through_a_process_are_not_added_up(cli, driver, machine):
    acp = Acp()
    turns = [
        step(acp.text("Hi"), {"id": 2 + n, "result": {"stopReason": "end_turn", "usage": counts}})
        for n, counts in enumerate([{"inputTokens": 8 * n, "outputTokens": n} for n in (1, 2)], 1)
    ]
    session = await driver.open(command=replay(machine, [*acp.handshake, *turns]))
    await session.prompt("One")
    await session.prompt("Two")
    assert driver.spent == Usage(16, None, 2)
