"""What an attempt has to report, kept on disk until the hub has it. Memory holds none of it, so neither a
hub that is down nor an agent that floods can make the runner grow."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO, FileIO
from pathlib import Path

import msgspec
from msgspec import Struct

from quarterdeck.model.events import Event, Spent, Text, Thinking
from quarterdeck.model.link import Claim, Finish, Report, Resume
from quarterdeck.model.time import now
from quarterdeck.process.files import remove, write_private
from quarterdeck.process.tree import end_marked
from quarterdeck.runner.room import is_disk_full

BATCH_BYTES = 256 << 10
PIECE_CHARACTERS = 64 << 10
# Kept in memory of what a full disk will not take, while the agent is stopped. The hub may share that disk.
OVERFLOW_BYTES = 64 << 10


class Progress(Struct):
    """What a runner needs to close an attempt that its predecessor left open."""

    claim: Claim
    project_id: str
    location: str
    issue_id: str
    mark: str
    resume: Resume | None = None
    answers: list[str] = msgspec.field(default_factory=list)
    ending: Finish | None = None
    """How the conversation ended, once only the delivery is left."""


class Spool:
    def __init__(self, folder: Path, progress: Progress, last_event: int = 0) -> None:
        self.progress = progress
        self.disk_full = asyncio.Event()
        self._folder = folder
        self._seq = last_event
        self._grown = asyncio.Event()
        self._events: FileIO | None = None
        self._overflow = bytearray()
        self._finish: bytes | None = None
        with self._unless_full():
            folder.mkdir(parents=True, exist_ok=True)
            self._events = FileIO(folder / "events.jsonl", "a")
        with suppress(FileNotFoundError):
            self._finish = (folder / "finish.json").read_bytes()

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
        return self._finish is not None

    def save_progress(self) -> None:
        self._save("progress.json", msgspec.json.encode(self.progress))

    def add(self, event: Event) -> None:
        if isinstance(event, Text | Thinking) and len(event.text) > PIECE_CHARACTERS:
            for start in range(0, len(event.text), PIECE_CHARACTERS):
                self.add(type(event)(event.text[start : start + PIECE_CHARACTERS]))
            return
        if len(self._overflow) > OVERFLOW_BYTES and not isinstance(event, Spent):
            return
        self._seq += 1
        event.seq, event.at = self._seq, now()
        rest = line = msgspec.json.encode(event) + b"\n"
        with self._unless_full():
            while rest and self._events and not self._overflow:
                rest = rest[self._events.write(rest) :]
        if rest:
            self._overflow += line
        self._grown.set()

    def finish(self, finish: Finish) -> None:
        self._finish = msgspec.json.encode(finish)
        self._save("finish.json", self._finish)
        self._grown.set()

    async def messages(self) -> AsyncIterator[bytes]:
        """Everything from the start, as it comes, ending with the finish."""
        with (self._folder / "events.jsonl").open("rb") if self._events else BytesIO() as file:
            while True:
                self._grown.clear()
                if lines := file.readlines(BATCH_BYTES):
                    yield self._report(lines)
                    await asyncio.sleep(0)
                elif self._finish:
                    break
                else:
                    await self._grown.wait()
        if self._overflow:
            yield self._report(bytes(self._overflow).splitlines(keepends=True))
        yield self._finish

    def _report(self, lines: list[bytes]) -> bytes:
        whole = [msgspec.Raw(line) for line in lines if line.endswith(b"\n")]  # a crash can cut the last
        return msgspec.json.encode(Report(self.progress.claim, whole))  # type: ignore[arg-type]

    def _save(self, name: str, data: bytes) -> None:
        if self._events:
            with self._unless_full():
                write_private(self._folder / name, data)

    @contextmanager
    def _unless_full(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not is_disk_full(error):
                raise
            self.disk_full.set()

    def close(self) -> None:
        if self._events:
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
