"""What an attempt has to report, kept on disk until the hub has it. Memory holds none of it, so neither a
hub that is down nor an agent that floods can make the runner grow."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

import msgspec
from msgspec import Struct

from quarterdeck.model.events import Event, Text, Thinking
from quarterdeck.model.link import Claim, Finish, Report, Resume
from quarterdeck.model.time import now
from quarterdeck.process.files import remove, write_private
from quarterdeck.process.tree import end_marked

BATCH_BYTES = 256 << 10
PIECE_CHARACTERS = 64 << 10


class Progress(Struct):
    """What a runner needs to close an attempt that its predecessor left open."""

    claim: Claim
    project_id: str
    location: str
    issue_id: str
    mark: str
    resume: Resume | None = None
    answers: list[str] = msgspec.field(default_factory=list)


class Spool:
    def __init__(self, folder: Path, progress: Progress, last_event: int = 0) -> None:
        self.progress = progress
        self._folder = folder
        self._seq = last_event
        self._grown = asyncio.Event()
        folder.mkdir(parents=True, exist_ok=True)
        self._events = (folder / "events.jsonl").open("ab")

    @classmethod
    def create(cls, root: Path, progress: Progress, last_event: int) -> "Spool":
        spool = cls(root / "spool" / f"{progress.claim.run}-{progress.claim.attempt}", progress, last_event)
        spool.save_progress()
        return spool

    @classmethod
    def left_in(cls, root: Path) -> list["Spool"]:
        return [cls(folder, progress) for folder, progress in _left_in(root)]

    @property
    def is_finished(self) -> bool:
        return (self._folder / "finish.json").exists()

    def save_progress(self) -> None:
        write_private(self._folder / "progress.json", msgspec.json.encode(self.progress))

    def add(self, event: Event) -> None:
        if isinstance(event, Text | Thinking) and len(event.text) > PIECE_CHARACTERS:
            for start in range(0, len(event.text), PIECE_CHARACTERS):
                self.add(type(event)(event.text[start : start + PIECE_CHARACTERS]))
            return
        self._seq += 1
        event.seq, event.at = self._seq, now()
        self._events.write(msgspec.json.encode(event) + b"\n")
        self._events.flush()
        self._grown.set()

    def finish(self, finish: Finish) -> None:
        write_private(self._folder / "finish.json", msgspec.json.encode(finish))
        self._grown.set()

    async def messages(self) -> AsyncIterator[bytes]:
        """Everything from the start, as it comes, ending with the finish."""
        with (self._folder / "events.jsonl").open("rb") as file:
            while True:
                self._grown.clear()
                if lines := file.readlines(BATCH_BYTES):
                    whole = [
                        msgspec.Raw(line) for line in lines if line.endswith(b"\n")
                    ]  # a crash can cut the last
                    yield msgspec.json.encode(Report(self.progress.claim, whole))  # type: ignore[arg-type]
                    await asyncio.sleep(0)
                elif self.is_finished:
                    break
                else:
                    await self._grown.wait()
        yield (self._folder / "finish.json").read_bytes()

    def close(self) -> None:
        self._events.close()

    def discard(self) -> None:
        self.close()
        remove(self._folder)


def end_orphans(root: Path) -> None:
    """For when no runner is running. The next one delivers their work."""
    for _, progress in _left_in(root):
        end_marked(progress.mark)


def _left_in(root: Path) -> list[tuple[Path, Progress]]:
    files = sorted(root.glob("spool/*/progress.json"))
    return [(file.parent, msgspec.json.decode(file.read_bytes(), type=Progress)) for file in files]
