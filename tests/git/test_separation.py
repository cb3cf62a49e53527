"""The agent sees the user's uncommitted work, and the branch holds as little of it as can be."""

import shutil

import pytest

from tests.git.bench import BRANCH, files_in


async def test_the_users_repository_gains_only_the_branch(bench):
    bench.user("put a 1 old; git stash -q; put a 2 staged; git add a; put a 3 unstaged; echo secret > new")
    for hook in ("reference-transaction", "post-index-change", "post-checkout", "pre-commit", "post-commit"):
        bench.user(f"echo 'touch \"$HOME/ran\"' > .git/hooks/{hook}; chmod +x .git/hooks/{hook}")
    before = files_in(bench.repo, skip="objects")
    await bench.run("put a 20 agent; save Edit; echo more > left")
    after = files_in(bench.repo, skip="objects")

    assert bench.saw == files_in(bench.repo)
    assert before.items() <= after.items()
    ours = {f".git/refs/heads/{BRANCH}", f".git/logs/refs/heads/{BRANCH}", ".git/refs/quarterdeck/QD-1"}
    assert after.keys() - before.keys() == ours
    assert bench.user("ls ~") == ""
    stored = bench.user("git cat-file --batch-all-objects --batch")
    assert "secret" not in stored
    assert "unstaged" not in stored
    await bench.close()
    shutil.rmtree(bench.runner)
    bench.user("git fsck --strict; git gc -q --prune=now; git fsck --strict")
    assert bench.subjects() == ["Edit", "QD-1: Commit the remaining changes"]


@pytest.mark.parametrize(
    ("user", "agent", "needed", "files"),
    [
        ("put a 1 user", "put d/c 1 agent", "", 1),
        ("put a 1 user", "put a 20 agent", "", 1),
        ("put a 1 user", "put a 1 agent", "a", 1),
        ("put a 1 user", "put a 1 1", "a", 1),
        ("put a 1 user", "git mv a z", "", 1),
        ("put a 1 user", "rm a", "a", 1),
        ("seq 50 70 > u", "put u 1 agent", "u", 1),
        ("seq 50 70 > u", "rm u", "u", 1),
        ("seq 50 70 > u", "mv u v; put b 20 agent", "u", 2),
        ("git mv a z", "put z 1 agent", "", 1),
        ("git mv a z; put z 1 user", "put z 1 agent", "a z", 1),
        ("rm a", "echo agent > a", "a", 1),
        ("rm a; mkdir a; echo user > a/x", "echo agent > a/y", "a", 1),
        ("rm -r d; echo user > d", "echo agent > d", "d d/c", 1),
        ("echo user > d/u", "rm -r d; echo agent > d", "d/u", 3),
    ],
)
async def test_only_needed_files_go_below_the_agents_work(bench, user, agent, needed, files):
    bench.user(f"{user}; put b 1 secret; echo secret > notes")
    delivered = await bench.run(agent)
    assert delivered.changes.builds_on_uncommitted == tuple(needed.split())
    assert delivered.changes.files == files
    assert len(bench.subjects()) == 1 + bool(needed)
    assert "secret" not in bench.user(f"git log -p {BRANCH}")
    assert b"+user" not in delivered.patch


@pytest.mark.parametrize("script", ["", "put a 20 later; save Later"])
async def test_the_flag_clears_once_the_user_commits(bench, script):
    bench.user("put a 1 user")
    await bench.run("put a 1 agent; save Edit")
    bench.user("save Mine")
    delivered = await bench.run(script)
    assert delivered.changes.builds_on_uncommitted == ()
    assert bench.subjects() == ["Edit", "Later"][: 1 + bool(script)]


@pytest.mark.parametrize("script", ["", "git commit -q --allow-empty -m Nothing", "echo x > ignored"])
async def test_no_change_leaves_no_branch(bench, script):
    bench.user("put a 1 user")
    assert await bench.run(script) is None
    assert bench.user("git for-each-ref --format='%(refname)'") == "refs/heads/main"


async def test_commits_name_the_agent_and_the_issue(bench):
    await bench.run("put a 1 x; git -c user.name=Other commit -qam Edit")
    assert bench.user(f"git log -1 --format='%an %cn%n%(trailers)' {BRANCH}").splitlines() == [
        "ada ada",
        "Quarterdeck-Issue: QD-1",
        "Quarterdeck-Agent: ada",
    ]
