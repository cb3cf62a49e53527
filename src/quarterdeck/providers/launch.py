"""What a session is started with, and the command line and environment that follow from it."""

import json
import re
import shlex
import shutil
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from quarterdeck.model.events import Usage
from quarterdeck.model.records import ToolServer
from quarterdeck.process.sandbox import Policy
from quarterdeck.process.tree import ProcessTree
from quarterdeck.providers.catalog import Provider, query
from quarterdeck.providers.failures import ProviderError, aside
from quarterdeck.providers.permissions import PermissionRequest
from quarterdeck.providers.timeouts import Timeouts

# Inherited when Quarterdeck itself was started by an agent. They make a CLI act as that agent's child.
NESTING_VARIABLES = re.compile(
    r"CLAUDECODE(_.*)?|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SESSION_ID|SSE_PORT)"
    r"|CODEX_(THREAD_ID|SANDBOX.*)|GEMINI_CLI(_IDE_.*)?"
)


class McpServer(Struct, frozen=True):
    name: str
    url: str
    token: str
    stdio_argv: tuple[str, ...]
    """Offers the same tools on stdio, for CLIs that cannot use HTTP."""


class Launch(Struct, frozen=True):
    provider: Provider
    cwd: Path
    env: dict[str, str]
    mark: str | None = None
    """Marks the session's processes, for `end_marked` after a crash."""
    model: str | None = None
    effort: str | None = None
    """The reasoning level, as the CLI names it."""
    command: str | None = None
    """Replaces the provider's program. It is split as a shell would split it, and runs without one."""
    arguments: tuple[str, ...] = ()
    """The agent's own, which follow the provider's."""
    mcp: McpServer | None = None
    """Quarterdeck's own server, whose calls need no leave."""
    servers: dict[str, ToolServer] = {}
    """The agent's own MCP servers."""
    policy: Policy | None = None
    timeouts: Timeouts = Timeouts()
    ask: Callable[[PermissionRequest], Awaitable[bool]] | None = None
    """Decides what the agent may do. With None it may do everything."""
    resume: str | None = None
    """The id of a session to continue."""
    totals: Usage = Usage()
    """The session's `totals` when it was last closed."""

    @property
    def program(self) -> list[str]:
        return shlex.split(self.command) if self.command else list(self.provider.argv[:1])

    @property
    def name(self) -> str:
        """What messages call the CLI."""
        return self.provider.name if self.provider.argv else "The agent"

    @property
    def own_servers(self) -> dict[str, ToolServer]:
        """Without any that would take the name of Quarterdeck's."""
        taken = self.mcp.name if self.mcp else None
        return {name: server for name, server in self.servers.items() if name != taken}


def transport(server: ToolServer) -> str:
    return server.type or ("stdio" if server.command else "http")


def command_line(launch: Launch, family_arguments: list[str], reserved: Iterable[str]) -> list[str]:
    """The agent's own arguments may repeat none of the `reserved` flags, nor any of its row's."""
    row = launch.provider
    mode = row.ask_args if launch.ask else row.auto_args
    fixed = [*row.argv[1:], *row.ask_args, *row.auto_args, *row.last_args, *reserved]
    if clash := sorted(flags(launch.arguments) & flags(fixed)):
        raise ProviderError(
            "provider",
            f"The agent's argument `{clash[0]}` would change how Quarterdeck talks to {row.name};"
            " remove it with `qd agent edit`.",
        )
    return [
        *_program(launch),
        *row.argv[1:],
        *(word.replace("{package}", str(Path(__file__).parent)) for word in mode),
        *(word.replace("{model}", launch.model) for word in row.model_args if launch.model),
        *(word.replace("{effort}", launch.effort) for word in row.effort_args if launch.effort),
        *family_arguments,
        *launch.arguments,
        *row.last_args,
    ]


def environment(launch: Launch, family_variables: dict[str, str]) -> dict[str, str]:
    row = launch.provider
    env = row.env | {
        name: value for name, value in launch.env.items() if not NESTING_VARIABLES.fullmatch(name)
    }
    for name, value in (row.ask_env if launch.ask else row.auto_env).items():
        env[name] = _laid_over(env.get(name, ""), value)
    return env | family_variables


async def spawn(launch: Launch, argv: list[str], env: dict[str, str], mark: str | None = None) -> ProcessTree:
    program, *arguments = argv
    found = shutil.which(program, path=env.get("PATH")) or program  # Windows needs this for npm's .cmd files
    try:
        return await ProcessTree.start(
            [found, *arguments], cwd=launch.cwd, env=env, mark=mark, policy=launch.policy
        )
    except (OSError, ValueError) as error:
        if not launch.cwd.is_dir():
            raise ProviderError("checkout", f"The folder {launch.cwd} is gone; try again.") from None
        cause = "was not found" if isinstance(error, FileNotFoundError) else f"cannot run{aside(str(error))}"
        if launch.provider.install and not launch.command:
            next_step = f"install {launch.provider.name} with `{launch.provider.install}`"
        else:
            next_step = "install it, or correct the agent's command"
        raise ProviderError("missing_cli", f"`{program}` {cause}; {next_step}.") from None


async def ask_version(launch: Launch) -> str:
    """Empty if the CLI does not say."""
    code, output = await query(
        [*launch.program, "--version"], environment(launch, {}), launch.cwd, launch.policy
    )
    return output.partition("\n")[0] if code == 0 else ""


def flags(words: Iterable[str]) -> set[str]:
    return {word.partition("=")[0] for word in words if word.startswith("-")}


def _program(launch: Launch) -> list[str]:
    try:
        if program := launch.program:
            return program
        problem = f"Provider `{launch.provider.id}` needs a command"
    except ValueError as error:
        problem = f"The agent's command cannot be split into words{aside(str(error))}"
    raise ProviderError("missing_cli", f"{problem}; give the agent one with --command.")


def _laid_over(below: str, above: str) -> str:
    """Some CLIs take their whole configuration in one variable, and the user's part of it must stay."""
    with suppress(ValueError, TypeError):
        return json.dumps({**json.loads(below), **json.loads(above)})
    return above
