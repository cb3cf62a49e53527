"""A process with everything that it starts."""

import asyncio
import errno
import os
import secrets
import shutil
import signal
import socket
import time
from collections.abc import AsyncIterator, Mapping, Sequence, Set
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from quarterdeck.process.sandbox import HAS_WARDEN, WARDEN, Policy, command_line, warden_options

# Agent CLIs put their commands in other process groups, and a command may outlive its parent.
# Where there is no warden to inherit those, or it was killed, an inherited variable still identifies them.
MARK_VARIABLE = "QD_PROCESS_MARK"
MAX_LINE_BYTES = 64 << 20
STDERR_TAIL_BYTES = 8192
GRACE_SECONDS = 1.25
"""A little more than the warden's, so that it is done before it would be killed itself."""

_started_ahead: dict[str, tuple["ProcessTree", socket.socket]] = {}


def new_mark() -> str:
    return secrets.token_hex(8)


class ProcessTree:
    def __init__(self, process: asyncio.subprocess.Process, mark: str) -> None:
        self._process = process
        self._mark = mark
        self._remembered: set[psutil.Process] = set()
        self._stderr = b""
        self._stderr_reader = asyncio.create_task(self._keep_stderr_tail())

    @classmethod
    async def start(
        cls,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        mark: str | None = None,
        policy: Policy | None = None,
    ) -> "ProcessTree":
        """Raises OSError if the program cannot be run.

        Store `mark` beforehand to be able to call `end_marked` after a crash.
        """
        mark = mark or new_mark()
        if not HAS_WARDEN:
            if policy and not shutil.which(
                cwd / argv[0] if os.sep in argv[0] else argv[0], path=env.get("PATH")
            ):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), argv[0])
            return await cls._spawn(command_line(argv, policy), cwd, env, mark)
        variables = (f"env={name}={value}" for name, value in {**env, MARK_VARIABLE: mark}.items())
        order = [f"cwd={Path(cwd).absolute()}", *variables, *warden_options(policy), "--", *argv, "end"]
        if any("\0" in word for word in order):
            raise ValueError("embedded null byte")
        if mark in _started_ahead and not _started_ahead[mark][0]._root:  # someone has ended it
            await cls.dismiss(mark)
        tree, line = _started_ahead.pop(mark) if mark in _started_ahead else await cls._start_warden(mark)
        with line:
            try:
                loop = asyncio.get_running_loop()
                await loop.sock_sendall(line, b"".join(os.fsencode(word) + b"\0" for word in order))
                line.shutdown(socket.SHUT_WR)
                if problem := await loop.sock_recv(line, 1024):
                    number, _, reason = problem.decode().partition(" ")
                    raise OSError(int(number), reason, argv[0])
            except BaseException:
                await tree.stop()
                raise
        return tree

    @classmethod
    async def _start_warden(cls, mark: str) -> tuple["ProcessTree", socket.socket]:
        ours, wardens = socket.socketpair()
        ours.setblocking(False)
        env = {name: os.environ[name] for name in ("HOME", "LD_LIBRARY_PATH") if name in os.environ}
        with wardens, ExitStack() as unless_started:
            unless_started.enter_context(ours)
            tree = await cls._spawn(
                [*WARDEN, str(wardens.fileno())], Path(os.sep), env, mark, wardens.fileno()
            )
            unless_started.pop_all()
        return tree, ours

    @classmethod
    async def start_ahead(cls) -> str:
        """Gives a mark whose first `start` does not have to wait for a warden. `dismiss` it afterwards."""
        mark = new_mark()
        if HAS_WARDEN:
            _started_ahead[mark] = await cls._start_warden(mark)
        return mark

    @staticmethod
    async def dismiss(mark: str) -> None:
        if unused := _started_ahead.pop(mark, None):
            unused[1].close()
            await unused[0].stop()

    @classmethod
    async def _spawn(
        cls, argv: Sequence[str], cwd: Path, env: Mapping[str, str], mark: str, *inherited: int
    ) -> "ProcessTree":
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *argv,
            cwd=cwd,
            env={**env, MARK_VARIABLE: mark},
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
            pass_fds=inherited,
        )
        return cls(process, mark)

    @property
    def stderr_tail(self) -> str:
        return self._stderr.decode(errors="replace")

    @property
    def mark_variable(self) -> dict[str, str]:
        """For a program that builds its commands' environment afresh."""
        return {MARK_VARIABLE: self._mark}

    def write(self, data: bytes) -> None:
        """Never waits, so a large prompt cannot deadlock against a child that is itself writing."""
        assert self._process.stdin
        if not self._process.stdin.is_closing():
            self._process.stdin.write(data)

    def close_input(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    async def lines(self) -> AsyncIterator[bytes]:
        """Lines of stdout without their ends. What a line holds past MAX_LINE_BYTES is cut off."""
        assert self._process.stdout
        pending = bytearray()
        while chunk := await self._process.stdout.read(1 << 16):
            *complete, rest = chunk.split(b"\n")
            for line in complete:
                yield bytes(pending) + line[: MAX_LINE_BYTES - len(pending)]
                pending.clear()
            pending += rest[: MAX_LINE_BYTES - len(pending)]
            await asyncio.sleep(0)  # a flood of output must not hold up heartbeats or a cancel
        if pending:
            yield bytes(pending)

    async def wait(self) -> int:
        """The first process's exit code, also while something that it started holds its pipes open."""
        exited = asyncio.ensure_future(self._process.wait())
        try:
            while self._process.returncode is None:
                await asyncio.wait([exited], timeout=0.1)
        finally:
            exited.cancel()
        return self._process.returncode

    async def remember_members(self) -> None:
        """Call before asking the first process to end. Only a warden can trace an orphan without the mark."""
        if not HAS_WARDEN:
            self._remembered = await asyncio.to_thread(_members, self._mark, self._root, self._remembered)

    async def stop(self) -> None:
        """Returns once no process of the tree is left. Safe to call again."""
        if HAS_WARDEN and self._root:
            with suppress(ProcessLookupError):
                os.kill(self._root, signal.SIGTERM)  # it needs no search to know whom to end
        await asyncio.to_thread(end_marked, self._mark, self._root, self._remembered)
        await self.wait()
        self.close_input()
        await asyncio.wait([self._stderr_reader], timeout=GRACE_SECONDS)
        # Pipes with unread output would stay open, and asyncio has no public way to close them.
        self._process._transport.close()  # type: ignore[attr-defined]

    @property
    def _root(self) -> int | None:
        return self._process.pid if self._process.returncode is None else None

    async def _keep_stderr_tail(self) -> None:
        assert self._process.stderr
        while chunk := await self._process.stderr.read(1 << 16):
            self._stderr = (self._stderr + chunk)[-STDERR_TAIL_BYTES:]


def end_marked(mark: str, root: int | None = None, known: Set[psutil.Process] = frozenset()) -> None:
    """Ends every process that carries the mark or descends from one that does: TERM, then KILL."""
    deadline = time.monotonic() + GRACE_SECONDS
    asked: set[psutil.Process] = set()
    while alive := _members(mark, root, asked | known):
        for process in alive:
            with suppress(psutil.Error):
                if time.monotonic() > deadline:
                    process.kill()
                elif process not in asked:
                    process.terminate()
        if time.monotonic() > deadline + 5:
            return  # what KILL has not ended by now is stuck in the kernel, or is another user's
        asked |= alive
        root = None
        time.sleep(0.005)


def _members(mark: str, root: int | None, known: Set[psutil.Process]) -> set[psutil.Process]:
    found: list[psutil.Process] = []
    children: dict[int, list[psutil.Process]] = {}
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            with process.oneshot():
                if pid == os.getpid() or process.status() == psutil.STATUS_ZOMBIE:
                    continue
                children.setdefault(process.ppid(), []).append(process)
            if pid == root or process in known or process.environ().get(MARK_VARIABLE) == mark:
                found.append(process)
    for process in found:
        found += children.pop(process.pid, [])
    return set(found)
