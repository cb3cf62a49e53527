import pytest

from tests.git.bench import BRANCH


@pytest.fixture
def bench(bench):
    bench.user("""
        git config --global protocol.file.allow always
        (git init -q ../inner; cd ../inner; echo i > i; save Inner)
        (git init -q ../lib; cd ../lib; seq 20 > s; git submodule -q add ../inner inner; save Lib)
        git submodule -q add ../lib lib; git submodule -q update --init --recursive; save Submodule
    """)
    return bench


async def test_uncommitted_work_in_a_submodule_is_seen_and_stays(bench):
    bench.user("put lib/s 1 draft")
    await bench.run("grep draft lib/s; test -f lib/inner/i; put a 1 agent; save Edit")
    assert bench.changed() == ["a"]
    assert bench.user("git -C lib branch --list 'qd/*'") == ""


@pytest.mark.parametrize("ending", ["", "cd lib; save Inner; cd ..; save Outer"])
async def test_changes_go_onto_the_submodules_own_branch(bench, ending):
    bench.user("put lib/s 1 draft")
    delivered = await bench.run(f"put lib/s 20 agent; {ending}")
    assert b"+++ b/lib/s" in delivered.patch
    bench.user("cd lib; save Mine; cd ..; save Bump")
    await bench.run("grep agent lib/s; echo deep > lib/inner/i")
    assert bench.conflicts == []
    assert "conflict" not in bench.notices
    bench.user(f"git merge -q {BRANCH}; git submodule -q update --recursive --no-fetch")
    assert bench.user("head -1 lib/s; tail -1 lib/s; cat lib/inner/i").split() == ["draft", "agent", "deep"]


async def test_a_merged_submodule_branch_does_not_take_the_parent_back(bench):
    await bench.run("put lib/s 20 agent")
    bench.user(
        f"git merge -q {BRANCH}; cd lib; git merge -q {BRANCH}; put s 1 later; save Later; cd ..; save Bump"
    )
    await bench.run("put a 1 agent")
    assert bench.changed() == ["a"]


@pytest.mark.parametrize("command", ["checkout", "merge"])
async def test_the_agent_bumps_a_submodule(bench, command):
    bench.user("cd lib; git checkout -qb next; put s 1 next; save Next; git checkout -q -")
    await bench.run(f"git -C lib {command} -q next")
    await bench.run("grep next lib/s; put a 1 agent")
    assert bench.tip(f"{BRANCH}:lib") == bench.user("git -C lib rev-parse next")


async def test_the_users_uncommitted_bump_stays_off_the_branch(bench):
    bench.user("cd lib; put s 1 next; save Next")
    await bench.run("grep next lib/s; put a 1 agent; save Edit")
    assert bench.changed() == ["a"]


@pytest.mark.parametrize("script", ["git submodule -q deinit -f lib", "git rm -qf lib; save Remove"])
async def test_a_submodule_that_the_user_drops_leaves_the_checkout(bench, script):
    await bench.run()
    bench.user(script)
    await bench.run("test ! -e lib/s; test ! -e lib/a; put a 1 agent")
    assert bench.changed() == ["a"]


async def test_the_agent_removes_a_submodule(bench):
    await bench.run("rm -rf lib; git rm -q lib")
    assert bench.changed() == [".gitmodules", "lib"]


async def test_work_in_an_uninitialised_submodule_is_kept_aside(bench):
    bench.user("git submodule -q deinit -f lib")
    assert await bench.run("echo work > lib/w") is None
    assert "is kept in" in bench.notices
    assert bench.user("cat ../the*/kept/*/lib/w") == "work"
