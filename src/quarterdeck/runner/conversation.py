"""The turns of one attempt with its agent. Each comment is given to the session once."""

from msgspec.structs import replace

from quarterdeck.model.events import Event, Note, Prompt, Text, Thinking, ToolUse
from quarterdeck.model.link import Resume, Start, Tell
from quarterdeck.providers.session import Launch, ResumeRefused, Session
from quarterdeck.providers.start import open_session
from quarterdeck.runner import brief
from quarterdeck.runner.spool import Spool

MAX_ANSWER_CHARACTERS = 200_001  # one more than a comment holds, so that the hub marks the cut


class Conversation:
    def __init__(self, start: Start, spool: Spool) -> None:
        self.question: str | None = None
        self.heard: int | None = None
        self._start = start
        self._spool = spool
        self._thread = {comment.number: comment for comment in start.thread}
        self._last_message = 0
        self._session: Session | None = None
        self._resume = (
            start.resume if start.resume and start.resume.provider == start.agent.provider else None
        )
        self._responded = False

    def tell(self, tell: Tell) -> None:
        self._thread |= {comment.number: comment for comment in tell.comments}
        self._last_message = max(self._last_message, tell.last_message)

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
                self._resume = None
                self._spool.add(
                    Note("The earlier session is gone, so a new one starts with the whole thread.")
                )
        await self._take_turns(launch, situation)

    async def close(self) -> None:
        if session := self._session:
            await session.close()
            if self._resume and self._resume.session_id == session.session_id:
                self._remember(replace(self._resume, totals=session.totals))
            self._session = None

    async def _take_turns(self, launch: Launch, situation: list[str]) -> None:
        self._session = await open_session(launch, self._on_event)
        while True:
            prompt = self._prompt(situation)
            self.heard, self._responded, situation = max(self._thread, default=0), False, []
            self._spool.add(Prompt(prompt))
            turn = await self._session.prompt(prompt)
            if answer := turn.answer.strip():
                self._spool.progress.answers.append(answer[:MAX_ANSWER_CHARACTERS])
            self._note_session()
            self.question = turn.question
            if self._last_message <= self.heard:
                return

    def _prompt(self, situation: list[str]) -> str:
        thread = [self._thread[number] for number in sorted(self._thread)]
        if self._resume is None:
            return brief.first_prompt(self._start, thread, situation)
        unheard = [comment for comment in thread if comment.number > self._resume.heard]
        changed = self._resume.issue_digest != brief.issue_digest(self._start.issue)
        return brief.next_prompt(self._start, unheard, situation, issue_changed=changed)

    def _on_event(self, event: Event) -> None:
        self._spool.add(event)
        if not self._responded and isinstance(event, Text | Thinking | ToolUse):
            self._responded = True
            self._note_session()

    def _note_session(self) -> None:
        """Only once the agent responds: a prompt that was refused must be given again next time."""
        session, start = self._session, self._start
        if session and session.session_id and self.heard is not None:
            digest = brief.issue_digest(start.issue)
            self._resume = Resume(
                start.agent.provider or "", session.session_id, self.heard, digest, session.totals
            )
            self._remember(self._resume)

    def _remember(self, resume: Resume) -> None:
        self._spool.progress.resume = resume
        self._spool.save_progress()
