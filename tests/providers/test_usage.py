"""Whatever a CLI's counters cover, the events add up to what was spent."""

import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quarterdeck.model.events import Spent, Usage
from quarterdeck.providers.prices import estimate
from quarterdeck.providers.usage import Meter
from tests.providers.driver import until
from tests.providers.scripts import Acp, Claude, recorded, replay, step
from tests.rig.agents import SCRIPTED_COMMAND as SCRIPTED

SONNET = "claude-sonnet-4-5"  # $3 for a million tokens of input, $3.75 written, $0.30 read and $15 of output
DOLLAR = 10**10
quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)
requests = st.builds(Usage, st.integers(1, 10**6), st.integers(0, 10**6), st.integers(1, 10**5))
acp = Acp()


def total(events, model=...):
    return sum((event.usage for event in events if model in (..., event.model)), Usage())


def tokens(usage):
    return usage.input_tokens or 0, usage.cached_tokens or 0, usage.output_tokens or 0


def test_each_kind_of_token_has_its_price():
    cost = estimate(Usage(3000, 10_000, 100), SONNET, cache_writes=2000)
    assert cost == round((1000 * 3 + 2000 * 3.75 + 10_000 * 0.3 + 100 * 15) * DOLLAR / 1e6)


def test_many_requests_are_not_priced_as_a_long_one():
    assert estimate(Usage(1_100_000), SONNET) == pytest.approx(3.3 * DOLLAR, rel=1e-4)
    assert estimate(Usage(300_000), SONNET, one_request=True) > 0.9 * DOLLAR


@pytest.mark.parametrize(
    "name", ["anthropic/{}", "custom:{}", "{}[1m]", "$runtime|openai|{}(openai)", "us.anthropic.{}"]
)
def test_a_decorated_name_has_the_same_price(name):
    assert estimate(Usage(1000), name.format(SONNET)) == 0.003 * DOLLAR


@pytest.mark.parametrize("model", [None, "made-up", "(", "\0"])
def test_an_unknown_cost_stays_unknown(model):
    events = []
    Meter(events.append, Usage()).add(Usage(80, 20, 10), model)
    assert total(events) == Usage(80, 20, 10, None, None)


@quick
@given(st.lists(st.lists(requests, min_size=1, max_size=4), min_size=1, max_size=4), st.booleans())
def test_running_totals_are_counted_once_over_any_number_of_runs(runs, seen_as_they_pass):
    running, totals = Usage(), Usage()
    for run in runs:
        events = []
        meter = Meter(events.append, totals)
        meter.use_model(SONNET)
        for request in run:
            if seen_as_they_pass:
                meter.add(request)
            running += request
            meter.reach_tokens(running)
        meter.reach_cost(running.output_tokens * 7)
        totals, spent = meter.totals, sum(run, Usage())
        assert total(events) == Usage(*tokens(spent), spent.output_tokens * 7, 0)


@quick
@given(
    st.lists(st.tuples(st.sampled_from([SONNET, "gpt-4o", "made-up"]), requests), max_size=5),
    st.dictionaries(
        st.sampled_from([SONNET, "made-up", "other"]), st.tuples(requests, st.integers(0, DOLLAR))
    ),
)
def test_the_providers_own_figures_take_every_estimate_back(messages, figures):
    events = []
    meter = Meter(events.append, Usage())
    for model, usage in messages:
        meter.add(usage, model)
    final = {model: Usage(*tokens(usage), cost) for model, (usage, cost) in figures.items()}
    meter.settle(final)
    zero = Usage(0, 0, 0, 0, 0)
    for model in (SONNET, "gpt-4o", "made-up", "other"):
        assert total(events, model) + zero == final.get(model, Usage()) + zero
    assert meter.totals + zero == total(events) + zero


