"""Pi's RPC mode: odd endings with a stand-in, and steering with the real CLI."""

import asyncio

import pytest

from quarterdeck.model.events import Note, Thinking, ToolUse, Usage
from quarterdeck.providers.offer import Model
from quarterdeck.providers.session import Launch, ProviderError
from quarterdeck.providers.start import list_models
from tests.providers.driver import until
from tests.providers.scripts import received, replay, step
from tests.rig.crew import Crew

END = {"type": "agent_end"}


@pytest.fixture(autouse=True)
def pi(driver):
    driver.provider = "pi"


def response(id, **data):
    return {"type": "response", "id": str(id), "success": True, "data": data}


def state(id, **fields):
    return response(id, **{"sessionId": "s", "isStreaming": False, "isCompacting": False} | fields)


def text(delta, kind="text_delta"):
    return {"type": "message_update", "assistantMessageEvent": {"type": kind, "delta": delta}}


def reply(reason="stop", **fields):
    usage = {
        "input": 1,
        "output": 2,
        "cacheRead": 3,
        "cacheWrite": 4,
        "totalTokens": 10,
        "cost": {"total": 0},
    }
    message = {"role": "assistant", "model": "made-up", "usage": usage, "stopReason": reason}
    return {"type": "message_end", "message": message | fields}


@pytest.fixture
def play(driver, machine):
    """One turn. `then` has what follows each time that the CLI is asked for its state."""

    def play(*messages, then=(), **ending):
        later = then or [step(state(3))]
        return driver.ask(
            "Go", command=replay(machine, [step(state(1)), step(response(2), *messages, **ending), *later])
        )

    return play


async def test_a_price_of_zero_is_unknown(play, driver):
    assert (await play(text("Hm", "thinking_delta"), text("Hi"), reply(), END)).answer == "Hi"
    assert driver.of(Thinking) == [Thinking(text="Hm")]
    assert driver.spent == Usage(5, 3, 2)


@pytest.mark.parametrize("messages", [[], [text("Half a")], [text("All"), reply()]])
async def test_exit_code_zero_is_no_success(play, messages):
    with pytest.raises(ProviderError, match="exited with code 0 before it finished"):
        await play(*messages, exit=0)


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([reply()], "without a word or a tool call"),
        ([text("Half a")], "stopped early"),
        ([text("Half a"), reply("length")], "stopped early with the reason `length`"),
        ([text("Looking"), reply("error", errorMessage="429 Slow down")], "was told to slow down"),
    ],
)
async def test_a_run_that_ends_is_not_yet_a_success(play, messages, cause):
    with pytest.raises(ProviderError, match=cause):
        await play(*messages, END)


@pytest.mark.parametrize(
    "pause",
    [
        [{"type": "auto_retry_start", "errorMessage": "429"}, state(3)],
        [state(3, isCompacting=True), {"type": "compaction_end", "willRetry": True}],
        [state(3, isStreaming=True)],
    ],
    ids=["retry", "compaction", "not settled"],
)
async def test_the_turn_goes_on_past_the_end_of_a_run(driver, machine, pause):
    failed = step(response(2), reply("error", errorMessage="429"), END)
    again = step({"type": "agent_start"}, text("Fine"), reply(), END)
    steps = [step(state(1)), failed, step(*pause), again, step(state(4))]
    session = await driver.open(command=replay(machine, steps))
    turn = asyncio.create_task(session.prompt("Go"))
    await until(lambda: len(received(machine)) == 3)
    await asyncio.sleep(0.1)
    assert not turn.done()
    assert not await session.steer("Sets the stand-in going, which never says that it heard")
    assert (await turn).answer == "Fine"
    await until(lambda: received(machine)[-1] == {"type": "clear_queue"})


async def test_an_extensions_dialog_is_dismissed(play, driver, machine):
    dialog = {"type": "extension_ui_request", "id": "d", "method": "confirm", "title": "Sure?"}
    await play(dialog, text("Hi"), reply(), END)
    assert {"type": "extension_ui_response", "id": "d", "cancelled": True} in received(machine)
    assert "Sure?" in driver.of(Note)[0].text


async def test_lists_models_with_their_levels(driver, machine):
    plain = {"provider": "p", "id": "plain", "name": "Plain"}
    deep = plain | {"id": "deep", "reasoning": True, "thinkingLevelMap": {"off": None, "max": "max"}}
    command = replay(machine, [step(state(1, model=deep)), step(response(2, models=[plain, deep]))])
    offer = await list_models(Launch(driver.row(), driver.cwd, machine.env, command=command))
    assert offer.models == (
        Model("p/plain", "Plain"),
        Model("p/deep", "Plain", True, ("minimal", "low", "medium", "high", "max")),
    )


@pytest.mark.slow
@pytest.mark.more_clis
class TestTheRealCli:
    @pytest.fixture(autouse=True)
    def installed(self, machine, model_server):
        machine.install("pi", model_server.url)

    async def test_a_steer_is_heard_within_the_turn(self, driver):
        session = await driver.open()
        turn = asyncio.create_task(session.prompt("[[sh sleep 1]]"))
        await until(lambda: driver.of(ToolUse))
        assert await session.steer("[[say Changed course]]")
        assert (await turn).answer == "Changed course"

    async def test_a_resumed_session_works_in_the_new_checkout(self, driver, machine):
        await driver.ask("[[say hi]]")
        other = machine.repository("other")
        await driver.ask("[[sh touch here]]", resume=driver.sessions[0].session_id, cwd=other)
        assert ((other / "here").exists(), (driver.cwd / "here").exists()) == (True, False)

    async def test_the_reasoning_level_reaches_the_model(self, driver, model_server):
        await driver.ask("[[say hi]]", effort="low")
        assert model_server.requests[-1]["body"]["reasoning_effort"] == "low"

    async def test_a_rate_limit_is_retried_and_then_reported(self, driver):
        with pytest.raises(ProviderError) as raised:
            await driver.ask("[[fail 429]]")
        assert raised.value.failure == "rate_limit"
        assert "is retrying" in driver.of(Note)[0].text

    def test_comments_continue_the_session_although_its_id_changes(self, machine, model_server):
        with Crew(machine, machine.repository()) as crew:
            key = crew.assign("[[sh echo $((6 * 7))th]]", agent="pi")
            crew.wait(key)
            crew.follow_up(key, "[[say hi]]")
            assert crew.follow_up(key, "[[recall]]")["comments"][-1]["body"] == "Seen: sh say recall"
            assert "42th" in str(model_server.requests[-1])  # which only the session has
