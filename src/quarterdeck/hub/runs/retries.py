"""When a run that met a passing fault tries again."""

import random

from quarterdeck.model.limits import HOUR, MINUTE, Limits
from quarterdeck.model.link import Finish
from quarterdeck.model.records import Run

GROWTH = 4
QUOTA_GUESS_SECONDS = 15 * MINUTE  # for a provider that does not say when its quota resets
LONGEST_PAUSE_SECONDS = 4 * HOUR
LATEST_RESET_SECONDS = 32 * 24 * HOUR
STEADY_SECONDS = 10 * MINUTE


def retries_so_far(run: Run, report: Finish) -> int:
    """A fault after a good stretch of work is a new one."""
    return 0 if report.seconds > STEADY_SECONDS else run.retries


def pause_before_retry(run: Run, report: Finish, limits: Limits) -> float | None:
    """In seconds. None if the run has failed."""
    retries = retries_so_far(run, report)
    if not (report.passing or report.failure == "quota") or retries >= (limits["retries"] or 0):
        return None
    guessing = report.failure == "quota" and report.retry_after is None
    first = QUOTA_GUESS_SECONDS if guessing else limits["retry.delay"] or 0
    # Spread out, so that runs that failed together do not come back together.
    pause: float = min(first * GROWTH ** min(retries, 20), LONGEST_PAUSE_SECONDS) * random.uniform(1, 1.2)
    return max(pause, min(report.retry_after or 0, LATEST_RESET_SECONDS))
