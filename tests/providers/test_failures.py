"""Classes of failure, and when a limit resets."""

import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quarterdeck.providers.failures import explain
from quarterdeck.providers.resets import MAX_SECONDS, seconds_until_reset
from quarterdeck.providers.session import ProviderError, ResumeRefused, Timeouts
from tests.providers.scripts import Acp, Claude, Codex, replay, step
from tests.rig.agents import SCRIPTED_COMMAND as SCRIPTED

HOUR, DAY = 3600, 86400
MONDAY_NOON = datetime(2027, 1, 4, 12, tzinfo=UTC).timestamp()
quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
acp = Acp()


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("Please retry in 34.5s.", 34.5),
        ("Please try again in 250ms", 0.25),
        ("Try again in 2 days, 3 hours and 1 minute.", 2 * DAY + 3 * HOUR + 60),
        ("Your quota will reset after 1h2m3s.", HOUR + 123),
        ('{"retryDelay": "20s"}', 20),
        ("Retry-After: 30", 30),
        ("Usage limit reached|1799067600", HOUR),
        ("Your limit will reset at 2027-01-04T15:00:00+01:00", 2 * HOUR),
        ("resets at 2027-01-04 13:00 UTC", HOUR),
        ("5-hour limit reached · resets 3pm (Europe/Berlin)", 2 * HOUR),
        ("resets 12am (UTC)", 12 * HOUR),
        ("resets 11:30am (UTC)", DAY - 1800),
        ("resets 11:59am (UTC)", 0),
        ("resets tomorrow at 13:00 UTC", DAY + HOUR),
        ("resets Wed 9am (America/New_York)", 2 * DAY + 2 * HOUR),
        ("resets Jan 6 at 1pm (UTC)", 2 * DAY + HOUR),
        ("or try again at Jan 5th, 2027 1:05 PM UTC.", DAY + HOUR + 300),
        ("Rate limit reached.", None),
        ("Try again later.", None),
        ("Try again in 3 months.", None),
        ("Retrying in 4s...", None),
        ("resets 3pm (Nowhere/Land)", None),
        ("resets 27:90", None),
        ("resets Feb 30 at 1pm", None),
        ("resets at 2020-01-01T00:00:00Z", None),
    ],
)
def test_wordings_of_a_reset(text, seconds):
    assert seconds_until_reset(text, MONDAY_NOON) == seconds


@quick
@given(
    st.integers(1_700_000_000, 2_000_000_000),
    st.timedeltas(timedelta(minutes=2), timedelta(days=30)),
    st.sampled_from([None, "UTC", "Europe/Berlin", "America/Los_Angeles", "Asia/Kolkata", "Pacific/Chatham"]),
)
def test_a_printed_time_is_read_back(now, wait, zone):
    """Of an hour that a change of the clocks repeats, the first is meant."""
    moment = datetime.fromtimestamp((now + wait.total_seconds()) // 60 * 60, zone and ZoneInfo(zone)).replace(
        fold=0
    )
    day = f"{moment:%b} {moment.day}, " if wait > timedelta(hours=22) else ""
    text = f"resets {day}{moment:%I:%M%p}" + (f" ({zone})" if zone else "")
    assert seconds_until_reset(text, now) == moment.timestamp() - now


@quick
@given(st.integers(0, 900), st.integers(0, 59), st.integers(0, 59), st.sampled_from(["", " ", ", "]))
def test_a_printed_span_is_read_back(hours, minutes, seconds, gap):
    text = f"Try again in {hours}h{gap}{minutes}m{gap}{seconds}s. See 5 docs."
    assert seconds_until_reset(text, MONDAY_NOON) == hours * HOUR + minutes * 60 + seconds


@quick
@given(
    st.sampled_from(["resets ", "try again at ", "retry in ", "Retry-After: "]),
    st.lists(
        st.sampled_from([*"019:-T .hms()/٣ſ", "pm", "Jan ", "Mon ", "2027-", "UTC"]) | st.text(max_size=2)
    ),
)
def test_any_wording_gives_a_sane_wait_or_none(lead, pieces):
    seconds = seconds_until_reset(lead + "".join(pieces), MONDAY_NOON)
    assert seconds is None or 0 <= seconds <= MAX_SECONDS


@pytest.mark.parametrize(
    ("detail", "status", "failure", "passing"),
    [
        ("Your API key is over its rate limit", 401, "sign_in", False),
        ("Slow down", 429, "rate_limit", True),
        ("You exceeded your current quota", 429, "quota", False),
        ("The billing service is down", 503, "provider", True),
        ("HTTP 502: upstream went away", None, "provider", True),
        ("The file has 500 lines", None, "provider", False),
        ("Disk quota exceeded", None, "provider", False),
        ("Overloaded", None, "rate_limit", True),
        ("Too big", 413, "context_full", False),
        ("getaddrinfo EAI_AGAIN", None, "network", True),
        ("Session is held by another process", None, "session_busy", True),
    ],
)
def test_a_status_counts_before_the_wording(detail, status, failure, passing):
    error = explain(None, name="It", sign_in="sign in", detail=detail, status=status)
    assert (error.failure, error.passing, error.spoils_session) == (
        failure,
        passing,
        failure == "context_full",
    )


