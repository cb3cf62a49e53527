"""The usage report, which must agree with the budgets."""

from quarterdeck.model.events import Spent, Started, Usage
from tests.hub.harness import Board

DOLLAR = 10**10
DAY = 24 * 3600


def by_name(shares, *path):
    def pick(value):
        for step in path:
            value = value[step]
        return value

    return {share["name"]: pick(share) for share in shares}


async def test_billed_subscribed_estimated_and_unknown_are_kept_apart(board):
    by_use, covered, silent = await board.start("bot"), await board.start("pal"), await board.start("pal")
    await board.report(
        by_use,
        Started(None, "api_key", seq=1),
        Spent(Usage(100, 15, 10, 2 * DOLLAR), "large", seq=2),
        Spent(Usage(50, 15, 0, DOLLAR, DOLLAR), "small", seq=3),
    )
    await board.report(
        covered, Started(None, "subscription", seq=1), Spent(Usage(7, cost_ticks=9 * DOLLAR), seq=2)
    )
    await board.finish(silent, seconds=12)
    await board.set_limit(name="issue.cost", value=4, issue="APP-1")

    report = await board.get_usage(days=2)
    total = report["total"]
    assert (total["billed"]["cost_ticks"], total["billed"]["estimated_ticks"]) == (3 * DOLLAR, DOLLAR)
    assert (total["subscribed"]["cost_ticks"], total["unpriced_runs"]) == (9 * DOLLAR, 1)
    assert (total["tokens"], total["runs"], total["seconds"]) == (170, 3, 12)
    assert by_name(report["agents"], "billed", "cost_ticks") == {"bot": 3 * DOLLAR, "pal": None}
    assert by_name(report["issues"], "unpriced_runs") == {"APP-1": 0, "APP-2": 0, "APP-3": 1}
    assert list(by_name(report["issues"], "tokens").items()) == [
        ("APP-1", 163),
        ("APP-2", 7),
        ("APP-3", None),
    ]
    assert by_name(report["models"], "tokens") == {"large": 111, "small": 52, "": 7}
    fullest = report["issues"][0]["budget"]
    assert (fullest["name"], fullest["used"], fullest["value"]) == ("issue.cost", 3, 4)

    stranger = await Board.create(board.store, "eve")
    assert (await stranger.get_usage())["agents"] == []


async def test_a_run_that_passes_midnight_is_split_as_its_budgets_are(board, later):
    start = await board.start()
    await board.report(start, Spent(Usage(100, cost_ticks=DOLLAR), seq=1))
    later(DAY)
    for _ in range(2):  # a report that is sent again counts once
        await board.report(start, Spent(Usage(30, cost_ticks=2 * DOLLAR), seq=2))

    report = await board.get_usage(days=3)
    assert [(day["tokens"], day["runs"]) for day in report["days"]] == [(None, 0), (100, 1), (30, 0)]
    used = by_name(report["budgets"], "used")
    assert (used["workspace.tokens"], used["workspace.cost"], used["workspace.runs"]) == (30, 2, 0)
    assert (await board.get_usage(days=1))["total"]["billed"]["cost_ticks"] == 2 * DOLLAR
