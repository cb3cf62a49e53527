"""CLIs that take one prompt, print JSON and exit. The row's rules say what each message means."""

import asyncio
import json
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from quarterdeck.model.events import Event, Usage
from quarterdeck.process.tree import MAX_LINE_BYTES, ProcessTree
from quarterdeck.providers.failures import LOST_SESSION
from quarterdeck.providers.mapping import OneShot, Rule, all_at, at, holds
from quarterdeck.providers.session import Json, Launch, ProviderError, ResumeRefused, Session, Turn
from quarterdeck.providers.transcript import as_text
from quarterdeck.providers.usage import ticks


class Series:
    """Stands in for a session, and starts a process for each of its turns."""

    def __init__(self, launch: Launch, start: Callable[[Launch], Awaitable[Session]]) -> None:
        self._launch = launch
        self._start = start
        self._how = _description(launch)
        self._latest: Session | None = None
        self._story = ""
        self.resumed: bool | None = bool(launch.resume) and (launch.provider.confirms_resume or None)
        if launch.resume and not self._how.resume_args:
            raise ResumeRefused(f"{launch.name} cannot resume sessions.")

    @property
    def session_id(self) -> str | None:
        """None until the CLI names it, in the first turn."""
        return self._latest.session_id if self._latest else self._launch.resume

    @property
    def totals(self) -> Usage:
        return self._latest.totals if self._latest else self._launch.totals

    async def prompt(self, text: str) -> Turn:
        prompt = self._story + text
        with self._prompt_args(prompt) as words:
            self._latest = await self._start(self._next_launch(words))
            turn = await self._latest.prompt(prompt)
            await self.close()
        if not (self._how.resume_args and self.session_id):
            self._story += f"{text}\n\nYou answered:\n\n{turn.answer}\n\nThe next message:\n\n"
        return turn

    async def steer(self, text: str) -> bool:
        return False

    async def close(self) -> None:
        if self._latest:
            await self._latest.close()

    @contextmanager
    def _prompt_args(self, prompt: str) -> Iterator[list[str]]:
        words = self._how.prompt_args
        if "{prompt_file}" not in "".join(words):
            yield [word.replace("{prompt}", prompt) for word in words]
            return
        # In the CLI's own temporary folder, which its sandbox lets it read.
        with tempfile.NamedTemporaryFile(suffix=".md", dir=self._launch.env.get("TMPDIR")) as file:
            file.write(prompt.encode(errors="replace"))
            file.flush()
            yield [word.replace("{prompt_file}", file.name) for word in words]

    def _next_launch(self, words: list[str]) -> Launch:
        launch, how = self._launch, self._how
        return replace(
            launch,
            provider=replace(launch.provider, last_args=(*launch.provider.last_args, *words)),
            resume=self.session_id if how.resume_args else None,
            totals=self.totals,
            servers={} if self._latest else launch.servers,
            timeouts=launch.timeouts if how.streams else replace(launch.timeouts, first_progress=None),
        )


class OneShotSession(Session):
    """One turn of a series."""

    def __init__(self, launch: Launch, tree: ProcessTree, emit: Callable[[Event], None]) -> None:
        super().__init__(launch, tree, emit)
        self.session_id = launch.resume
        self._how = _description(launch)
        self._calls: set[str] = set()
        self._ending: asyncio.Future[Exception | None] = asyncio.get_running_loop().create_future()

    @staticmethod
    def arguments(launch: Launch) -> list[str]:
        resume_args = _description(launch).resume_args
        return [word.replace("{session}", launch.resume) for word in resume_args if launch.resume]

    async def _handshake(self) -> None:
        """Such a CLI says nothing before it has its prompt."""

    async def open(self) -> None:
        """Gives the reader no chance to run, since a prompt among the arguments has begun the turn."""
        self._meter.use_model(self._launch.model)
        if self._launch.own_servers:
            self._left_out("an agent's MCP servers")

    async def prompt(self, text: str) -> Turn:
        try:
            return await super().prompt(text)
        except ProviderError as error:
            if self._launch.resume and self._transcript.is_empty and LOST_SESSION.search(str(error)):
                raise self._refusal() from None
            raise

    async def _converse(self, text: str) -> None:
        if line := self._how.prompt_line:
            text = line.replace("{prompt}", json.dumps(text))
        if not self._how.prompt_args:
            # Amp, signed out, waits for ever for a line that has no end.
            self._tree.write(text.encode(errors="replace") + b"\n")
        self._tree.close_input()
        if error := await self._ending:
            raise error

    def _cancel(self) -> None:
        """There is no word for it, so the signal that ends the process has to serve."""
        self._spawn(self._tree.stop())

    async def _lines(self) -> AsyncIterator[bytes]:
        """Joins the lines of an indented document. One that never closes ends at the limit for a line."""
        document = bytearray()
        async for line in self._tree.lines():
            if not document and line.rstrip() != b"{":
                yield line
                continue
            document += line
            if line.rstrip() == b"}" or len(document) >= MAX_LINE_BYTES:
                yield bytes(document)
                document.clear()

    def _receive(self, message: Json) -> None:
        for rule in self._how.rules:
            for view in rule.matches(message):
                if not self._ending.done():
                    self._apply(rule, view)

    def _apply(self, rule: Rule, message: Json) -> None:
        if session := at(message, rule.session):
            if self._launch.resume not in (None, str(session)) and self._transcript.is_empty:
                self._ending.set_result(self._refusal())
                return
            self.session_id = str(session)
        self._meter.use_model(at(message, rule.model))
        self._transcript.thinking(at(message, rule.thinking) or "")
        if rule.paragraph:
            self._transcript.paragraph()
        self._transcript.text(at(message, rule.paragraph or rule.text) or "")
        if (call := at(message, rule.call)) is not None:
            self._track_tool(str(call), rule, message)
        self._count(rule, message)
        if rule.error:
            words = ": ".join(filter(None, map(as_text, all_at(message, rule.error))))
            self._ending.set_result(self._error(words))
        elif rule.done:
            self._ending.set_result(None)

    def _track_tool(self, id: str, rule: Rule, message: Json) -> None:
        if rule.tool and id not in self._calls:
            self._calls.add(id)
            self._transcript.tool_use(id, at(message, rule.tool) or "tool", at(message, rule.input) or "")
        if rule.output:
            failed = bool(rule.failed_when) and holds(rule.failed_when, message)
            self._transcript.tool_result(id, all_at(message, rule.output), failed)

    def _count(self, rule: Rule, message: Json) -> None:
        counts = (rule.input_tokens, rule.cached_tokens, rule.output_tokens, rule.dollars)
        sent, cached, output, dollars = (
            sum(found) if (found := all_at(message, paths)) else None for paths in counts
        )
        if sent or cached or output or dollars:
            self._meter.add(Usage(sent, cached, output, ticks(dollars or None)))

    def _refusal(self) -> ResumeRefused:
        return ResumeRefused(f"{self._launch.name} does not know the session.")


def _description(launch: Launch) -> OneShot:
    assert launch.provider.oneshot  # the catalog sees to it
    return launch.provider.oneshot
