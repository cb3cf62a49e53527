import asyncio

import pytest

from quarterdeck.git.lockfiles import propose
from tests.git.bench import BRANCH, files_in, sh

SETUP = """mkdir -p node_modules/x venv; echo x > node_modules/x/index; ln -s "$(which sh)" venv/sh
printf '#!%s\\necho works' "$PWD/venv/sh" > venv/tool; chmod +x venv/tool; put b 1 setup"""


async def test_setup_is_reused_and_its_absolute_paths_hold(bench):
    bench.runner = bench.root / "runner"  # a shebang cannot hold a space
    bench.use(bench.repo)
    for key in ("QD-1", "QD-2"):
        await bench.run("venv/tool > out; save Out", key=key, setup=SETUP)
        assert (bench.changed(f"qd/{key}"), bench.show("out", f"qd/{key}")) == (["out"], "works")
    assert bench.setups == 1


@pytest.mark.parametrize(
    ("agent", "user", "setup"),
    [
        ("", "echo 2 > uv.lock", SETUP),
        ("", "", f"{SETUP}; true"),
        ("echo patched > node_modules/x/index", "", SETUP),
        ("rm -r node_modules/x", "", SETUP),
    ],
)
async def test_setup_runs_again(bench, agent, user, setup):
    await bench.run(agent, setup=SETUP)
    bench.user(user)
    await bench.run("grep x node_modules/x/index", key="QD-2", setup=setup)
    assert bench.setups == 2


async def test_what_setup_made_is_never_delivered(bench):
    await bench.run("put a 1 agent; git add -f .; git commit -qm All", setup=SETUP)
    assert bench.user(f"git log --format= --name-only main..{BRANCH}") == "a"


async def test_nothing_of_one_issue_is_left_for_the_next(bench):
    await bench.run(setup=SETUP)
    clean = bench.saw
    await bench.run(
        """echo planted | tee ignored node_modules/x/planted d/new a; save Planted; git tag planted
        git config planted.key 1; mkdir .git/hooks; touch .git/hooks/planted; echo x > b; git stash -q
        echo dangling | git hash-object -w --stdin > ~/object""",
        setup=SETUP,
    )
    checkout = await bench.start(key="QD-2", setup=SETUP)
    assert (bench.saw, bench.setups) == (clean, 1)
    assert sh(checkout.cwd, "git tag; git stash list; ! git config planted.key; test ! -e .git/hooks") == ""
    sh(checkout.cwd, "! git cat-file -e $(cat ~/object)")


async def test_ignored_files_are_copied_only_while_listed(bench):
    setup = "test -e .env || echo default > .env"
    bench.user("echo one > .env")
    await bench.run("grep default .env", setup=setup)
    await bench.run("grep one .env", setup=setup, copy=[".env"])
    bench.user("echo two > .env")
    await bench.run("grep two .env; rm .gitignore", setup=setup, copy=[".env", "/etc", "../*", "."])
    assert bench.changed() == [".gitignore"]
    await bench.run(key="QD-2")
    assert ".env" not in bench.saw


async def test_a_listed_file_that_the_issue_deleted_stays_deleted(bench):
    await bench.run("rm d/c", copy=["d/*"])
    await bench.run(copy=["d/*"])
    assert "d/c" not in bench.saw


@pytest.mark.parametrize(
    "script", ["rm -r ./*", 'rm -r "$PWD"', "echo x > d/stray", "echo x > a", "rm -r ../git"]
)
async def test_tampering_with_an_idle_checkout_reaches_no_branch(bench, script):
    await bench.run()
    checkout = await bench.pool.take()
    sh(checkout.folder / "tree", script)
    bench.pool.take = lambda: asyncio.sleep(0, checkout)
    await bench.run("echo w > w")
    assert bench.saw == files_in(bench.repo)
    assert bench.changed() == ["w"]


async def test_a_folder_that_is_lost_during_a_run_deletes_nothing(bench):
    assert await bench.run('rm -rf "$PWD"') is None


async def test_undelivered_work_survives_a_move_of_the_project(bench):
    await bench.start("echo work > w")
    bench.repo = bench.repo.rename(bench.root / "moved")
    bench.use(bench.repo)
    await bench.run()
    assert bench.user("cat ../the*/kept/*/*/w") == "work"


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({}, (None, None)),
        (
            {"package-lock.json": "", "package.json": '\ufeff{"scripts": {"test": "x"}}'},
            ("npm ci", "npm test"),
        ),
        ({"package-lock.json": "", "package.json": "["}, ("npm ci", None)),
        ({"yarn.lock": "# yarn lockfile v1"}, ("yarn install --frozen-lockfile", None)),
        ({"yarn.lock": "__metadata:\n  version: 8"}, ("yarn install --immutable", None)),
        (
            {"uv.lock": "", "go.sum": ""},
            ("uv sync --frozen && go mod download", "uv run pytest && go test ./..."),
        ),
    ],
)
def test_proposed_commands(tmp_path, files, commands):
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert propose(tmp_path) == commands


async def test_a_lock_file_from_setup_is_delivered_only_when_the_agent_adds_it(bench):
    setup = "echo lock > package-lock.json; echo key > ignored"
    assert await bench.run("git add -A", setup=setup) is None
    await bench.run("git add -f package-lock.json ignored; git commit -qm Lock", setup=setup)
    assert bench.changed() == ["package-lock.json"]
    assert "added `ignored`" in bench.notices


async def test_setup_runs_again_when_its_script_changes(bench):
    for number, word in enumerate(("one", "one", "two")):
        bench.user(f"echo 'echo {word} > ignored' > d/install.sh")
        await bench.run(f"grep {word} ignored", key=f"QD-{number}", setup="sh d/install.sh")
    assert bench.setups == 2
