"""Unusual files and repositories."""

import asyncio
import os
import shutil

import pytest

from quarterdeck.git.command import GitError
from tests.git.bench import BRANCH, files_in, sh

NAMES = [b"caf\xe9", b"new\nline", b"-dash", b"*[a]?", "메모 1.md".encode(), b":(top)x", b'q"\\ ']


async def test_every_kind_of_file_arrives(bench):
    checkout = await bench.start(
        r"printf '\0\1' > bin; ln -s a link; chmod +x a; git mv b z; printf 'x\r\n' > crlf"
    )
    for name in NAMES:
        (checkout.cwd / os.fsdecode(name)).write_bytes(name)
    left = files_in(checkout.cwd)
    await bench.finish(checkout)
    bench.user(f"git merge -q {BRANCH}")
    assert files_in(bench.repo) == left


async def test_any_name_can_be_uncommitted_or_in_conflict(bench):
    def write(folder, text):
        for name in NAMES:
            (folder / os.fsdecode(name)).write_text(text)

    write(bench.repo, "user\n")
    checkout = await bench.start()
    write(checkout.cwd, "agent\n")
    assert len((await bench.finish(checkout)).changes.builds_on_uncommitted) == len(NAMES)
    write(bench.repo, "changed\n")
    await bench.run("echo x > x")
    assert bench.conflicts == sorted(map(os.fsdecode, NAMES))
    assert "메모 1.md" in bench.notices


@pytest.mark.parametrize(
    "how", ["git config core.autocrlf true", "echo 'a text eol=crlf' > .gitattributes; save A"]
)
async def test_line_endings_are_converted_as_for_the_user(bench, how):
    bench.user(f"{how}; rm a; git checkout -q a")
    delivered = await bench.run(r"printf 'agent\r\n' >> a; git commit -qam Edit")
    assert bench.saw["a"] == files_in(bench.repo)["a"]
    assert (delivered.changes.additions, delivered.changes.deletions) == (1, 0)
    assert "\r" not in bench.show("a")


async def test_a_file_committed_against_its_attributes_is_no_change(bench):
    bench.user(r"printf 'x\r\n' > old; touch -t 202001010000 old; save Old")
    bench.user("echo 'old text' > .gitattributes; save Attributes")
    assert await bench.run("touch old") is None


@pytest.mark.parametrize("scope", ["", "--local"])
async def test_lfs(bench, scope):
    bench.user(
        f"git lfs install {scope}; git lfs track '*.bin'; echo old > old.bin; save Lfs; echo u > u.bin"
    )
    config = bench.user("cat .git/config")
    await bench.run("grep old old.bin; grep u u.bin; echo one > one.bin; save One; echo two > two.bin")
    await bench.run("grep one one.bin; rm old.bin; git checkout old.bin; grep old old.bin")
    assert bench.user("cat .git/config") == config
    assert bench.show("one.bin").startswith("version ")
    assert bench.user(f"git merge -q {BRANCH}; cat one.bin two.bin").split() == ["one", "two"]


CLONE = 'git config uploadpack.allowFilter true; url="file://$PWD"; cd ..; git clone -q'


@pytest.mark.parametrize(
    ("script", "folder"),
    [
        ("git worktree add -q ../linked", "linked"),
        ("git checkout -q --detach", ""),
        ("rm ~/.gitconfig; git config user.useConfigOnly true", ""),
        ("git config --global commit.gpgsign true; git config --global gpg.program false", ""),
        ("git sparse-checkout set --sparse-index none", ""),
        ("git config --global core.splitIndex true; git update-index --split-index", ""),
        ("rm -rf .git; git init -q --object-format=sha256; save Start", ""),
        (f'put b 1 x; save Two; {CLONE} --depth 1 "$url" copy', "copy"),
        (f'put b 1 x; save Two; {CLONE} --filter=blob:none "$url" copy', "copy"),
        (f'{CLONE} --filter=blob:none --sparse "$url" copy', "copy"),
        ("git checkout -qb x; put b 1 x; save X; git checkout -q -; put b 1 y; save Y; ! git merge x", ""),
    ],
)
async def test_kinds_of_repository(bench, script, folder):
    bench.user(script)
    if folder:
        bench.repo = bench.root / folder
        bench.use(bench.repo)
    bench.user("put a 1 draft")
    before = files_in(bench.repo, skip="objects")
    await bench.run("grep draft a; test -f d/c; put a 20 first; save First")
    await bench.run("echo x > d/new; save Second")
    assert (bench.changed(), bench.subjects()) == (["a", "d/new"], ["First", "Second"])
    assert "draft" not in bench.show("a")
    assert before.items() <= files_in(bench.repo, skip="objects").items()
    bench.user("git fsck")


async def test_a_reused_checkout_of_a_partial_clone_has_the_blobs_of_its_files(bench):
    bench.user(f'{CLONE} --filter=blob:none --sparse "$url" copy')
    bench.repo = bench.root / "copy"
    bench.use(bench.repo)
    await bench.run("sleep 1.1")  # from then on git trusts the files' times, and does not write them again
    await bench.run("git cat-file blob HEAD:d/c > seen")
    assert bench.show("seen") == "c"