@quick
@given(requests, requests, st.integers(1, DOLLAR), st.integers(1, DOLLAR))
def test_a_killed_turn_that_the_totals_hold_is_not_counted_again(killed, later, killed_cost, later_cost):
    first, second = [], []
    meter = Meter(first.append, Usage())
    meter.add(killed, SONNET)
    meter = Meter(second.append, meter.totals)
    meter.reach_tokens(killed + later)
    meter.reach_cost(killed_cost + later_cost)
    assert tokens(total(second)) == tokens(later)
    assert total(first + second).cost_ticks == max(killed_cost + later_cost, total(first).cost_ticks)


@pytest.mark.parametrize("cli", [Claude], indirect=True)
async def test_claude_is_counted_by_message_and_then_by_its_own_figures(cli, play, driver):
    usage = {"input_tokens": 1000, "cache_creation_input_tokens": 2000, "output_tokens": 1}
    start = {"type": "message_start", "message": {"id": "m", "model": SONNET, "usage": usage}}
    end = {"type": "message_delta", "usage": {"input_tokens": 0, "output_tokens": 100}}
    figures = {
        f"{SONNET}[1m]": {
            "inputTokens": 1000,
            "cacheCreationInputTokens": 2000,
            "outputTokens": 100,
            "costUSD": 0.01,
        },
        "small": {"inputTokens": 5, "outputTokens": 1, "costUSD": 0.001},
    }
    await play(
        *({"type": "stream_event", "event": event} for event in (start, end)),
        cli.end(result="Ok", model_usage_since_last_result=figures),
    )
    assert driver.of(Spent) == [
        Spent(Usage(3000, 0, 100, 120_000_000, 120_000_000), SONNET),
        Spent(Usage(0, 0, 0, -20_000_000, -120_000_000), SONNET),
        Spent(Usage(5, 0, 1, 10_000_000), "small"),
    ]


async def test_usage_arrives_in_the_middle_of_a_turn(driver):
    session = await driver.open(command=SCRIPTED)
    turn = asyncio.create_task(session.prompt("[[spend 1000]] [[spend 500 0.25]] [[hang]]"))
    await until(lambda: driver.spent == Usage(1500, None, 0, DOLLAR // 4))
    turn.cancel()
    await session.close()

    await driver.ask("[[spend 10 0.5]]", command=SCRIPTED, resume=session.session_id, totals=session.totals)
    assert driver.spent == Usage(90, 20, 10, DOLLAR // 2)


async def test_counts_of_single_requests_are_added_up(driver, machine):
    await driver.ask(
        "Go", command=replay(machine, recorded("qwen-write")), provider=driver.row(usage_scope="request")
    )
    assert driver.spent == Usage(160, 40, 20)


async def test_counts_of_the_whole_session_are_not_billed_again(driver, machine):
    await driver.ask(
        "Go",
        command=replay(machine, recorded("vibe-resume")),
        provider=driver.row(usage_scope="session"),
        resume="e7ae08cf-c849-0f76-04f3-232a072df2ff",
        totals=Usage(160, 40, 20, 9_000_000),
    )
    assert driver.spent == Usage(80, 20, 10, 4_500_000)


@pytest.mark.parametrize(
    ("fields", "cost"),
    [
        ({"usage": {"input_tokens": 1000, "output_tokens": 0}}, None),
        ({"_meta": {"inputTokens": 1000, "outputTokens": 0}}, None),
        ({"_meta": {"usage": {"inputTokens": 1000, "outputTokens": 0}, "costUsdTicks": 7}}, 7),
    ],
)
async def test_a_turns_figure_counts_once_wherever_it_stands(driver, machine, fields, cost):
    free = acp.update("usage_update", cost={"amount": 0, "currency": "USD"})
    end = {"id": 4, "result": {"stopReason": "end_turn", **fields}}
    chosen, prompted = (
        step({"id": 3, "result": {}}),
        step(acp.text("Ok"), free, acp.update("turn_end", **fields), end),
    )
    await driver.ask("Go", command=replay(machine, [*acp.handshake, chosen, prompted]), model=SONNET)
    estimated = None if cost else 30_000_000
    assert driver.of(Spent) == [Spent(Usage(1000, None, 0, cost or estimated, estimated), SONNET)]
