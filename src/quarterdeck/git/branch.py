"""An issue's branch in the user's repository: all that Quarterdeck ever writes there.

Beside `refs/heads/qd/KEY`, the hidden `refs/quarterdeck/KEY` names a blob that says which issue the branch
belongs to and where the agent's work starts.
"""

import re
import tempfile
from itertools import count
from pathlib import Path

import msgspec
from msgspec import Struct

from quarterdeck.git.command import Git
from quarterdeck.git.objects import address, excluding
from quarterdeck.git.repository import Repository

Refs = dict[str, str]


class Task(Struct, frozen=True):
    """Whose work a checkout holds."""

    issue_id: str
    key: str
    title: str
    agent: str


class Branch(Struct, frozen=True):
    name: str
    tip: str
    base: str | None
    grew_from: str | None = None
    """The user's branch that `base` was on."""


class _Marker(Struct):
    issue: str
    base: str | None
    grew_from: str | None


async def read_refs(git: Git) -> Refs:
    """With `HEAD`, once there is a commit."""
    lines = (await git.text("show-ref", "--head", ok=(0, 1))).split("\n")
    return {line.partition(" ")[2]: line.partition(" ")[0] for line in lines if line}


def number_of(task: Task, name: str) -> int:
    """1 for `qd/KEY`, 2 for `qd/KEY.2`, and 0 for a name that is not one of this issue's."""
    match = re.fullmatch(rf"qd[/-]{re.escape(task.key)}(?:\.(\d+))?", name)
    return int(match[1] or 1) if match else 0


def branches_for(refs: Refs, task: Task) -> list[str]:
    """Newest first."""
    names = [name for ref in refs if number_of(task, name := ref.removeprefix("refs/heads/"))]
    return sorted(names, key=lambda name: number_of(task, name), reverse=True)


async def find_branch(git: Git, refs: Refs, task: Task) -> Branch | None:
    """The issue's newest branch. One of the same name that someone else made does not count."""
    for name in branches_for(refs, task):
        if blob := refs.get(_marker_ref(name)):
            marker = msgspec.json.decode((await git.run("cat-file", "blob", blob)).stdout, type=_Marker)
            if marker.issue == task.issue_id:
                exists = (
                    marker.base and not (await git.run("cat-file", "-e", marker.base, ok=(0, 1, 128))).code
                )
                return Branch(
                    name, refs[f"refs/heads/{name}"], marker.base if exists else None, marker.grew_from
                )
    return None


def free_name(refs: Refs, task: Task, after: int = 0) -> str:
    """git cannot have both a branch `a` and a branch `a/b`."""
    stem = "qd-" if {"refs/heads/qd", "refs/remotes/origin/qd"} & refs.keys() else "qd/"
    names = (stem + task.key + (f".{number}" if number > 1 else "") for number in count(after + 1))
    return next(
        name for name in names if not any(f"{ref}/".startswith(f"refs/heads/{name}/") for ref in refs)
    )


def is_on_another_issue(refs: Refs, task: Task, on: str | None) -> bool:
    """`on` is the user's branch, or None with a detached HEAD."""
    at_head = (ref.removeprefix("refs/heads/") for ref, commit in refs.items() if commit == refs.get("HEAD"))
    return any(_marker_ref(name) in refs and not number_of(task, name) for name in ([on] if on else at_head))


async def is_checked_out(repository: Repository, branch: Branch) -> bool:
    ref = f"refs/heads/{branch.name}"
    folders = [repository.common_dir, *repository.common_dir.glob("worktrees/*")]
    rebasing = (file.read_bytes().strip() for folder in folders for file in folder.glob("rebase-*/head-name"))
    return ref.encode() in rebasing or bool(
        await repository.git.text("for-each-ref", "--format=%(worktreepath)", ref)
    )


async def is_pushed(git: Git, first_commit: str) -> bool:
    return bool(await git.text("for-each-ref", "--count=1", "--contains", first_commit, "refs/remotes"))


async def publish(
    repository: Repository, source: Git, scratch: Path, branch: Branch, *, was: str | None, task: Task | None
) -> None:
    """Copies the commits from `source` and moves the branch, unless it is no longer at `was`.
    Without a task the branch is an ordinary one, which no follow-up continues."""
    git = repository.git.using(GIT_COMMITTER_NAME="Quarterdeck", GIT_COMMITTER_EMAIL=address("quarterdeck"))
    with tempfile.TemporaryFile(dir=scratch) as pack:
        head = await git.text("rev-parse", "-q", "--verify", "HEAD", ok=(0, 1))
        wanted = "\n".join([branch.tip, *excluding(head, was), ""]).encode()
        await source.run("pack-objects", "--revs", "--stdout", "-q", "--window=0", stdin=wanted, stdout=pack)
        pack.seek(0)
        await git.run("unpack-objects", "-q", stdin=pack)
    ref = f"refs/heads/{branch.name}"
    updates = [f"update {ref} {branch.tip} {was}" if was else f"create {ref} {branch.tip}"]
    if task:
        marker = msgspec.json.encode(_Marker(task.issue_id, branch.base, branch.grew_from))
        blob = await git.text("hash-object", "-w", "--stdin", stdin=marker)
        updates.append(f"update {_marker_ref(branch.name)} {blob}")
    else:
        updates.append(f"delete {_marker_ref(branch.name)}")
    script = "\n".join([*updates, ""]).encode()
    await git.run("update-ref", "-m", "quarterdeck: deliver", "--stdin", stdin=script)


def _marker_ref(name: str) -> str:
    return "refs/quarterdeck/" + name.removeprefix("qd/")