async def test_a_project_in_a_subfolder(bench):
    bench.user("echo key > d/.env")
    bench.use(bench.repo / "d")
    await bench.run("grep key .env; put c 1 agent; put ../a 1 agent", copy=[".env"])
    assert bench.changed() == ["a", "d/c"]


@pytest.mark.parametrize("first", ["echo w > w", "echo w > w; put a 1 agent; save Work"])
async def test_the_first_commit_arrives_between_runs(bench, first):
    bench.user("rm -rf .git; git init -q")
    await bench.run(first)
    await bench.run("echo v > v")
    assert "b" not in bench.user(f"git ls-tree --name-only {BRANCH}").split()
    bench.user("save Start")
    changes = (await bench.run("test -f w; echo x > x")).changes
    assert (changes.base, changes.builds_on_uncommitted) == (bench.tip("main"), ())
    assert bench.changed()[-3:] == ["v", "w", "x"]


async def test_parallel_runs(bench):
    bench.user("put a 1 draft")
    await asyncio.gather(*(bench.run(f"echo x > f{n}", key=f"QD-{n}") for n in range(6)))
    assert [bench.changed(f"qd/QD-{n}") for n in range(6)] == [[f"f{n}"] for n in range(6)]


@pytest.fixture
def remote(bench):
    bench.user("git init -q --bare ../remote; git remote add origin ../remote")
    bench.use((bench.root / "remote").as_uri())
    return bench.root / "remote"


async def test_a_url_gets_the_branch_and_keeps_the_users_pushes(bench, remote):
    bench.user("git push -q origin main")
    await bench.run("put a 1 first")
    bench.user("git fetch -q; put d/c 1 moved; save Moved")
    bench.on_branch("put b 1 mine; save Mine")
    bench.user(f"git push -q origin main {BRANCH}")
    await bench.run("grep mine b; grep moved d/c; echo x > x")
    bench.user("git fetch -q")
    assert bench.has_ancestor(bench.tip(), f"origin/{BRANCH}")
    assert bench.changed(f"origin/{BRANCH}") == ["a", "b", "x"]


async def test_an_empty_url(bench, remote):
    await bench.run("echo 1 > one")
    await bench.run("echo 2 > two")
    await bench.run("test ! -e one; echo 3 > three", key="QD-2")
    assert sh(remote, f"git ls-tree --name-only {BRANCH}").split() == ["one", "two"]


async def test_a_refused_push_loses_nothing(bench, remote):
    bench.user("git push -q origin main")
    sh(remote, "printf '#!/bin/sh\\nexit 1' > hooks/pre-receive; chmod +x hooks/pre-receive")
    with pytest.raises(GitError):
        await bench.run("echo work > w")
    sh(remote, "rm hooks/pre-receive")
    await bench.finish(bench.pool.take_undelivered("id-QD-1"))
    assert sh(remote, f"git show {BRANCH}:w") == "work"


async def test_a_lock_left_in_the_clone_of_a_url_is_cleared(bench, remote):
    bench.user("git push -q origin main")
    await bench.finish(await bench.start())
    await bench.close()
    sh(bench.root, "cd the*/pools/*/clone-*; touch .git/index.lock")
    bench.use(remote.as_uri())
    assert (await bench.run("echo work > w")).changes.files == 1


@pytest.mark.parametrize("step", range(1, 44, 3))
async def test_a_git_that_hangs_can_be_cancelled_at_any_step(bench, machine, step):
    bench.user("put a 1 draft")
    git, calls, slow = shutil.which("git"), machine.tmp / "calls", machine.tmp / "slow"
    real = os.path.realpath(git)
    slow.write_text(
        f"#!/bin/sh\necho >> {calls}\n"
        f'[ $(wc -l < {calls}) -lt {step} ] && exec {real} "$@"\n'
        f'[ -z "$GIT_INDEX_FILE" ] || touch "$GIT_INDEX_FILE.lock"\ntouch {machine.tmp}/hung\nexec sleep 60\n'
    )
    slow.chmod(0o755)
    machine.link("git", slow)
    run = asyncio.create_task(bench.run("put a 20 agent"))
    while not (machine.tmp / "hung").exists():
        await asyncio.sleep(0.01)
    machine.link("git", real)
    run.cancel()
    await asyncio.wait([run])
    await bench.close()
    bench.use(bench.repo)
    interrupted = bench.pool.take_undelivered("id-QD-1")
    await bench.finish(interrupted or await bench.start("put a 20 agent"))
    assert bench.show("a").split() == [*map(str, range(1, 20)), "agent"]


@pytest.mark.parametrize("commit", ["", "save Inner"])
async def test_a_repository_inside_the_users_is_left_out(bench, commit):
    bench.user(f"git init -q inner; cd inner; echo secret > i; {commit}")
    checkout = await bench.start("test ! -e inner/i; put a 1 agent; save Edit")
    assert checkout.left_out == ["inner"]
    await bench.finish(checkout)
    assert bench.changed() == ["a"]