@pytest.mark.parametrize(("directive", "seconds"), [("fail quota 90", 90), ("fail quota", None)])
async def test_a_quota_over_acp(driver, directive, seconds):
    with pytest.raises(ProviderError) as raised:
        await driver.ask(f"[[once {directive}]]", command=SCRIPTED)
    assert (raised.value.failure, raised.value.passing, raised.value.retry_after) == ("quota", False, seconds)
    assert (await driver.ask(f"[[once {directive}]]", command=SCRIPTED)).answer == "Done."


@pytest.mark.parametrize("cli", [Claude, Codex], indirect=True)
async def test_a_structured_reset_time_wins_over_the_wording(cli, play):
    words, soon, late = "Try again in 5s.", time.time() + 60, time.time() + DAY
    if cli.provider == "claude":
        limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": late}}
        end = cli.end(is_error=True, api_error_status=429, result=words)
    else:
        windows = {
            "primary": {"usedPercent": 100, "resetsAt": soon},
            "secondary": {"usedPercent": 100, "resetsAt": late},
        }
        limit = {"method": "account/rateLimits/updated", "params": {"rateLimits": windows}}
        end = cli.end("failed", error={"message": words, "codexErrorInfo": "usageLimitExceeded"})
    with pytest.raises(ProviderError) as raised:
        await play(limit, end)
    assert (raised.value.failure, raised.value.retry_after) == ("quota", pytest.approx(DAY, abs=30))


async def test_a_429_on_stderr_fails_a_turn_that_ends_as_if_all_were_well(cli, play):
    with pytest.raises(ProviderError) as raised:
        await play(cli.end(), stderr="HTTP 429: Too Many Requests, retry in 20s\n")
    assert (raised.value.failure, raised.value.passing, raised.value.retry_after) == ("rate_limit", True, 20)


@pytest.mark.parametrize(
    ("ending", "passing"), [("sh kill -9 $PPID", True), ("exit 137", True), ("exit 1", False)]
)
async def test_an_end_by_a_signal_is_passing(driver, ending, passing):
    with pytest.raises(ProviderError, match="signal 9" if passing else "code 1") as raised:
        await driver.ask(f"[[{ending}]]", command=SCRIPTED)
    assert (raised.value.failure, raised.value.passing) == ("crash", passing)


@pytest.mark.parametrize(
    "steps",
    [
        [step({"id": 1, "result": {"protocolVersion": 2}})],
        [acp.handshake[0], step({"id": 2, "error": {"code": -32601, "message": "No"}})],
        acp.script({"id": 3, "error": {"code": -32601, "message": "No"}}),
    ],
    ids=["protocol", "opening", "prompting"],
)
async def test_another_protocol_is_reported_with_the_version(driver, machine, steps):
    with pytest.raises(ProviderError, match=r"The agent \(9\.9\.9\) does not speak the protocol") as raised:
        await driver.ask("Go", command=replay(machine, steps))
    assert (raised.value.failure, raised.value.passing) == ("bad_version", False)


@pytest.mark.parametrize(
    ("code", "message", "failure"),
    [(-32603, "Session is held by another process", "session_busy"), (503, "Down", "provider")],
)
async def test_a_resume_that_is_refused_for_now(driver, machine, code, message, failure):
    steps = [acp.handshake[0], step({"id": 2, "error": {"code": code, "message": message}})]
    with pytest.raises(ProviderError) as raised:
        await driver.open(command=replay(machine, steps), resume="s")
    assert (raised.value.failure, raised.value.passing, raised.value.spoils_session) == (failure, True, False)


@pytest.mark.parametrize("cli", [Codex, Acp], indirect=True)
async def test_a_resume_that_opens_another_session_is_refused_for_good(cli, driver, machine):
    with pytest.raises(ResumeRefused, match="another session"):
        await driver.open(command=replay(machine, cli.handshake), resume="other")


async def test_an_answer_that_is_too_long_fails_at_once_and_spoils_the_session(driver, machine):
    steps = [acp.handshake[0], step({"id": 2, "result": {"history": "x" * (65 << 20)}})]
    with pytest.raises(ProviderError, match="an answer of over 64 MiB") as raised:
        await driver.open(command=replay(machine, steps), resume="s", timeouts=Timeouts(session=None))
    assert raised.value.spoils_session
