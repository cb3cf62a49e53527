"""Odd and broken output, replayed in the words of each family."""

import asyncio
import json
import time

import pytest

from quarterdeck.model.events import Note, Text, Thinking, ToolResult, ToolUse, Usage
from quarterdeck.providers.session import ProviderError
from tests.providers.driver import until
from tests.providers.scripts import Claude, Codex, received, replay, step

MIB = 1 << 20


only_claude = pytest.mark.parametrize("cli", [Claude], indirect=True)
only_codex = pytest.mark.parametrize("cli", [Codex], indirect=True)


async def test_the_answer_is_the_text_after_the_last_tool(cli, play, driver):
    turn = await play(
        cli.thought("Hm"),
        cli.text("Looking."),
        *cli.tool("a"),
        cli.text("One "),
        cli.text("file."),
        cli.end(),
    )
    assert turn.answer == "One file."
    assert [type(event) for event in driver.events] == [Thinking, Text, ToolUse, ToolResult, Text, Text]
    assert driver.of(ToolUse)[0].summary == "ls"
    assert driver.of(ToolResult) == [ToolResult(id="t", output="a")]
    assert driver.spent == Usage()


async def test_a_tool_call_alone_is_a_turn(cli, play):
    assert (await play(*cli.tool(""), cli.end())).answer == ""


async def test_an_empty_turn_fails(cli, play):
    with pytest.raises(ProviderError, match="without a word or a tool call"):
        await play(cli.text(" "), cli.end())


@pytest.mark.parametrize("words", [[], ["Half a"]])
async def test_exit_code_zero_is_no_success(cli, play, words):
    with pytest.raises(ProviderError, match="exited with code 0 before it finished") as raised:
        await play(*map(cli.text, words), exit=0)
    assert raised.value.failure == "crash"


async def test_an_exit_right_after_the_end_marker_is_no_crash(cli, play):
    assert (await play(cli.text("Bye"), cli.end(), exit=1)).answer == "Bye"


async def test_a_crash_quotes_the_useful_end_of_stderr(play):
    stderr = "\x1b[31mTypeError: x is undefined\x1b[0m\n    at main (cli.js:401:1)\n\nNode.js v24.0.0\n"
    with pytest.raises(
        ProviderError, match=r"code 3 before it finished \(TypeError: x is undefined\); check"
    ):
        await play(stderr=stderr, exit=3)


async def test_an_answer_may_discuss_errors(cli, play):
    answer = "The server sends HTTP 429: Rate limit reached. I added a retry."
    assert (await play(cli.text(answer), cli.end(), stderr="429, retrying\n")).answer == answer


async def test_bytes_that_are_not_text_break_nothing(cli, play, driver):
    raw = json.dumps(cli.text("<raw>")).encode().replace(b"<raw>", b"c\xff\x00d")
    junk = [b"Update available!", b"", b"[1]", b"\xff\xfe", b"{", b"[" * 100_000, {"id": [], "type": 1}]
    turn = await play(*junk, *cli.tool("\udc80\0!"), cli.text("a\ud83d\0b"), raw, cli.end())
    assert turn.answer == driver.text == "a?bc\ufffdd"
    assert driver.of(ToolResult)[0].output == "?!"


async def test_a_message_of_the_wrong_shape_is_noted_and_passed_over(cli, play, driver):
    assert (await play(cli.text(7), cli.text("Fine"), cli.end())).answer == "Fine"
    assert "unknown shape" in driver.of(Note)[0].text


@pytest.mark.parametrize("size", [100 << 10, 11 * MIB, 40 * MIB])
async def test_a_long_result_is_cut_with_a_mark(cli, play, driver, size):
    turn = await play(*cli.tool("a€" * 20_000 + "x" * size), cli.text("Read."), cli.end())
    output = driver.of(ToolResult)[0].output
    assert 65_000 < len(output.encode()) <= 64 << 10
    assert output.endswith(f"[truncated: {80_000 + size:,} bytes in all]")
    assert "\ufffd" not in output
    assert turn.answer == "Read."


@only_codex
async def test_a_line_past_the_limit_is_left_out_with_a_note(cli, play, driver):
    assert (await play(cli.text("x" * 65 * MIB), cli.text("Fine"), cli.end())).answer == "Fine"
    assert driver.of(Note) == [Note(text="A line of output over 64 MiB was left out.")]


async def test_a_burst_arrives_whole_in_order_and_soon(cli, play, driver):
    lines = [f"line {number}\n" for number in range(50_000)]
    started = time.process_time()
    await play(*map(cli.text, lines), cli.end())
    assert [event.text for event in driver.events] == lines
    assert time.process_time() - started < 5


async def test_an_unknown_request_gets_an_error(cli, play, machine):
    await play(cli.unknown_request, cli.text("Fine"), cli.end())
    reply = received(machine)[-1]
    reply = reply.get("response", reply)
    assert reply.get("id", reply.get("request_id")) == "r"
    assert "error" in reply


