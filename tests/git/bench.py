"""A user's repository, a pool for it, and runs whose agent is a shell command."""

import hashlib
import os
import subprocess

from quarterdeck.git.branch import Task
from quarterdeck.git.pool import Pool

BRANCH = "qd/QD-1"
# `put FILE N TEXT` replaces a line, and `save MESSAGE` commits everything.
HELPERS = """
put() { sed "$2s/.*/$3/" "$1" > "$TMPDIR/put.$$"; cat "$TMPDIR/put.$$" > "$1"; }
save() { git add -A; git commit -qm "$1"; }
"""


def sh(cwd, script):
    done = subprocess.run(["sh", "-ec", HELPERS + script], cwd=cwd, capture_output=True)
    assert done.returncode == 0, f"{script}\n{done.stdout}\n{done.stderr}"
    return os.fsdecode(done.stdout).strip()


def files_in(folder, skip=".git"):
    """Content and kind by path."""
    found = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if skip not in name.parts and (path.is_symlink() or path.is_file()):
            is_link = path.is_symlink()
            found[str(name)] = (
                path.readlink() if is_link else (path.read_bytes(), path.stat().st_mode & 0o100)
            )
    return found


class Bench:
    def __init__(self, root):
        self.root = root
        self.repo = root / "my project"
        self.repo.mkdir()
        self.user("git init -q; seq 20 > a; seq 101 120 > b; mkdir d; echo c > d/c")
        self.user("printf '.env\\nignored\\nnode_modules\\n' > .gitignore; save Start")
        self.runner = root / "the runner"
        self.pools = []
        self.setups = 0
        self.use(self.repo)

    def use(self, location):
        """A new pool, as after a restart of the runner."""
        self.pool = Pool(self.runner, str(location), hashlib.sha256(os.fsencode(location)).hexdigest()[:10])
        self.pools.append(self.pool)

    async def close(self):
        for pool in self.pools:
            await pool.close()

    def user(self, script):
        return sh(self.repo, script)

    def on_branch(self, script):
        self.user(f"git checkout -q {BRANCH}; {script}; git checkout -q main")

    def show(self, path, branch=BRANCH):
        return self.user(f"git show '{branch}:{path}'")

    def tip(self, revision=BRANCH):
        return self.user(f"git rev-parse {revision}")

    def changed(self, branch=BRANCH):
        return self.user(f"git diff --name-only --no-renames HEAD...{branch}").split()

    def subjects(self, branch=BRANCH):
        return self.user(f"git log --reverse --format=%s HEAD..{branch}").splitlines()

    def branches(self):
        return self.user("git for-each-ref --format='%(refname:short)' refs/heads").split()

    def has_ancestor(self, commit, branch=BRANCH):
        return commit in self.user(f"git rev-list {branch}")

    async def start(self, script="", key="QD-1", setup=None, copy=()):
        async def run_setup(command, cwd):
            self.setups += 1
            sh(cwd, command)
            return True

        checkout = await self.pool.take()
        try:
            await checkout.open(Task(f"id-{key}", key, "The title", "ada"), copy)
            await checkout.set_up(setup, run_setup)
        except BaseException:
            self.pool.give_back(checkout)
            raise
        checkout.hand_over(self.runner / "issues" / key)
        self.conflicts, self.saw = checkout.conflicts, files_in(checkout.cwd)
        sh(checkout.cwd, script)
        return checkout

    async def finish(self, checkout):
        try:
            delivered, notices = await checkout.deliver()
        finally:
            self.pool.give_back(checkout)
        self.notices = " ".join(notices)
        return delivered

    async def run(self, script="", **options):
        return await self.finish(await self.start(script, **options))
