"""What agents do to their `.git` folder."""

import pytest

from tests.git.bench import BRANCH

WORK = "echo work > w"
DIVERGE = "git checkout -qb x; put b 1 one; save One; git checkout -q -; put b 1 two; save Two"


@pytest.mark.parametrize(
    "script",
    [
        f"{WORK}; git add w; git commit -q --amend --no-edit",
        f"{WORK}; git add w; git commit -q --amend -m Mine",
        f"git reset -q --hard main; {WORK}",
        f"git reset -q main; {WORK}; save Work",
        f"git checkout -qb other; {WORK}; save Work",
        f"git checkout -q main; {WORK}; save Work",
        f"git checkout -q --detach; {WORK}; save Work",
        f"{WORK}; save Work; git checkout -q main",
        f"{WORK}; save Work; git checkout -q side",
        f"{WORK}; save Work; git checkout -q HEAD~",
        f"{WORK}; git stash -qu; git stash apply -q",
        f"git checkout -qb x; {WORK}; save Work; git checkout -q -; git merge -q --no-ff --no-edit x",
        f"{WORK}; rm -rf .git",
        f"{WORK}; echo broken > .git/HEAD",
        f"{WORK}; echo broken > .git/index",
        f"{WORK}; save Work; git gc -q --prune=now",
        f"{WORK}; touch .git/index.lock",
        f"{WORK}; git add -f .env; save Work",
        f"{WORK}; git add -f .env",
    ],
)
async def test_the_work_and_nothing_else_is_delivered(bench, script):
    bench.user("git checkout -qb side; echo s > s; save Side; git checkout -q main")
    bench.user("put a 1 secret; echo secret > u; echo secret > .env")
    await bench.run(script, copy=[".env"])
    assert (bench.changed(), bench.branches()) == (["w"], ["main", BRANCH, "side"])
    assert "secret" not in bench.user("git cat-file --batch-all-objects --batch")


async def test_a_deletion_survives_a_new_git_folder(bench):
    await bench.run("rm -rf .git b; git init -q; save Everything")
    assert bench.changed() == ["b"]


@pytest.mark.parametrize("ending", ["", "git commit -qm Add"])
async def test_an_ignored_file_that_was_added_on_purpose_is_delivered(bench, ending):
    await bench.run(f"echo x > ignored; git add -f ignored; {ending}")
    assert bench.changed() == ["ignored"]


@pytest.mark.parametrize(
    "script", [f"{WORK}; git stash -qu", f"git checkout -qb x; {WORK}; save X; git checkout -q -"]
)
async def test_work_left_elsewhere_gets_a_branch_of_its_own(bench, script):
    bench.user("put a 1 secret")
    await bench.run(f"{script}; put b 1 agent")
    assert (bench.changed(), bench.changed(f"{BRANCH}.2")) == (["b"], ["w"])
    assert f"{BRANCH}.2" in bench.notices


async def test_an_unfinished_rebase_does_not_replace_the_commits(bench):
    await bench.run(f"{DIVERGE}; {WORK}; save Work; git rebase x || true")
    assert bench.subjects() == ["Two", "Work"]
    assert "An unfinished rebase" in bench.notices


async def test_an_unfinished_merge_is_reported(bench):
    await bench.run(f"{DIVERGE}; git merge x || true")
    assert {"one", "two"} <= set(bench.show("b").split())
    assert "markers are left in `b`" in bench.notices


@pytest.mark.parametrize("folder", ["new", "d"])
@pytest.mark.parametrize("ending", ["", "save Inner", "save Inner; cd ..; save Outer"])
async def test_a_nested_repository_is_delivered_as_files(bench, folder, ending):
    await bench.run(f"git init -q {folder}; cd {folder}; {WORK}; {ending}")
    assert bench.show(f"{folder}/w") == "work"
    assert await bench.run(f"test ! -e {folder}/.git", key="QD-2") is None


async def test_a_clone_is_delivered_as_files(bench):
    await bench.run(f"git clone -q '{bench.repo}' vendor")
    assert bench.show("vendor/d/c") == "c"


@pytest.mark.parametrize("ending", ["", "save All"])
async def test_a_second_worktree_is_kept_aside(bench, ending):
    bench.user("echo secret > u")
    await bench.run(f"git worktree add -q second; echo work > second/w; put a 1 agent; {ending}")
    assert bench.changed() == ["a"]
    assert bench.user("cat ../the*/kept/*/second/w") == "work"
