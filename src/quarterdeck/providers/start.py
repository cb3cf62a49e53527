"""Starts an agent CLI and opens a session with it."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from msgspec.structs import replace

from quarterdeck.model.events import Event
from quarterdeck.providers.acp import AcpSession
from quarterdeck.providers.claude import ClaudeSession
from quarterdeck.providers.codex import CodexSession
from quarterdeck.providers.launch import command_line, environment, spawn
from quarterdeck.providers.offer import Offer
from quarterdeck.providers.oneshot import OneShotSession, Series
from quarterdeck.providers.pi import PiSession
from quarterdeck.providers.session import Launch, Session

AnySession = Session | Series
FAMILIES: dict[str, type[Session]] = {
    "claude": ClaudeSession,
    "codex": CodexSession,
    "acp": AcpSession,
    "pi": PiSession,
    "oneshot": OneShotSession,
}


async def open_session(launch: Launch, emit: Callable[[Event], None]) -> AnySession:
    """Raises ProviderError or ResumeRefused. Unless it returns, it leaves no process behind."""
    if launch.provider.oneshot:
        return Series(launch, lambda turn: _open(turn, emit))
    return await _open(launch, emit)


async def _open(launch: Launch, emit: Callable[[Event], None]) -> Session:
    async with _starting(launch, emit) as session:
        await session.open()
    return session


async def list_models(launch: Launch) -> Offer:
    """What the CLI itself lists, which may be nothing. No prompt is sent. Raises ProviderError."""
    if launch.provider.oneshot:
        return Offer()
    plain = replace(launch, model=None, effort=None, mcp=None, servers={}, resume=None)
    async with _starting(plain, lambda event: None) as session:
        offer = await session.offer()
    await session.close()
    return offer


@asynccontextmanager
async def _starting(launch: Launch, emit: Callable[[Event], None]) -> AsyncIterator[Session]:
    family = FAMILIES[launch.provider.family]
    argv = command_line(launch, family.arguments(launch), family.RESERVED_FLAGS)
    tree = await spawn(launch, argv, environment(launch, family.variables(launch)), launch.mark)
    session = family(launch, tree, emit)
    try:
        yield session
    except BaseException:
        await tree.stop()  # there is no session to save yet
        await session.close()
        raise
