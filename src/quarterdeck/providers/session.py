"""One conversation with an agent CLI: what all families have in common."""

import asyncio
import json
import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import suppress
from typing import Any, ClassVar, TypeVar

from msgspec import Struct

from quarterdeck.model.events import Event, Failure, ToolUse, Usage
from quarterdeck.process.tree import GRACE_SECONDS, MAX_LINE_BYTES, ProcessTree
from quarterdeck.providers.failures import ProviderError as ProviderError
from quarterdeck.providers.failures import ResumeRefused as ResumeRefused
from quarterdeck.providers.failures import aside, explain, last_words
from quarterdeck.providers.launch import Launch as Launch
from quarterdeck.providers.launch import McpServer as McpServer
from quarterdeck.providers.launch import ask_version, flags
from quarterdeck.providers.offer import Offer
from quarterdeck.providers.permissions import Approvals
from quarterdeck.providers.permissions import PermissionRequest as PermissionRequest
from quarterdeck.providers.timeouts import Timeouts as Timeouts
from quarterdeck.providers.timeouts import Watchdog, how_to_raise
from quarterdeck.providers.transcript import Transcript
from quarterdeck.providers.usage import Meter

Json = dict[str, Any]
T = TypeVar("T")

# What reading a message raises when it does not have the shape that its protocol promises.
WRONG_SHAPE = (LookupError, TypeError, AttributeError, ValueError)
EXIT_SECONDS = 1.0
# Left alone, CLIs retry for minutes while they hold a slot. One retry may refresh an expired sign-in.
MAX_RETRIES = 4
MAX_SIGN_IN_RETRIES = 1
MAX_RETRY_SECONDS = 60
REJECTED_ARGUMENT = re.compile(
    r"(unknown|unexpected|unrecognized|invalid|no such) (option|argument|(sub)?command|flag).*", re.IGNORECASE
)
QUESTION_PASSED_ON = (
    "Your question was passed on to a person, who is not here now. End your turn without guessing."
    " The answer will come as your next message."
)


class Turn(Struct, frozen=True):
    answer: str
    """The text after the last tool call."""
    question: str | None = None
    """What the agent asked a person, through its CLI's own tool for that."""


