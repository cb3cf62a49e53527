"""Budgets of issues, agents and the workspace, and which limit is in force."""

import pytest

from quarterdeck.model.errors import Invalid
from quarterdeck.model.events import Spent, Started, Usage

DOLLAR = 10**10
DAY = 24 * 3600
PAUSED = {"failure": "interrupted", "paused": True}


async def used(board, name, **subject):
    return next(row["used"] for row in await board.list_limits(**subject) if row["name"] == name)


async def test_the_nearest_limit_wins(board):
    await board.create_issue(title="x")
    for value, subject in (("3h", {"issue": "app-1"}), ("2h", {"agent": "BOT"}), ("1h", {})):
        await board.set_limit(name="run.time", value=value, **subject)
    await board.assign_issue(key="APP-1", assignee="bot")
    starts = [await board.claim(), await board.start("bot"), await board.start("pal")]
    assert [start.limits["run.time"] / 3600 for start in starts] == [3, 2, 1]
    assert (await board.reset_limit(name="run.time", agent="bot"))["set_for"] == "workspace"
    assert (await board.set_limit(name="run.time", value="none"))["value"] is None
    with pytest.raises(Invalid, match="limit of the workspace"):
        await board.set_limit(name="workspace.cost", value=1, agent="bot")


async def test_tokens_without_a_price_use_up_a_budget_and_raising_it_goes_on(board):
    await board.set_limit(name="issue.tokens", value=100)
    start = await board.start()
    await board.report(start, Spent(Usage(60, 100, 20), seq=1))
    assert (await board.run())["pausing"] is None
    await board.report(start, Spent(Usage(output_tokens=10), seq=2))
    assert (await board.run())["pausing"] == "budget"
    await board.finish(start, **PAUSED)
    assert await board.claim() is None
    run, issue = await board.run(), await board.show_issue(key="APP-1")
    assert (run["state"], run["failure"], run["usage"]["cost_ticks"]) == ("waiting", "budget", None)
    assert "`qd limit set issue.tokens VALUE --issue APP-1`" in issue["blocked_reason"]

    await board.say("Go on regardless")
    assert await board.claim() is None
    await board.set_limit(name="issue.tokens", value="1k", issue="APP-1")
    await board.tick()
    assert (await board.claim()).claim.run == start.claim.run


async def test_an_agent_that_reports_nothing_is_bounded_by_runs_until_the_next_day(board, later):
    await board.set_limit(name="agent.runs", value=2)
    first, second = await board.start(), await board.start()
    assert await board.start() is None
    assert await board.summary("APP-3") == ["blocked", "bot waiting"]
    assert (await board.start("pal")).issue.key == "APP-4"
    await board.finish(first, question="Which?")
    await board.say("That one")
    assert (await board.claim()).issue.key == "APP-1"  # it was counted when it first started

    await board.finish(second)
    later(DAY)
    await board.tick()
    assert (await board.claim()).issue.key == "APP-3"


@pytest.mark.parametrize(("payer", "billed"), [("subscription", 0), ("api_key", 7), (None, 7)])
async def test_money_caps_count_only_what_is_billed(board, payer, billed):
    await board.set_limit(name="workspace.cost", value="$5")
    start, other = await board.start(), await board.start("pal")
    await board.report(start, Started(None, payer, seq=1), Spent(Usage(cost_ticks=7 * DOLLAR), seq=2))
    await board.tick()
    assert await used(board, "workspace.cost") == billed
    assert (await board.run())["usage"]["cost_ticks"] == 7 * DOLLAR
    assert (await board.show_run(id=other.claim.run))["pausing"] == ("budget" if billed else None)


async def test_a_run_that_finishes_as_the_budget_ends_has_succeeded(board):
    await board.set_limit(name="agent.tokens", value=10)
    start = await board.start()
    await board.report(start, Spent(Usage(50), seq=1))
    await board.finish(start, "Done.")
    assert await board.summary() == ["in_review", "bot succeeded"]


async def test_time_counts_while_runs_are_still_at_work(board, later):
    await board.set_limit(name="issue.time", value="10m")
    await board.finish(await board.start(), seconds=400)
    await board.say("More")
    start = await board.claim()
    later(190)
    await board.tick()
    assert (await board.run())["pausing"] is None
    later(20)
    await board.tick()
    await board.finish(start, seconds=210, **PAUSED)
    assert (await board.claim(), await used(board, "issue.time", issue="APP-1")) == (None, 610)


async def test_usage_is_kept_by_model_and_an_estimate_can_be_taken_back(board):
    start = await board.start()
    spending = [
        (Usage(10, cost_ticks=500, estimated_ticks=500), "large"),
        (Usage(3), "small"),
        (Usage(cost_ticks=-100, estimated_ticks=-500), "large"),
    ]
    await board.report(start, *(Spent(*spent, seq=seq) for seq, spent in enumerate(spending, 1)))
    run = await board.run()
    costs = {model: (usage["cost_ticks"], usage["estimated_ticks"]) for model, usage in run["models"].items()}
    assert costs == {"large": (400, 0), "small": (None, None)}
    assert (run["usage"]["input_tokens"], await used(board, "agent.cost", agent="bot")) == (13, 4e-8)


async def test_a_money_cap_holds_no_agent_that_a_subscription_pays_for(board):
    first = await board.start()
    await board.report(first, Started(None, "subscription", seq=1))
    await board.set_limit(name="workspace.cost", value=0)
    await board.tick()
    assert (await board.run())["pausing"] is None
    assert await board.start("pal") is None
    second = await board.start()
    await board.report(second, Started(None, "api_key", seq=1))
    await board.tick()
    assert (await board.run("APP-3"))["pausing"] == "budget"
