"""Runs the user's filters and merge drivers outside the checkout.

git starts them at the top of the tree, where `./scripts/clean.sh`, `python -m tool` and `.lfsconfig` are the
agent's. They are started in the user's folder instead, as the user's own git would start them.
"""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from quarterdeck.git.repository import Repository

COMMANDS = r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver)$"


def relocated(settings: Iterable[str], repository: Repository, empty: Path) -> list[str]:
    """From the `name\\nvalue` that `git config -z` prints, to the `name=value` that overrides it."""
    overrides = []
    for name, _, command in (setting.partition("\n") for setting in settings):
        if not re.match(COMMANDS, name):
            continue
        # LFS would take the size of the user's file for that of the agent's.
        folder = empty if re.search(r"\bgit[- ]lfs\b", command) else repository.root
        if name.startswith("merge."):
            command = re.sub(r"""(["']?)(%[OAB])\1""", r'"$checkout"/\2', command)
        place = shlex.quote(str(folder))
        if not name.endswith(".process"):
            place = place.replace("%", "%%")
        enter = f'checkout=$PWD; cd {place} || exit; export GIT_WORK_TREE="$PWD"; unset GIT_INDEX_FILE'
        overrides.append(f"{name}={enter}; {command}" if command else f"{name}=")
    return overrides
