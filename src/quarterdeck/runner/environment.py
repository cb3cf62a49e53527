"""The environment of agents and of project commands."""

import os
import shlex
from pathlib import Path

from quarterdeck.git.command import LOCATION_VARIABLES
from quarterdeck.process.instance import QD

# Agents commit under their own names, and never get the runner's token or its database.
_WITHHELD = ("QD_", "GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_PARAMETERS", "OLDPWD", "PWD", "VIRTUAL_ENV")


def install_qd(folder: Path) -> Path:
    """Gives a folder with `qd` alone in it, so that putting it first on PATH hides no other tool.

    Some CLIs drop variables on the way to their shell. This `qd` then still knows that it is inside a run,
    and so never acts as the owner.
    """
    folder.mkdir(parents=True, exist_ok=True)
    script = folder / "qd"
    script.write_bytes(os.fsencode(f'#!/bin/sh\nexport QD_ISSUE="$QD_ISSUE"\nexec {shlex.join(QD)} "$@"\n'))
    script.chmod(0o755)
    return folder


def inherited(tools: Path) -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in LOCATION_VARIABLES and not name.startswith(_WITHHELD)
    }
    return {**kept, "PATH": os.pathsep.join([str(tools), kept.get("PATH", os.defpath)])}