class Session(ABC):
    """Made by `open_session`. After an error or a cancelled prompt, all that is left to do is `close`."""

    RESERVED_FLAGS: ClassVar[tuple[str, ...]] = ()
    """Would change the family's protocol, so an agent's own arguments may not hold them."""

    def __init__(self, launch: Launch, tree: ProcessTree, emit: Callable[[Event], None]) -> None:
        self.session_id: str | None = None
        self.resumed: bool | None = bool(launch.resume) and (launch.provider.confirms_resume or None)
        """Whether it continues the launch's session. None if the provider cannot tell."""
        self._launch = launch
        self._tree = tree
        self._emit = emit
        self._version: str | None = None
        self._transcript = Transcript(self._pass_on)
        self._meter = Meter(emit, launch.totals if launch.resume else Usage())
        self._watchdog = Watchdog(launch.timeouts, self._expired)
        self._approvals = Approvals(launch.ask, self._watchdog, self._break)
        self._turn: asyncio.Task[None] | None = None
        self._steers: dict[str, asyncio.Future[bool]] = {}
        self._retries: list[ProviderError] = []
        self._earlier_stderr = ""
        self._has_begun = False
        self._is_cancelled = False
        self._has_lost_a_line = False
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
    async def _handshake(self) -> None:
        """Returns once the CLI has answered for the first time."""

    async def _enter(self) -> None:  # noqa: B027 - some CLIs have a session from their start
        """Opens or resumes the session."""

    async def _list_models(self) -> Offer:
        """Follows the handshake, in place of `_enter`."""
        return Offer()

    @abstractmethod
    async def _converse(self, text: str) -> None:
        """Returns at the protocol's own mark for a turn that ended well, and raises at any other."""

    def _steer(self, id: str, text: str) -> bool:
        """Sends text to the turn in progress, if the CLI can take it. `_steered` then tells its fate."""
        return False

    @abstractmethod
    def _cancel(self) -> None: ...

    def _leave(self) -> None:  # noqa: B027 - most CLIs only need their input closed
        """Says goodbye, without waiting for an answer."""

    @abstractmethod
    def _receive(self, message: Json) -> None: ...

    def _lines(self) -> AsyncIterator[bytes]:
        """The output, with a message in each piece."""
        return self._tree.lines()

    def _is_awaited(self, line: bytes) -> bool:
        """Whether the start of a line that is too long shows that the session cannot go on without it."""
        return False

    # What callers use.

    @property
    def totals(self) -> Usage:
        return self._meter.totals

    async def open(self) -> None:
        await self._step("handshake", self._handshake())
        await self._step("session", self._enter())

    async def offer(self) -> Offer:
        """In place of `open`."""
        await self._step("handshake", self._handshake())
        return await self._step("session", self._list_models())

    async def prompt(self, text: str) -> Turn:
        self._transcript.begin_turn()
        self._retries.clear()
        self._earlier_stderr = self._tree.stderr_tail
        self._watchdog.start()
        # A task of its own outlives a cancelled caller, so `close` can see the turn end and count its usage.
        self._turn = self._spawn(self._converse(text))
        try:
            await self._outcome(self._turn)
        finally:
            self._end_turn()
        if self._transcript.is_empty:
            raise self._error_on_stderr() or self._error("it ended its turn without a word or a tool call")
        return Turn(self._transcript.answer, "\n\n".join(self._transcript.questions) or None)

    async def steer(self, text: str) -> bool:
        """Whether the turn in progress took the text. Waits until that is known, as through a tool call."""
        id = str(uuid.uuid4())
        if not self._in_turn or self._is_cancelled or self._broken.done() or not self._steer(id, text):
            return False
        self._steers[id] = asyncio.get_running_loop().create_future()
        return await asyncio.shield(self._steers[id])

    async def close(self) -> None:
        """Returns once no process of the session is left. Safe at any moment, and more than once."""
        try:
            self._end_turn()
            self._approvals.close()
            await self._tree.remember_members()
            await self._await_cancel()
            self._leave()
            self._tree.close_input()  # a CLI saves its session as it exits
            await _first_of(self._watcher, timeout=EXIT_SECONDS)
        finally:
            self._break(ProviderError("interrupted", f"{self._launch.name} was stopped."))
            await self._tree.stop()
            for task in (self._turn, self._reader, self._watcher):
                if task:
                    task.cancel()

    # What families use.

    @property
    def _in_turn(self) -> bool:
        return self._turn is not None and not self._turn.done()

    def _send(self, message: Json) -> None:
        self._tree.write(json.dumps(message).encode() + b"\n")

    def _steered(self, id: str, heard: bool) -> None:
        if fate := self._steers.pop(id, None):
            fate.set_result(heard)

    def _error(
        self,
        detail: str,
        failure: Failure | None = None,
        *,
        status: int | None = None,
        retry_after: float | None = None,
    ) -> ProviderError:
        return explain(
            failure,
            name=self._launch.name,
            sign_in=self._launch.provider.sign_in,
            detail=detail,
            status=status,
            retry_after=retry_after,
        )

    def _known_error(self, words: str) -> ProviderError | None:
        """For words that may be no error at all, so only a wording that is known counts."""
        error = self._error(words)
        return error if error.passing or error.failure not in ("provider", "bad_version") else None

    def _error_on_stderr(self) -> ProviderError | None:
        return self._known_error(last_words(_added(self._earlier_stderr, self._tree.stderr_tail)))

    def _retrying(self, detail: str, error: ProviderError | None = None) -> None:
        """The CLI has announced that it will try a request again."""
        if self._broken.done():
            return
        self._transcript.note(f"{self._launch.name} is retrying{aside(detail)}.")
        error = error or self._error(detail)
        self._retries.append(error)
        sign_ins = sum(retry.failure == "sign_in" for retry in self._retries)
        if sign_ins > MAX_SIGN_IN_RETRIES or (error.retry_after or 0) > MAX_RETRY_SECONDS:
            self._break(error)
        elif len(self._retries) > MAX_RETRIES:
            error.passing |= error.failure == "provider"  # the CLI itself thought so
            self._break(error)

    def _left_out(self, setting: str, reason: str = "") -> None:
        self._transcript.note(f"{self._launch.name} cannot take {setting}{aside(reason)}, so it is left out.")

    def _break(self, error: Exception) -> None:
        """Fails whatever waits for the CLI, now or later."""
        if not self._broken.done():
            self._broken.set_result(error)

    # Waiting.

    @staticmethod
    def _spawn(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())  # its caller may be gone
        return task

    async def _step(self, limit: str, work: Coroutine[Any, Any, T]) -> T:
        task = self._spawn(work)
        try:
            await _first_of(task, self._broken, timeout=getattr(self._launch.timeouts, limit))
            if not (task.done() or self._broken.done()):
                self._expired(limit, None)
            return await self._outcome(task)
        finally:
            task.cancel()

    async def _outcome(self, work: asyncio.Task[T]) -> T:
        await _first_of(work, self._broken)
        try:
            if not work.done() or work.cancelled():
                raise self._broken.result()
            try:
                return work.result()
            except WRONG_SHAPE as error:
                cause = f"{self._launch.name} broke its protocol{aside(repr(error))}"
                raise ProviderError("crash", f"{cause}; try another version of it.") from error
        except ProviderError as error:
            error.spoils_session |= self._has_lost_a_line and error.failure in ("crash", "timeout")
            if error.failure == "bad_version":
                raise await self._with_version(error) from None
            raise

    async def _with_version(self, error: ProviderError) -> ProviderError:
        launch = self._launch
        version = self._version or await ask_version(launch)
        named = str(error).replace(launch.name, f"{launch.name}{aside(version)}", 1)
        return ProviderError("bad_version", named)

    def _expired(self, limit: str, tool: ToolUse | None) -> None:
        if self._retries and not tool:
            self._break(self._retries[-1])  # the cause of the wait says more than its length
            return
        cause = f"{self._launch.name} {self._launch.timeouts.overrun(limit, tool=tool)}"
        if limit in ("tool", "silence"):
            self._break(ProviderError("timeout", f"{cause}; {how_to_raise(limit)}."))
            return
        words = aside(last_words(_added(self._earlier_stderr, self._tree.stderr_tail)))
        check = "check that it works in a terminal and is signed in"
        self._break(ProviderError("timeout", f"{cause}{words}; {check}, or {how_to_raise(limit)}."))

    def _end_turn(self) -> None:
        """Cancels a turn that is still in progress. It waits for nothing, so the CLI hears of it at once."""
        if self._in_turn and not self._is_cancelled:
            self._is_cancelled = True
            self._cancel()
            self._approvals.close()
        self._watchdog.stop()
        self._approvals.withdraw_all()
        for id in list(self._steers):
            self._steered(id, heard=False)

    async def _await_cancel(self) -> None:
        timeouts = self._launch.timeouts
        if self._turn and self._in_turn and not self._watcher.done():
            await _first_of(self._turn, self._watcher, timeout=timeouts.cancel)
            if self._in_turn and not self._watcher.done():
                cause = f"{self._launch.name} {timeouts.overrun('cancel')}"
                self._transcript.note(f"{cause}, so it is ended; {how_to_raise('cancel')}.")

    # Reading.

    def _pass_on(self, event: Event) -> None:
        if self._watchdog.see(event):
            self._retries.clear()
        self._emit(event)

    async def _read(self) -> None:
        async for line in self._lines():
            if len(line) >= MAX_LINE_BYTES:
                self._lose(line)
            elif message := _parse(line):
                self._has_begun = True
                try:
                    self._receive(message)
                except WRONG_SHAPE as error:
                    self._transcript.note(f"A message of an unknown shape was left out{aside(repr(error))}.")

    def _lose(self, line: bytes) -> None:
        self._has_lost_a_line = True
        size = f"{MAX_LINE_BYTES >> 20} MiB"
        self._transcript.note(f"A line of output over {size} was left out.")
        if self._is_awaited(line):
            cause = f"{self._launch.name} sent an answer of over {size}"
            self._break(ProviderError("crash", f"{cause}; try again, which starts a new session."))

    async def _watch(self) -> None:
        """Notices the CLI's end. Either sign may come alone: a command that it started can hold its pipes."""
        exited = asyncio.create_task(self._tree.wait())
        try:
            await _first_of(self._reader, exited)
            # Its exit code comes only once what it left running has been ended.
            await asyncio.wait([self._reader, exited], timeout=EXIT_SECONDS + GRACE_SECONDS)
            if self._reader.done():
                self._reader.result()
            by_itself = exited.done()
            await self._tree.stop()  # also reads stderr to its end
            code = await exited
            self._break(self._crash(code if by_itself else None))
        except Exception as error:  # from `emit`, and the caller's to see
            self._break(error)
        finally:
            exited.cancel()

    def _crash(self, code: int | None) -> ProviderError:
        """The code is None for a CLI that only closed its output."""
        launch, stderr = self._launch, self._tree.stderr_tail
        if not self._has_begun and (rejected := REJECTED_ARGUMENT.search(stderr)):
            fix = f"set `argv` under [{launch.provider.id}] in providers.toml"
            if not launch.provider.argv or any(
                flag.lstrip("-") in rejected[0] for flag in flags(launch.arguments)
            ):
                fix = "correct the agent with `qd agent edit`"
            cause = f"{launch.name} rejects an argument{aside(rejected[0])}"
            return ProviderError("bad_version", f"{cause}; update it, or {fix}.")
        # A wrapper, such as a shell, reports its child's signal as 128 and the signal's number.
        signal = code and (-code if code < 0 else code - 128 if 128 < code < 160 else 0)
        if not signal and (error := self._error_on_stderr()):
            return error
        ending = "closed its output" if code is None else f"exited with code {code}"
        return ProviderError(
            "crash",
            f"{launch.name} {f'was ended by signal {signal}' if signal else ending} before it finished"
            f"{aside(last_words(stderr))}; check that it works in a terminal, then try again.",
            passing=bool(signal),
        )


async def _first_of(*futures: asyncio.Future[Any], timeout: float | None = None) -> None:
    await asyncio.wait(futures, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)


def _added(earlier: str, tail: str) -> str:
    """What is new in a tail of output, whose start may have been cut off since."""
    return tail.partition(earlier[-500:])[2] if earlier and earlier[-500:] in tail else tail


def _parse(line: bytes) -> Json | None:
    """CLIs also print banners and logs. Unlike msgspec, `json` accepts lone surrogates and raw NULs."""
    with suppress(ValueError, RecursionError):
        message = json.loads(line.decode(errors="replace"), strict=False)
        if isinstance(message, dict):
            return message
    return None
