"""The turns of one attempt with its agent. Each comment is given to the session once."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from quarterdeck.model.events import Event, Note, Prompt, Spent, Text, Thinking, ToolResult, ToolUse
from quarterdeck.model.link import Resume, Start, Tell
from quarterdeck.model.records import Comment
from quarterdeck.providers.session import Launch, ResumeRefused
from quarterdeck.providers.start import AnySession, open_session
from quarterdeck.runner import brief
from quarterdeck.runner.attachments import Attachments
from quarterdeck.runner.spool import Spool

MAX_ANSWER_CHARACTERS = 200_001  # one more than a comment holds, so that the hub marks the cut


class Conversation:
    def __init__(
        self,
        start: Start,
        spool: Spool,
        attachments: Attachments,
        emit: Callable[[Event], None],
        mask: Callable[[str], str],
    ) -> None:
        self.question: str | None = None
        self.heard: int | None = None
        self.session_lost = False
        self._start = start
        self._spool = spool
        self._attachments = attachments
        self._emit = emit
        self._mask = mask
        self._thread = {comment.number: comment for comment in start.thread}
        self._last_message = 0
        self._news = asyncio.Event()
        self._session: AnySession | None = None
        self._resume = (
            start.resume if start.resume and start.resume.provider == start.agent.provider else None
        )
        self._responded = asyncio.Event()
        self._open_tools: set[str] = set()
        self._no_tool_open = asyncio.Event()
        self._no_tool_open.set()

    def tell(self, tell: Tell) -> None:
        self._thread |= {comment.number: comment for comment in tell.comments}
        self._last_message = max(self._last_message, tell.last_message)
        self._attachments.add(tell.attachments)
        self._news.set()

    async def hold(self, launch: Launch, situation: list[str]) -> None:
        """Takes turns until nothing is waiting for the agent."""
        if self._resume:
            try:
                await self._take_turns(
                    replace(launch, resume=self._resume.session_id, totals=self._resume.totals), situation
                )
                return
            except ResumeRefused:
                await self.close()
                self.forget_session()
                self._attachments.announced.clear()
                self._emit(Note("The earlier session is gone, so a new one starts with the whole thread."))
        if self._start.resume or any(
            comment.author == self._start.agent.name for comment in self._start.thread
        ):
            situation = [brief.SESSION_LOST.format("could not"), *situation]
        await self._take_turns(launch, situation)

    async def between_tools(self, patience: float) -> None:
        """Not before the agent has begun: until then there is no session to come back to."""
        await self._responded.wait()
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await self._no_tool_open.wait()

    async def close(self) -> None:
        if session := self._session:
            await session.close()
            self._note_totals()
            self._session = None

    def forget_session(self) -> None:
        self.session_lost = True
        self._remember(None)

    async def _take_turns(self, launch: Launch, situation: list[str]) -> None:
        self._session = session = await open_session(launch, self._on_event)
        prompt = self._opening(session, situation)
        while True:
            newest = max(self._thread, default=0)
            prompt, files = await self._attachments.fetch(prompt)
            self.heard = newest
            self._responded.clear()
            self._attachments.announced |= files
            self._emit(Prompt(prompt))
            await self._take_turn(session, prompt)
            if self._last_message <= self.heard:
                return
            prompt = brief.next_prompt(self._start, self._since(self.heard), [], issue_changed=False)

    async def _take_turn(self, session: AnySession, prompt: str) -> None:
        sending = asyncio.Lock()
        steering = asyncio.create_task(self._steer(session, sending))
        try:
            turn = await session.prompt(prompt)
            await sending.acquire()  # whether the last message was heard must be known
        finally:
            steering.cancel()
        if answer := turn.answer.strip():
            self._spool.progress.answers.append(self._mask(answer)[:MAX_ANSWER_CHARACTERS])
        self._note_session()
        self.question = turn.question

    async def _steer(self, session: AnySession, sending: asyncio.Lock) -> None:
        """Passes comments into the turn in progress. Those that the CLI does not take get the next turn."""
        while await self._news.wait():
            self._news.clear()
            heard, newest = self.heard or 0, max(self._thread, default=0)
            if self._last_message > heard and (news := brief.news(self._start, self._since(heard))):
                news, files = await self._attachments.fetch(news)
                async with sending:
                    if await session.steer(news):
                        self._attachments.announced |= files
                        self.heard = newest
                        self._emit(Prompt(news))
                        self._note_session()

    def _opening(self, session: AnySession, situation: list[str]) -> str:
        if self._resume and session.resumed:
            changed = self._resume.issue_digest != brief.issue_digest(self._start.issue)
            return brief.next_prompt(
                self._start, self._since(self._resume.heard), situation, issue_changed=changed
            )
        if self._resume:
            self._emit(
                Note("The CLI does not confirm that it has the earlier session, so it is briefed afresh.")
            )
            situation = [brief.SESSION_LOST.format("perhaps could not"), *situation]
        return brief.first_prompt(self._start, self._since(0), situation)

    def _since(self, heard: int) -> list[Comment]:
        """With any older comment that a new notice says was edited."""
        thread = [self._thread[number] for number in sorted(self._thread)]
        edited = {new.reply_to for new in thread if new.number > heard and new.kind == "notice"}
        return [comment for comment in thread if comment.number > heard or comment.id in edited]

    def _on_event(self, event: Event) -> None:
        self._emit(event)
        if isinstance(event, ToolUse):
            self._open_tools.add(event.id)
            self._no_tool_open.clear()
        elif isinstance(event, ToolResult):
            self._open_tools.discard(event.id)
            if not self._open_tools:
                self._no_tool_open.set()
        elif isinstance(event, Spent):
            self._note_totals()
        if not self._responded.is_set() and isinstance(event, Text | Thinking | ToolUse):
            self._responded.set()
            self._note_session()

    def _note_session(self) -> None:
        """Only once the agent responds: a prompt that was refused must be given again next time."""
        session, start = self._session, self._start
        if session and session.session_id and self.heard is not None and self._responded.is_set():
            digest = brief.issue_digest(start.issue)
            self._remember(
                Resume(start.agent.provider or "", session.session_id, self.heard, digest, session.totals)
            )

    def _note_totals(self) -> None:
        """Or a session that is resumed after a crash would be counted again."""
        if self._resume and self._session and self._resume.session_id == self._session.session_id:
            self._remember(replace(self._resume, totals=self._session.totals))

    def _remember(self, resume: Resume | None) -> None:
        self._resume = self._spool.progress.resume = resume
        self._spool.save_progress()
