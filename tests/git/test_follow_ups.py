import pytest

from quarterdeck.git.command import GitError
from tests.git.bench import BRANCH

SIGN = "ssh-keygen -qt ed25519 -N '' -f ~/key; git -c gpg.format=ssh -c user.signingkey=~/key commit -S"
PUSH = f"git init -q --bare ../remote; git remote add origin ../remote; git push -q origin {BRANCH}"


@pytest.fixture
async def bench(bench):
    await bench.run("put a 1 first; save First")
    return bench


async def test_it_starts_from_the_users_present_state(bench):
    bench.user("put b 1 moved; save Moved; echo draft > u")
    delivered = await bench.run("grep first a; grep moved b; test -f u; put a 2 second; save Second")
    assert (bench.subjects(), bench.changed()) == (["First", "Second"], ["a"])
    assert delivered.changes.base == bench.tip("main")


@pytest.mark.parametrize(
    ("script", "line", "notice"),
    [
        ("seq 20 > a; put a 1 both", "both", ""),
        ("echo x > other", "<<<<<<<", "markers are left in `a`"),
        ("git checkout HEAD a", "mine", "ended with your version"),
        ("", "first", ""),
    ],
)
async def test_a_conflict_is_handed_over(bench, script, line, notice):
    bench.user("put a 1 mine; save Mine")
    await bench.run(script)
    assert bench.conflicts == ["a"]
    assert bench.show("a").split()[0] == line
    assert notice in bench.notices if notice else not bench.notices


@pytest.mark.parametrize("during", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        "put b 1 mine; save Mine",
        "put b 1 mine; git commit -qa --amend --no-edit",
        "git rebase -q main; put b 1 mine; save Mine",
        "git merge -q --no-edit main; put b 1 mine; save Mine",
    ],
)
async def test_the_users_changes_to_the_branch_are_kept(bench, change, during):
    checkout = await bench.start("put a 20 second; save Second") if during else None
    bench.user("put d/c 1 moved; save Moved")
    bench.on_branch(change)
    delivered = await bench.finish(checkout or await bench.start("put a 20 second; save Second"))
    assert delivered.changes.files == 2
    bench.user("put d/c 1 again; save Again")
    await bench.run("put a 10 third; save Third")
    assert bench.conflicts == []
    assert [subject for subject in bench.subjects() if subject != "Mine"] == ["First", "Second", "Third"]
    assert (bench.changed(), bench.show("b").split()[0]) == (["a", "b"], "mine")
    assert bench.branches() == ["main", BRANCH]


async def test_a_signed_commit_is_not_rewritten(bench):
    bench.on_branch(f"put b 1 mine; {SIGN} -qam Signed")
    signed = bench.tip()
    bench.user("put d/c 1 moved; save Moved")
    delivered = await bench.run("put a 20 second")
    assert bench.has_ancestor(signed)
    assert delivered.changes.files == 2


async def test_conflicting_commits_during_the_run_keep_both_sides(bench):
    checkout = await bench.start("put a 1 second")
    bench.on_branch("put a 1 mine; save Mine")
    delivered = await bench.finish(checkout)
    assert [bench.show("a", name).split()[0] for name in (BRANCH, delivered.branch)] == ["mine", "second"]


@pytest.mark.parametrize(
    "script",
    [
        f"git checkout -q {BRANCH}",
        f"git worktree add -q ../other {BRANCH}",
        f"git worktree add -q ../other {BRANCH}; cd ../other; git rebase -x false main || true",
    ],
)
async def test_a_checked_out_branch_stays_where_it_is(bench, script):
    bench.user(script)
    before = bench.tip()
    await bench.run("echo 2 > second")
    delivered = await bench.run("echo 3 > third")
    assert (bench.tip(), delivered.branch, delivered.changes.files) == (before, f"{BRANCH}.2", 3)


async def test_the_issue_never_goes_back_to_a_lower_number(bench):
    bench.user(f"git checkout -q {BRANCH}")
    await bench.run("echo 2 > second")
    bench.user(f"git checkout -q {BRANCH}.2; git branch -qD {BRANCH}")
    await bench.run("echo 3 > third")
    bench.user("git checkout -q main")
    assert (await bench.run("test -f third")).changes.files == 3


@pytest.mark.parametrize("how", ["", "--detach", "-b trial"])
@pytest.mark.parametrize("draft", ["true", "put b 1 draft"])
async def test_trying_the_work_out_does_not_drop_it_later(bench, how, draft):
    bench.user(f"git checkout -q {how} {BRANCH}; {draft}")
    await bench.run("put b 1 second; save Second")
    bench.user("git checkout -q main")
    delivered = await bench.run("echo 3 > third; save Third")
    assert bench.subjects(delivered.branch)[-3:] == ["First", "Second", "Third"]


