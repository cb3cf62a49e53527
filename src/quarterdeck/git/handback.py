"""Delivers a whole checkout: submodules first, so that their parents can point at the new commits."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from quarterdeck.git.branch import Task
from quarterdeck.git.collect import Collector
from quarterdeck.git.command import readable
from quarterdeck.git.delivery import Delivery
from quarterdeck.git.describe import combined, describe
from quarterdeck.git.ending import read_ending
from quarterdeck.git.origin import Origin
from quarterdeck.git.worktree import Opening, Worktree
from quarterdeck.git.worktrees import TOP, Worktrees, below
from quarterdeck.model.link import Delivered


class Work(Struct):
    task: Task
    openings: dict[str, Opening]
    """By prefix, parents first."""
    private: list[str]
    """Ignored files that were copied in."""


class Result(NamedTuple):
    delivered: Delivered | None
    notices: list[str]


@dataclass
class Handback:
    work: Work
    origin: Origin
    is_installed: Callable[[str], bool]
    """Whether a file is as the setup command left it."""
    unignored: list[str]
    """What setup made that the project does not ignore."""
    kept: Path
    _notices: list[str] = field(default_factory=list)
    _parts: dict[str, Delivered] = field(default_factory=dict)
    _links: dict[str, str | None] = field(default_factory=dict)
    """By path, the submodules that are done, with the commit that each moved to."""

    async def deliver(self, worktrees: Worktrees) -> Result:
        async with self.origin.current() as repository:
            for prefix in reversed(self.work.openings):
                worktree = await worktrees.find(repository, prefix)
                self._links[prefix.removesuffix("/")] = await self._deliver_part(worktree, prefix)
        top = self._parts.pop(TOP, None)
        return Result(combined(top, list(self._parts.values())) if top else None, self._notices)

    async def _deliver_part(self, worktree: Worktree, prefix: str) -> str | None:
        """Gives the commit that a parent is to point at, if that is not the one it has."""
        opening, task = self.work.openings[prefix], self.work.task
        private = set(below(prefix, self.work.private))
        submodules = {path: self._links.pop(prefix + path) for path in below(prefix, self._links)}
        ending = await read_ending(worktree, opening, submodules, self._set_aside)

        chosen = await worktree.objects.difference(opening.start.tree, ending.tracked)

        def is_withheld(path: str) -> bool:
            # Such as a lock file: setup made it, the project does not ignore it, and the agent added it.
            is_meant = path in chosen and prefix + path in self.unignored
            return path in private or (self.is_installed(prefix + path) and not is_meant)

        if refused := [readable(prefix + path) for path in chosen if is_withheld(path)]:
            names = ", ".join(f"`{path}`" for path in refused[:5]) + (" and more" if refused[5:] else "")
            self._notices.append(
                f"{task.agent} added {names}, which setup or --copy put there, so that was left out."
            )

        collector = Collector(worktree, opening, ending, task, is_withheld, submodules)
        delivery = Delivery(worktree, opening, task)
        made = await collector.commits()
        # In a submodule, going to another of the user's commits is an update and needs no branch.
        update = ending.visited if prefix and (made is None or ending.head.id == ending.visited) else None
        branch = None if update else await delivery.deliver(made)
        for name in [await delivery.save_stray(stray) for stray in await collector.strays()]:
            await self.origin.share(worktree.repository, name)
        self._notices += delivery.notices
        if branch is None:
            return update
        if prefix and made is None and not (opening.carried or opening.conflicts):
            return None  # a submodule's branch that is merged must not take its parent back in time
        await self.origin.share(worktree.repository, branch.name)
        self._parts[prefix] = await describe(worktree, branch, task, prefix)
        if prefix and made:
            path = readable(prefix[:-1])
            self._notices.append(f"The changes in the submodule `{path}` are on its own `{branch.name}`.")
        return branch.tip

    def _set_aside(self, folder: Path, what: str) -> None:
        kept = keep(folder, self.kept, self.work.task)
        folder.mkdir()
        self._notices.append(
            readable(
                f"`{folder.name}` is {what}, so changes inside it cannot go onto a branch. "
                f"What {self.work.task.agent} had there is kept in `{kept}`."
            )
        )


def keep(folder: Path, kept: Path, task: Task) -> Path:
    """Moves a folder to where nothing deletes it."""
    kept.mkdir(parents=True, exist_ok=True)
    return folder.rename(Path(tempfile.mkdtemp(prefix=f"{task.key}-", dir=kept), folder.name))