async def test_close_cancels_through_the_protocol_and_ends_a_cli_that_ignores_it(cli, driver, machine):
    session = await driver.open(command=replay(machine, cli.script(cli.text("Working"))))
    turn = asyncio.create_task(session.prompt("Go"))
    await until(lambda: driver.text)
    turn.cancel()
    await session.close()
    last = received(machine)[-1]
    assert (last.get("method") or last["request"]["subtype"]) in (
        "interrupt",
        "turn/interrupt",
        "session/cancel",
    )
    assert machine.processes() == []


@only_claude
async def test_claude_text_is_told_once_whether_streamed_or_not(cli, play, driver):
    start = {"type": "stream_event", "event": {"type": "message_start", "message": {"id": "m"}}}
    whole = cli.message("assistant", {"type": "text", "text": "Whole."})
    streamed = cli.message("assistant", {"type": "text", "text": "Streamed."})
    sub_agent = cli.message("assistant", {"type": "text", "text": "Aside."}, parent_tool_use_id="t")
    block = {"type": "stream_event", "event": {"type": "content_block_start"}}
    turn = await play(whole, sub_agent, start, block, cli.text("Streamed."), streamed, cli.end())
    assert turn.answer == driver.text == "Whole.\n\nStreamed."


@only_claude
@pytest.mark.parametrize(
    ("result", "failure"),
    [
        ({"terminal_reason": "prompt_too_long"}, "context_full"),
        ({"is_error": True, "result": "You've hit your weekly limit · resets 9am"}, "quota"),
        ({"is_error": True, "result": "API Error: 429"}, "rate_limit"),
        ({"is_error": True, "result": "API Error: Connection error."}, "network"),
        ({"subtype": "error_max_turns"}, "provider"),
    ],
)
async def test_claude_results_that_are_failures(cli, play, result, failure):
    with pytest.raises(ProviderError) as raised:
        await play(cli.text("So far"), cli.end(**result))
    assert raised.value.failure == failure


@only_claude
async def test_running_totals_become_differences(cli, driver, machine):
    totals, spent = Usage(), []
    for total in (100, 250, 300, 40):  # the last has started again from zero
        end = cli.end(modelUsage={"model": {"outputTokens": total}}, total_cost_usd=total / 100)
        await driver.ask(
            "Go", command=replay(machine, cli.script(cli.text("Ok"), end)), resume="s", totals=totals
        )
        totals = driver.sessions[-1].totals
        spent.append(driver.spent)
    assert spent == [Usage(0, 0, tokens, tokens * 10**8) for tokens in (100, 150, 50, 40)]


@only_codex
async def test_codex_sub_agents_neither_speak_nor_end_the_turn(cli, play):
    aside = cli.notice("item/agentMessage/delta", threadId="sub", itemId="x", delta="Aside")
    sub_end = cli.notice("turn/completed", threadId="sub", turn={"status": "failed"})
    unstreamed = cli.notice("item/completed", item={"type": "agentMessage", "id": "n", "text": "Mine"})
    assert (await play(aside, sub_end, unstreamed, cli.end())).answer == "Mine"


@only_codex
async def test_codex_usage_repeated_from_an_earlier_turn_is_not_billed(cli, play, driver):
    def usage(turn, output):
        total = {"inputTokens": output * 10, "cachedInputTokens": output * 2, "outputTokens": output}
        return cli.notice("thread/tokenUsage/updated", turnId=turn, tokenUsage={"total": total})

    await play(usage("earlier", 20), usage("turn", 30), cli.text("Ok"), cli.end())
    assert driver.spent == Usage(80, 20, 10)


@only_codex
async def test_codex_errors_are_classed_by_their_code(cli, play):
    with pytest.raises(ProviderError, match=r"Codex has no room left in its context \(Too much\)") as raised:
        await play(
            cli.end("failed", error={"message": "Too much.", "codexErrorInfo": "contextWindowExceeded"})
        )
    assert raised.value.failure == "context_full"


async def test_a_rejected_flag_names_the_version_and_the_fix(cli, driver, machine):
    driver.provider = "gemini" if cli.provider == "acp" else cli.provider
    command = replay(machine, [step(stderr="error: unknown option '--new'\n", exit=2)])
    with pytest.raises(
        ProviderError, match=r"\(9\.9\.9\) rejects an argument \(unknown option '--new'\).*providers"
    ):
        await driver.open(command=command)


@only_claude
async def test_a_result_alone_gives_the_answer_and_the_usage(cli, play, driver):
    usage = {"input_tokens": 80, "cache_read_input_tokens": 20, "output_tokens": 10}
    turn = await play(cli.end(result="All done.", usage=usage, total_cost_usd=0.5))
    assert (turn.answer, driver.spent) == ("All done.", Usage(80, 20, 10, 5_000_000_000))
