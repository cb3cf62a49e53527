"""Starts an agent CLI and opens a session with it."""

import asyncio
import re
import shutil
from collections.abc import Callable

from quarterdeck.model.events import Event
from quarterdeck.process.tree import ProcessTree
from quarterdeck.providers.acp import AcpSession
from quarterdeck.providers.catalog import query
from quarterdeck.providers.claude import ClaudeSession
from quarterdeck.providers.codex import CodexSession
from quarterdeck.providers.failures import aside, last_words
from quarterdeck.providers.session import Launch, ProviderError, Session

FAMILIES: dict[str, type[Session]] = {"claude": ClaudeSession, "codex": CodexSession, "acp": AcpSession}
HANDSHAKE_SECONDS = 60
# Inherited when Quarterdeck itself was started by an agent. They make a CLI act as that agent's child.
NESTING_VARIABLES = re.compile(
    r"CLAUDECODE(_.*)?|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SESSION_ID|SSE_PORT)"
    r"|CODEX_(THREAD_ID|SANDBOX.*)|GEMINI_CLI(_IDE_.*)?"
)
REJECTED_ARGUMENT = re.compile(
    r"(unknown|unexpected|unrecognized|invalid) (option|argument|subcommand|flag).*", re.IGNORECASE
)


async def open_session(launch: Launch, emit: Callable[[Event], None]) -> Session:
    """Raises ProviderError or ResumeRefused. Unless it returns, it leaves no process behind."""
    family = FAMILIES[launch.provider.family]
    tree = await _spawn(launch, family)
    session = family(launch, tree, emit)
    try:
        await _open(launch, session, tree)
    except BaseException:
        await tree.stop()  # there is no session to save yet
        await session.close()
        raise
    return session


async def _spawn(launch: Launch, family: type[Session]) -> ProcessTree:
    provider = launch.provider
    inherited = {name: value for name, value in launch.env.items() if not NESTING_VARIABLES.fullmatch(name)}
    env = {**provider.env, **inherited, **family.variables(launch)}
    program, *arguments = *_program(launch), *provider.argv[1:], *family.arguments(launch)
    found = shutil.which(program, path=env.get("PATH")) or program  # Windows needs this for npm's .cmd files
    try:
        return await ProcessTree.start([found, *arguments], cwd=launch.cwd, env=env, mark=launch.mark)
    except (OSError, ValueError) as error:
        if not launch.cwd.is_dir():
            raise ProviderError("checkout", f"The folder {launch.cwd} is gone; try again.") from None
        cause = "was not found" if isinstance(error, FileNotFoundError) else f"cannot run{aside(str(error))}"
        if provider.install and not launch.command:
            next_step = f"install {provider.name} with `{provider.install}`"
        else:
            next_step = "install it, or correct the agent's command"
        raise ProviderError("missing_cli", f"`{program}` {cause}; {next_step}.") from None


def _program(launch: Launch) -> list[str]:
    try:
        if program := launch.program:
            return program
        problem = f"Provider `{launch.provider.id}` needs a command"
    except ValueError as error:
        problem = f"The agent's command cannot be split into words{aside(str(error))}"
    raise ProviderError("missing_cli", f"{problem}; give the agent one with --command.")


async def _open(launch: Launch, session: Session, tree: ProcessTree) -> None:
    try:
        async with asyncio.timeout(HANDSHAKE_SECONDS):
            await session.open()
    except TimeoutError:
        raise ProviderError(
            "timeout",
            f"{launch.name} did not answer within {HANDSHAKE_SECONDS} seconds of starting"
            f"{aside(last_words(tree.stderr_tail))}; check that it works in a terminal and is signed in.",
        ) from None
    except ProviderError:
        if launch.provider.argv and (rejected := REJECTED_ARGUMENT.search(tree.stderr_tail)):
            code, version = await query([*launch.program, "--version"], launch.env)
            raise ProviderError(
                "provider",
                f"{launch.name}{aside(version if code == 0 else '')} rejects an argument{aside(rejected[0])};"
                f" update it, or set `argv` under [{launch.provider.id}] in providers.toml.",
            ) from None
        raise
