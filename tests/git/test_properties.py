"""Generated edits by the user and the agent."""

import asyncio
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.git.bench import BRANCH, Bench, files_in

paths = st.sampled_from(["a", "b", "d", "d/c", "a/x", "e/f", "u"])
EDITS = [
    "test -f {0} && test ! -h {0} && put {0} {line} {who}",
    "rm -rf {0}; mkdir -p $(dirname {0}) && seq -f '{who} {line} %g' 20 > {0}",
    "rm -rf {0}",
    "mv {0} {1}",
    "test -f {0} && chmod +x {0}",
    "rm -rf {0}; ln -s {who} {0}",
]


def scripts(who, *commands):
    edit = st.builds(
        lambda text, first, second, line: text.format(first, second, line=line, who=who),
        st.sampled_from([*EDITS, *commands]),
        paths,
        paths,
        st.sampled_from([1, 2, 20]),
    )
    return st.lists(edit, min_size=1, max_size=4).map(
        lambda edits: "".join(f"({e}) || true\n" for e in edits)
    )


@settings(
    max_examples=30, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(scripts("old"), scripts("user", "git add -A"), scripts("agent", "save Step"))
def test_the_branch_and_the_uncommitted_work_add_up(committed, user, agent):
    with tempfile.TemporaryDirectory() as root:
        asyncio.run(check(Bench(Path(root)), committed, user, agent))


async def check(bench, committed, user, agent):
    bench.user(f"{committed} save Old || true\n{user} echo secret > notes")
    checkout = await bench.start(agent)
    left = files_in(checkout.cwd)
    delivered = await bench.finish(checkout)
    await bench.close()
    assert bench.saw == files_in(bench.repo)
    if delivered:
        assert "secret" not in bench.user(f"git log -p {BRANCH}")
        base = delivered.changes.base
        below = bench.user(f"git diff --name-only --no-renames HEAD {base}").split()
        assert tuple(below) == delivered.changes.builds_on_uncommitted
        bench.user(
            f"git reset -q {base}; save Mine; git -c merge.directoryRenames=false merge --no-edit {BRANCH}"
        )
    assert files_in(bench.repo) == left
