"""Decides what a tenant may read and write."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import quarterdeck
from quarterdeck.confine import places
from quarterdeck.confine.places import UserHome, entries, is_within
from quarterdeck.confine.state import State
from quarterdeck.confine.tenant import Tenant
from quarterdeck.process.sandbox import Policy, sandbox_name

# Quarterdeck may be installed below a hidden folder, and `qd` must still run.
INSTALLATION = (
    Path(quarterdeck.__file__).parent,
    *(Path(prefix, name) for prefix in (sys.prefix, sys.base_prefix) for name in ("bin", "lib", "lib64")),
    Path(sys.prefix, "pyvenv.cfg"),
)


def policy_for(
    tenant: Tenant, user: UserHome, state: State, environ: Mapping[str, str], temporary: Path, tools: Path
) -> Policy:
    provider = tenant.provider
    own = provider.state if provider else ()
    others = {part for row in tenant.catalog for part in (*row.state, *row.login)} - set(own)
    secrets = user.places(part for part in places.SECRETS if part not in own) | {
        user.absolute(path)
        for name in places.SECRET_PLACE_VARIABLES
        for path in environ.get(name, "").split(os.pathsep)
        if path
    }
    logins = provider.login if provider else ()
    hidden = {*secrets, *_linked_from(secrets, user), *user.places([*others, *logins, *state.records])}
    # A variable that points at one of these is a mistake, and would hide everything.
    hidden -= {user.path, *user.path.parents, Path(os.devnull), Path("/tmp")}

    writable = [
        tenant.home,
        temporary,
        *_lock_folders(provider.locks if provider else ()),
        *map(user.absolute, tenant.writable),
    ]
    readable = [tools, *INSTALLATION, *map(user.absolute, tenant.readable)]
    readable += user.places(mine for mine in own if any(is_within(mine, part) for part in others))
    (readable if tenant.read_only else writable).append(tenant.checkout)
    has_keychain = bool(provider and provider.keychain) and sandbox_name() == "Seatbelt"
    if has_keychain:
        writable.append(user.place(places.KEYCHAINS))
    return Policy(
        writable=_beyond_reach(writable, writable),
        hidden=tuple(sorted(map(str, {*hidden, *tenant.own_data, tenant.home.parent, temporary.parent}))),
        readable=_beyond_reach(readable, writable),
        keychain=has_keychain,
    ).resolved()


def _lock_folders(patterns: Iterable[str]) -> Iterator[Path]:
    """Only real folders of the user's: they lie where anyone could have put a link."""
    uid = os.getuid()
    for pattern in patterns:
        folder = Path(
            pattern.replace("{uid}", str(uid)).replace("{uid_hash}", sha256(b"%d" % uid).hexdigest()[:16])
        )
        with suppress(OSError):
            folder.mkdir(mode=0o700, exist_ok=True)
            if not folder.is_symlink() and folder.stat().st_uid == uid:
                yield folder


def _linked_from(secrets: Iterable[Path], user: UserHome) -> set[Path]:
    """Dotfile managers keep the files elsewhere in the home folder, and link them in one by one."""
    links = (entry for folder in secrets for entry in entries(folder) if entry.is_symlink())
    targets = (Path(os.path.realpath(link)) for link in links)
    return {target for target in targets if target.is_relative_to(user.path.resolve()) and target.is_file()}


def _beyond_reach(paths: Iterable[Path], writable: list[Path]) -> tuple[str, ...]:
    """Leaves out a path that leads through a link in a writable folder. An agent may have planted that."""

    def is_planted(path: Path) -> bool:
        folders = (folder for folder in writable if folder in path.parents)
        return any(path.resolve() != folder.resolve() / path.relative_to(folder) for folder in folders)

    return tuple(str(path) for path in paths if not is_planted(path))