async def test_a_pushed_branch_only_grows(bench):
    bench.user(PUSH)
    for number in (5, 10, 15):
        before = bench.tip()
        bench.user(f"put b 1 moved{number}; save Moved")
        delivered = await bench.run(f"put a {number} agent")
        assert bench.has_ancestor(before)
        assert (bench.conflicts, bench.changed(), delivered.changes.files) == ([], ["a"], 1)


async def test_a_pushed_branch_loses_its_flag_too(bench):
    bench.user("put b 1 draft")
    await bench.run("put b 1 agent")
    bench.user(f"{PUSH}; put d/c 1 moved; save Mine")
    before = bench.tip()
    changes = (await bench.run("put a 20 agent")).changes
    assert bench.has_ancestor(before)
    assert (changes.builds_on_uncommitted, changes.files) == ((), 2)


@pytest.mark.parametrize("update", ["git merge -q --no-edit main", "git rebase -q main"])
async def test_a_discarded_draft_leaves_a_branch_that_the_user_updated(bench, update):
    bench.user("put b 1 draft; put b 20 secret")
    await bench.run("put b 1 agent")
    bench.user("git checkout -q b; put b 1 draft; put d/c 1 moved; save Mine")
    bench.on_branch(f"{update} -X {'ours' if 'merge' in update else 'theirs'}")
    delivered = await bench.run("put a 20 agent")
    assert delivered.changes.builds_on_uncommitted == ()
    assert "secret" not in bench.user(f"git log -p {BRANCH}")


@pytest.mark.parametrize(
    "script",
    [f"git merge -q {BRANCH}", f"git merge -q --squash {BRANCH}; save Squash", f"git branch -D {BRANCH}"],
)
async def test_after_a_merge_or_deletion_only_new_work_is_on_the_branch(bench, script):
    bench.user(script)
    delivered = await bench.run("put b 1 second; save Second")
    assert (bench.subjects(), delivered.changes.files) == (["Second"], 1)


@pytest.mark.parametrize(
    ("taken", "name"), [("qd/QD-2", "qd/QD-2.2"), ("qd/QD-2/mine", "qd/QD-2.2"), ("qd", "qd-QD-2")]
)
async def test_a_name_that_the_user_took_is_left_alone(bench, taken, name):
    bench.user(f"git branch -qD {BRANCH}; git branch {taken}")
    await bench.run("echo 1 > one; save One", key="QD-2")
    delivered = await bench.run("echo 2 > two; save Two", key="QD-2")
    assert (delivered.branch, bench.subjects(name)) == (name, ["One", "Two"])
    assert bench.tip(taken) == bench.tip("main")


async def test_a_failed_delivery_is_tried_again_after_a_restart(bench):
    bench.user(f"touch .git/refs/heads/{BRANCH}.lock")
    with pytest.raises(GitError):
        await bench.run("echo 2 > second")
    bench.user(f"rm .git/refs/heads/{BRANCH}.lock")
    bench.use(bench.repo)
    await bench.finish(bench.pool.take_undelivered("id-QD-1"))
    assert bench.changed() == ["a", "second"]


async def test_delivering_twice_adds_nothing(bench):
    bench.user("put b 1 moved; save Moved")
    checkout = await bench.start("put a 9 stashed; git stash -q; echo 2 > second")
    record = (checkout.folder / "open.json").read_bytes()
    first = await checkout.deliver()
    refs = bench.user("git for-each-ref")
    (checkout.folder / "open.json").write_bytes(record)
    assert await checkout.deliver() == first
    assert bench.user("git for-each-ref") == refs


async def test_the_users_other_branches_are_not_the_agents_work(bench):
    bench.user("git checkout -qb side; echo x > x; save Side; git checkout -q main")
    checkout = await bench.start("echo 2 > second")
    bench.user("git branch -qD side")
    await bench.finish(checkout)
    assert bench.branches() == ["main", BRANCH]


@pytest.mark.parametrize("how", ["", "--detach"])
async def test_reviewing_another_issue_does_not_pull_its_work_in(bench, how):
    await bench.run("echo 2 > other", key="QD-2")
    bench.user(f"git checkout -q {how} qd/QD-2; echo note > reviewing")
    await bench.run("test ! -e other; echo 3 > second")
    bench.user("git checkout -q main")
    assert bench.changed() == ["a", "second"]


async def test_the_issue_moves_to_another_branch_only_for_real_work_and_says_so(bench):
    tip = bench.tip()
    bench.user("git checkout -qb feature; echo unfinished > feature; save Feature")
    await bench.run("test -f feature")
    assert (bench.tip(), bench.notices) == (tip, "")

    await bench.run("echo 2 > second")
    assert bench.changed() == ["a", "second"]
    assert "now builds on that instead of `main`" in bench.notices
