"""The agent CLIs that Quarterdeck can drive, and which of them this machine has."""

import asyncio
import os
import shlex
import shutil
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, Literal

import msgspec

from quarterdeck.model.errors import Invalid
from quarterdeck.model.records import ProviderStatus
from quarterdeck.process.sandbox import Policy
from quarterdeck.process.tree import ProcessTree
from quarterdeck.providers.mapping import OneShot

BUILT_IN = Path(__file__).with_name("catalog.toml")
QUERY_SECONDS = 15
EVIDENCE = {"real": "run for real", "recording": "replayed", "docs": "from docs"}
FAMILY_NAMES = ("claude", "codex", "acp", "pi", "oneshot")
PLACEHOLDERS = {"open_args": "{session}", "model_args": "{model}", "effort_args": "{effort}"}


class Provider(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    id: str
    name: str
    family: str
    argv: tuple[str, ...] = ()
    """The program, and the arguments that make it speak its family's protocol. Empty if agents give it."""
    env: dict[str, str] = {}
    """Defaults for variables that the launch does not set."""
    verified: Literal["real", "recording", "docs"] = "docs"
    version: str | None = None
    """The version that was checked."""
    note: str = ""
    """What was seen of it, and what a user should know."""
    telltale: str | None = None
    """For a program whose name others have too: a path below the home folder that only this CLI makes."""
    install: str | None = None
    """A command that installs the CLI."""
    sign_in: str = "sign in to it in a terminal"
    """How to sign in, as the middle of a sentence."""
    status_args: tuple[str, ...] = ()
    """Arguments with which the program exits 0 when signed in and 1 when not."""
    asks: bool = False
    """It can be made to ask before it changes anything."""
    ask_args: tuple[str, ...] = ()
    """Arguments that make it ask. Those that start with `auto_` are used when nobody is to be asked."""
    ask_env: dict[str, str] = {}
    """Variables that make it ask. They win over the launch's; two JSON objects are merged."""
    ask_mode: str | None = None
    """The ACP session mode in which it asks."""
    ask_options: dict[str, str] = {}
    """The ACP config options with which it asks."""
    auto_args: tuple[str, ...] = ()
    auto_env: dict[str, str] = {}
    auto_mode: str | None = None
    auto_options: dict[str, str] = {}
    model_args: tuple[str, ...] = ()
    """Arguments that choose `{model}`, in place of the protocol's way."""
    effort_args: tuple[str, ...] = ()
    """Arguments that choose the reasoning level `{effort}`, in place of the protocol's way."""
    last_args: tuple[str, ...] = ()
    """Arguments that must follow all others."""
    sets_model: bool = True
    """False if it cannot be given a model for one session alone."""
    auth_methods: dict[str, str] = {}
    """ACP methods to authenticate with, each with the variable that it needs or "". The first that fits."""
    cwd_meta: str | None = None
    """A key of `_meta` under which an ACP agent wants its folder too."""
    mcp_transports: tuple[Literal["stdio", "http", "sse"], ...] | None = None
    """The MCP servers that it takes over ACP, where that is not what it advertises."""
    usage_scope: Literal["request", "turn", "process", "session"] = "turn"
    """What each token count of an ACP agent covers."""
    command_in_title: bool = False
    """An ACP agent gives a shell call's whole command as its title, and nowhere else."""
    late_text: bool = False
    """The rest of an ACP agent's answer may follow the end of its turn."""
    confirms_resume: bool = True
    """False if, given a session that it has lost, it may start afresh without a sign."""
    open_args: tuple[str, ...] = ()
    """Arguments that open the session `{session}` in the CLI's own interface."""
    open_confined_args: tuple[str, ...] = ()
    """Follow those inside our sandbox, where the CLI's own does not work."""
    state: tuple[str, ...] = ()
    """The files and folders, below the home folder, in which it keeps its settings and sessions."""
    state_variables: dict[str, str] = {}
    """Variables with which a user may have moved one of those, such as CODEX_HOME for `.codex`."""
    locks: tuple[str, ...] = ()
    """Folders at fixed places that it must write to. `{uid}` is the user's number, `{uid_hash}` its hash."""
    login: tuple[str, ...] = ()
    """The files among its state that hold its sign-in."""
    keychain: str | None = None
    """The item that holds its sign-in on macOS."""
    keys: tuple[str, ...] = ()
    """Variables that hold an API key, which is billed by use."""
    billed_if: tuple[str, ...] = ()
    """Settings or variables with which it is billed by use, although it is signed in."""
    variables: tuple[str, ...] = ()
    """Patterns of the other variables that it reads."""
    oneshot: OneShot | None = None

    def __post_init__(self) -> None:
        if self.family not in FAMILY_NAMES:
            raise ValueError(f"the family {self.family!r} is none of {', '.join(FAMILY_NAMES)}")
        if (self.family == "oneshot") != bool(self.oneshot):
            raise ValueError(f'`family = "oneshot"` and a table [{self.id}.oneshot] need each other')
        if self.asks and self.family in ("pi", "oneshot"):
            raise ValueError(f"`asks` cannot be true, since the family `{self.family}` has no way to ask")
        for key, mark in PLACEHOLDERS.items():
            if (words := getattr(self, key)) and mark not in "".join(words):
                raise ValueError(f"`{key}` needs {mark}")
        for part in (
            *self.state,
            *self.login,
            *self.state_variables.values(),
            *filter(None, [self.telltale]),
        ):
            path = PurePosixPath(part)
            if path.is_absolute() or str(path) != part or {"~", ".", ".."} & set(part.split("/")):
                raise ValueError(f"`{part}` must be relative to the home folder, such as `.config/my-agent`")


def load_catalog(user_file: Path | None = None) -> dict[str, Provider]:
    """The built-in rows, with the user's laid over them key by key. The user's file need not exist."""
    catalog: dict[str, Provider] = {}
    for file in (BUILT_IN, user_file):
        if file and file.exists():
            for id, row in _read_rows(file).items():
                catalog[id] = _provider(file, id, row, catalog.get(id))
    return catalog


def statuses(catalog: Mapping[str, Provider], path: str | None = None) -> tuple[ProviderStatus, ...]:
    return tuple(
        ProviderStatus(
            id=provider.id,
            name=provider.name,
            family=provider.family,
            installed=bool(program_of(provider, path)) and not is_in_doubt(provider),
            verified=provider.verified,
            install=provider.install,
            needs_command=not provider.argv,
            opens=bool(provider.open_args),
        )
        for provider in catalog.values()
    )


def row_of_program(catalog: Mapping[str, Provider], provider: Provider, command: str | None) -> Provider:
    """The row that knows an agent's settings and sign-in, also when a generic one starts a known CLI."""
    if provider.argv or not command:
        return provider
    program = Path(shlex.split(command)[0]).name
    return next((row for row in catalog.values() if row.argv[:1] == (program,)), provider)


def program_of(provider: Provider, path: str | None = None) -> str | None:
    return shutil.which(provider.argv[0], path=path) if provider.argv else None


def is_in_doubt(provider: Provider) -> bool:
    """Whether a program of its name may be another one. Starting that to find out could do harm."""
    if not provider.telltale or os.sep in provider.argv[0]:
        return False
    has_moved = any(name in os.environ for name in provider.state_variables)
    return not (has_moved or Path.home().joinpath(provider.telltale).exists())


async def check_sign_in(provider: Provider, env: Mapping[str, str]) -> bool | None:
    """What the CLI's own status command says. None when it has none, or that does not work."""
    if not (provider.argv and provider.status_args):
        return None
    code, _ = await query(
        [provider.argv[0], *provider.status_args], {**provider.env, **env}, Path(Path.cwd().anchor)
    )
    return code == 0 if code in (0, 1) else None


async def query(
    argv: Sequence[str], env: Mapping[str, str], cwd: Path, policy: Policy | None = None
) -> tuple[int | None, str]:
    """Runs a short command for its exit code and output. The code is None if it did not start or end."""
    try:
        tree = await ProcessTree.start(argv, cwd=cwd, env=env, policy=policy)
    except OSError:
        return None, ""
    try:
        async with asyncio.timeout(QUERY_SECONDS):
            tree.close_input()
            output = b"\n".join([line async for line in tree.lines()])
            return await tree.wait(), output.decode(errors="replace")
    except TimeoutError:
        return None, ""
    finally:
        await tree.stop()


def _read_rows(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise Invalid(f"Cannot read {file}: {error}.") from None


def _provider(file: Path, id: str, row: object, built_in: Provider | None) -> Provider:
    if not isinstance(row, dict):
        raise Invalid(f"In {file}, `{id}` must be a table: put a line such as [my-agent] above it.")
    defaults: dict[str, Any] = msgspec.structs.asdict(built_in) if built_in else {"name": id}
    if built_in and row.get("family", built_in.family) != built_in.family:
        defaults["oneshot"] = None
    try:
        return msgspec.convert({**defaults, **row, "id": id}, Provider)
    except msgspec.ValidationError as error:
        raise Invalid(f"In {file}, provider `{id}` is not valid: {error}.") from None
