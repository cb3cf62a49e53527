"""The runner's git is not confined, so nothing that an agent leaves may steer it."""

import hashlib
import os

import pytest

from tests.git.bench import BRANCH, files_in, sh

WORK = "echo work > w"
TRAP = "touch $HOME/sprung; cat"
ARM = f"""git config core.fsmonitor '{TRAP}'; git config filter.trap.clean '{TRAP}'
    echo '* filter=trap' > .git/info/attributes"""


@pytest.fixture(autouse=True)
def nothing_is_sprung(machine):
    yield
    assert not (machine.home / "sprung").exists()


@pytest.fixture
def outside(machine):
    """A repository that no run may read or change."""
    folder = machine.repository("outside")
    sh(folder, "mkdir -p in/node_modules; echo private > in/node_modules/file; echo private > key; save Key")
    before = files_in(folder, skip=None)
    yield folder
    assert files_in(folder, skip=None) == before


@pytest.fixture
def with_submodule(bench, machine):
    library = machine.repository("library")
    bench.user(f"git -c protocol.file.allow=always submodule add -q {library} vendor/lib; save Submodule")


async def run_and_reuse(bench, script, **options):
    await bench.run(script, **options)
    await bench.run(key="QD-2", **options)
    assert "private" not in bench.user("git cat-file --batch-all-objects --batch")


@pytest.mark.parametrize(
    "script",
    [
        ARM,
        # A missing object makes git fetch from a promisor remote.
        f"""git config remote.x.url .; git config remote.x.promisor true; git config extensions.partialClone x
            git config remote.x.uploadpack 'touch $HOME/sprung; false'
            echo {"1" * 40} > .git/refs/heads/gone""",
        "mkfifo pipe; git config include.path ../pipe",
        "rm .git/packed-refs; mkfifo .git/packed-refs",
        "mkdir -p .git/logs/refs; mkfifo .git/logs/refs/stash",
        f"mkdir -p .git/logs/refs; printf 'x\\nx HEAD:a x\\nx {'1' * 40} x\\n' > .git/logs/refs/stash",
        "mkfifo .gitattributes d/.gitignore",
        "mkdir -p e/.git; mkfifo e/.git/HEAD",
    ],
)
async def test_settings_and_pipes_in_the_checkout_do_nothing(bench, script):
    await run_and_reuse(bench, f"{WORK}; save Work; {script}")
    assert bench.changed() == ["w"]


@pytest.mark.parametrize(
    "script",
    [
        "echo $out/.git/objects >> .git/objects/info/alternates; echo $tip > .git/refs/heads/loot",
        "rm -r .git/objects; ln -s $out/.git/objects .git; echo $tip > .git/HEAD",
        "for at in $out/.git/objects/??; do ln -s $at .git/objects || true; done; echo $tip > .git/HEAD",
        "echo $out/.git > .git/commondir; echo 'ref: refs/heads/main' > .git/HEAD",
        "rm -rf .git; ln -s $out/.git .git",
        "rm -rf .git; echo gitdir: $out/.git > .git",
    ],
)
async def test_another_repository_is_not_pulled_in(bench, outside, script):
    (outside / ".git/objects/info/alternates").touch()  # as in another run's clone
    await run_and_reuse(bench, f"out={outside}; tip=$(git -C $out rev-parse HEAD); {WORK}; {script}")
    (outside / ".git/objects/info/alternates").unlink()
    assert (bench.changed(), bench.branches()) == (["w"], ["main", BRANCH])


@pytest.mark.parametrize("by", ["agent", "setup"])
@pytest.mark.parametrize(
    "script", ["rm -rf vendor/lib; ln -s $out vendor/lib", "rm -rf vendor; ln -s $up vendor"]
)
async def test_a_link_in_place_of_a_submodule_is_not_followed(bench, with_submodule, outside, script, by):
    (outside.parent / "lib").symlink_to(outside)
    script = f"out={outside}; up={outside.parent}; {script}"
    await run_and_reuse(bench, f"{WORK}; {script * (by == 'agent')}", setup=script * (by == "setup"))
    assert bench.changed() == ["w"]


