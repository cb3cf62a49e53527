"""One conversation with an agent CLI: what all families have in common."""

import asyncio
import json
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from quarterdeck.model.events import Event, Failure, Usage
from quarterdeck.process.tree import MAX_LINE_BYTES, ProcessTree
from quarterdeck.providers.catalog import Provider
from quarterdeck.providers.failures import ProviderError as ProviderError
from quarterdeck.providers.failures import ResumeRefused as ResumeRefused
from quarterdeck.providers.failures import aside, classify, explain, last_words
from quarterdeck.providers.transcript import Transcript
from quarterdeck.providers.usage import growth

Json = dict[str, Any]

# What reading a message raises when it does not have the shape that its protocol promises.
WRONG_SHAPE = (LookupError, TypeError, AttributeError, ValueError)
CANCEL_SECONDS = 1.0
EXIT_SECONDS = 1.0
QUESTION_PASSED_ON = (
    "Your question was passed on to a person, who is not here now. End your turn without guessing."
    " The answer will come as your next message."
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
    command: str | None = None
    """Replaces the provider's program. It is split as a shell would split it, and runs without one."""
    mcp: McpServer | None = None
    resume: str | None = None
    """The id of a session to continue."""
    totals: Usage = Usage()
    """The CLI's running totals at the end of that session."""

    @property
    def program(self) -> list[str]:
        return shlex.split(self.command) if self.command else list(self.provider.argv[:1])

    @property
    def name(self) -> str:
        """What messages call the CLI."""
        return self.provider.name if self.provider.argv else "The agent"


class Turn(Struct, frozen=True):
    answer: str
    """The text after the last tool call."""
    question: str | None = None
    """What the agent asked a person, through its CLI's own tool for that."""


class Session(ABC):
    """Made by `open_session`. After an error or a cancelled prompt, all that is left to do is `close`."""

    def __init__(self, launch: Launch, tree: ProcessTree, emit: Callable[[Event], None]) -> None:
        self.session_id: str | None = None
        self.totals = launch.totals if launch.resume else Usage()
        self._launch = launch
        self._tree = tree
        self._transcript = Transcript(emit)
        self._turn: asyncio.Task[None] | None = None
        self._sign_in_retries = 0
        self._broken: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        self._reader = asyncio.create_task(self._read())
        self._watcher = asyncio.create_task(self._watch())

    # What a family provides.

    @staticmethod
    def arguments(launch: Launch) -> list[str]:
        """Follow the catalog's arguments."""
        return []

    @staticmethod
    def variables(launch: Launch) -> dict[str, str]:
        return {}

    @abstractmethod
    async def _handshake(self) -> None: ...

    @abstractmethod
    async def _converse(self, text: str) -> None:
        """Returns at the protocol's own mark for a turn that ended well, and raises at any other."""

    @abstractmethod
    def _cancel(self) -> None: ...

    @abstractmethod
    def _receive(self, message: Json) -> None: ...

    # What callers use.

    async def open(self) -> None:
        handshake = self._spawn(self._handshake())
        try:
            await self._outcome(handshake)
        finally:
            handshake.cancel()

    async def prompt(self, text: str) -> Turn:
        self._transcript.begin_turn()
        self._sign_in_retries = 0
        # A task of its own outlives a cancelled caller, so `close` can see the turn end and count its usage.
        self._turn = self._spawn(self._converse(text))
        await self._outcome(self._turn)
        if self._transcript.is_empty:
            raise self._error("it ended its turn without a word or a tool call")
        return Turn(self._transcript.answer, "\n\n".join(self._transcript.questions) or None)

    async def close(self) -> None:
        """Returns once no process of the session is left. Safe at any moment, and more than once."""
        try:
            await self._tree.remember_members()
            if self._turn and not self._turn.done():
                self._cancel()
                await _first_of(self._turn, self._watcher, timeout=CANCEL_SECONDS)
            self._tree.close_input()  # a CLI saves its session as it exits
            await _first_of(self._watcher, timeout=EXIT_SECONDS)
        finally:
            await self._tree.stop()
            self._break(ProviderError("interrupted", f"{self._launch.name} was stopped."))
            for task in (self._turn, self._reader, self._watcher):
                if task:
                    task.cancel()

    # What families use.

    @property
    def _in_turn(self) -> bool:
        return self._turn is not None and not self._turn.done()

    def _send(self, message: Json) -> None:
        self._tree.write(json.dumps(message).encode() + b"\n")

    def _count(self, totals: Usage) -> None:
        self._transcript.spent(growth(self.totals, totals))
        self.totals = totals

    def _error(self, detail: str, failure: Failure | None = None) -> ProviderError:
        sign_in = self._launch.provider.sign_in
        return explain(failure or classify(detail), name=self._launch.name, sign_in=sign_in, detail=detail)

    def _retrying(self, detail: str) -> None:
        """One retry may refresh an expired sign-in. After that, a CLI would only go on for minutes."""
        self._transcript.note(f"{self._launch.name} is retrying{aside(detail)}.")
        self._sign_in_retries += classify(detail) == "sign_in"
        if self._sign_in_retries > 1:
            self._break(self._error(detail))

    def _break(self, error: Exception) -> None:
        """Fails whatever waits for the CLI, now or later."""
        if not self._broken.done():
            self._broken.set_result(error)

    @staticmethod
    def _spawn(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())  # its caller may be gone
        return task

    async def _outcome(self, work: asyncio.Task[None]) -> None:
        await _first_of(work, self._broken)
        if not work.done() or work.cancelled():
            raise self._broken.result()
        try:
            work.result()
        except WRONG_SHAPE as error:
            cause = f"{self._launch.name} broke its protocol{aside(repr(error))}"
            raise ProviderError("crash", f"{cause}; try another version of it.") from error

    async def _read(self) -> None:
        async for line in self._tree.lines():
            if len(line) >= MAX_LINE_BYTES:
                self._transcript.note(f"A line of output over {MAX_LINE_BYTES >> 20} MiB was left out.")
            elif message := _parse(line):
                try:
                    self._receive(message)
                except WRONG_SHAPE as error:
                    self._transcript.note(f"A message of an unknown shape was left out{aside(repr(error))}.")

    async def _watch(self) -> None:
        """Notices the CLI's end. Either sign may come alone: a command that it started can hold its pipes."""
        exited = asyncio.create_task(self._tree.wait())
        try:
            await _first_of(self._reader, exited)
            await asyncio.wait([self._reader, exited], timeout=EXIT_SECONDS)
            if self._reader.done():
                self._reader.result()
            await self._tree.stop()  # also reads stderr to its end
            self._break(self._crash(await exited))
        except Exception as error:  # from `emit`, and the caller's to see
            self._break(error)
        finally:
            exited.cancel()

    def _crash(self, code: int) -> ProviderError:
        words = last_words(self._tree.stderr_tail)
        if classify(words) != "provider":
            return self._error(words)
        ending = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
        return ProviderError(
            "crash",
            f"{self._launch.name} {ending} before it finished{aside(words)};"
            " check that it works in a terminal, then try again.",
        )


async def _first_of(*futures: asyncio.Future[Any], timeout: float | None = None) -> None:
    await asyncio.wait(futures, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)


def _parse(line: bytes) -> Json | None:
    """CLIs also print banners and logs. Unlike msgspec, `json` accepts lone surrogates and raw NULs."""
    with suppress(ValueError, RecursionError):
        message = json.loads(line.decode(errors="replace"), strict=False)
        if isinstance(message, dict):
            return message
    return None
