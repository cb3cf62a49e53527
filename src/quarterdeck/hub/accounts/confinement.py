"""What a person opens to an agent, or to a project's commands, beyond what the sandbox gives."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath, PureWindowsPath

from msgspec import UNSET, UnsetType

from quarterdeck.hub.core.inputs import Input, at_most, one_line
from quarterdeck.model.errors import Invalid
from quarterdeck.model.records import Confined

MAX_ITEMS = 100


class Openings(Input, frozen=True, kw_only=True):
    may_read: tuple[str, ...] | UnsetType = UNSET
    may_write: tuple[str, ...] | UnsetType = UNSET
    passed_env: tuple[str, ...] | UnsetType = UNSET


def check_openings(record: Confined) -> None:
    at_most(MAX_ITEMS, "granted paths", paths := record.may_read + record.may_write)
    for path in paths:
        one_line("path", path, 4096)
        if not (PurePosixPath(path).is_absolute() or PureWindowsPath(path).is_absolute()):
            raise Invalid(f"{path[:80]!r} is not a full path; start it with /.")
    check_variable_names(record.passed_env)
    if ours := [name for name in record.passed_env if name.upper().startswith("QD_")]:
        raise Invalid(f"{ours[0]} is the runner's own, and is never passed on.")


def check_variable_names(names: Collection[str]) -> None:
    at_most(MAX_ITEMS, "variables", names)
    for name in names:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,199}", name):
            raise Invalid(f"{name[:80]!r} is not the name of a variable; use letters, digits and _.")