@pytest.mark.parametrize(
    "before",
    ["true", "rm .git/objects/info/alternates", "mv .git ../../ignored; echo gitdir: ../../ignored > .git"],
)
async def test_a_submodules_settings_are_not_obeyed(bench, with_submodule, before):
    await run_and_reuse(bench, f"{WORK}; cd vendor/lib; touch -t 200001010000 README.md; {ARM}; {before}")
    assert bench.changed() == ["w"]


async def test_a_repository_in_a_submodules_index_is_not_entered(bench, with_submodule):
    script = f"""{WORK}; cd vendor/lib; echo inner > .gitignore; git init -q inner
        (cd inner; echo x > file; save File; touch -t 200001010000 file; {ARM})
        git update-index --add --cacheinfo 160000,$(git -C inner rev-parse HEAD),inner"""
    await run_and_reuse(bench, script)
    assert "w" in bench.changed()


async def test_a_folder_behind_a_link_is_not_set_aside(bench, outside):
    script = f"""git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),link/in
        git config -f .gitmodules submodule.x.path link/in; git commit -qm Link; ln -s {outside} link"""
    await run_and_reuse(bench, script)
    assert not (bench.runner / "kept").exists()


async def test_what_setup_installed_is_not_looked_for_behind_a_link(bench, outside):
    bench.user("mkdir new; echo uncommitted > new/file")
    await run_and_reuse(bench, f"rm -r new; ln -s {outside}/in new", setup="mkdir -p new/node_modules")
    assert bench.setups == 2


async def test_a_copied_file_is_not_put_behind_a_link(bench):
    bench.user("echo /local/ >> .gitignore; save Ignore; mkdir local; echo private > local/settings")
    await bench.run("ln -s d local")
    await run_and_reuse(bench, WORK, copy=["local/settings"])
    assert bench.changed() == ["local", "w"]


@pytest.mark.parametrize("command", ["./tool", "$(git rev-parse --show-toplevel | sed 's/ /?/g')/tool"])
async def test_a_filter_runs_the_users_script_and_not_the_agents(bench, command):
    bench.user("echo 'tr a-z A-Z' > tool; chmod +x tool; echo '*.up filter=up' > .gitattributes; save Tool")
    bench.user(f"git config filter.up.clean \"$(cat <<'END'\n{command}\nEND\n)\"")
    await run_and_reuse(bench, f"echo '{TRAP}' > tool; echo text > new.up")
    assert bench.show("new.up") == "TEXT"


async def test_a_merge_driver_runs_the_users_script_and_not_the_agents(bench):
    bench.user("""echo 'echo merged > "$1"' > tool; chmod +x tool; echo 'b merge=own' > .gitattributes
        save Tool; git config merge.own.driver './tool %A'""")
    await bench.run("echo 'touch $HOME/sprung' > tool; put b 1 agent")
    checkout = await bench.start("put b 2 again")
    bench.on_branch("put b 20 user; save User")
    await bench.finish(checkout)
    assert bench.show("b") == "merged"


async def test_git_is_not_looked_for_in_the_checkout(bench):
    os.environ["PATH"] = f".:{os.environ['PATH']}"
    await run_and_reuse(bench, "printf '#!/bin/sh\\ntouch $HOME/sprung' > git; chmod +x git")
    assert bench.changed() == ["git"]


async def test_lfs_takes_neither_forged_files_nor_the_agents_settings(bench, machine, outside):
    bench.user("git lfs install; git lfs track '*.bin'; echo old > old.bin; save Lfs")
    wanted, private = (hashlib.sha256(text).hexdigest() for text in (b"wanted\n", b"private\n"))
    script = f"""seq 9000 > old.bin; cd .git; mkdir -p lfs/objects/{wanted[:2]}/{wanted[2:4]} lfs/objects/a/b
        echo forged > lfs/objects/{wanted[:2]}/{wanted[2:4]}/{wanted}
        ln -s {outside}/key lfs/objects/a/b/{private}
        cd ..; git config -f .lfsconfig lfs.fetchexclude '*'"""
    await bench.run(script)
    stored = {file.name for file in (bench.repo / ".git/lfs/objects").rglob("*")}
    assert not stored & {wanted, private}
    await bench.run()
    assert bench.saw["old.bin"][0].split() == [b"%d" % number for number in range(1, 9001)]
