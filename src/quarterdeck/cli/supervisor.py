"""Keeps one hub and one runner going, as separate processes."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable

from quarterdeck.cli.output import say
from quarterdeck.client.home import home, local_process
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.process.instance import QD, STOP_SECONDS, STOP_SIGNALS

START_SECONDS = 60
STEADY_SECONDS = 10
LONGEST_PAUSE_SECONDS = 10


class Stopped(Exception):
    pass


class Child:
    def __init__(self, name: str, arguments: list[str], env: dict[str, str]) -> None:
        self.name = name
        self.arguments = arguments
        self._env = env
        self._pause = 0.0
        self._due: float | None = None
        self._start()

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def revive(self) -> None:
        """Restarts at once after a steady run, and more slowly each time when it keeps dying."""
        now = time.monotonic()
        if self.exit_code is None:
            return
        if self._due is None:
            steady = now - self._started > STEADY_SECONDS
            self._pause = 0 if steady else min(self._pause * 2 + 0.1, LONGEST_PAUSE_SECONDS)
            self._due = now + self._pause
            say(
                f"The {self.name} ended with code {self.exit_code}; starting it again.", err=True, fg="yellow"
            )
        if now >= self._due:
            self._start()

    def stop(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(STOP_SECONDS - 5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _start(self) -> None:
        argv = [*QD, self.name, "--supervised", *self.arguments]
        self._process = subprocess.Popen(argv, cwd=home(), env=self._env, stdin=subprocess.DEVNULL)
        self._started, self._due = time.monotonic(), None


class Supervisor:
    def __init__(self, *, port: int | None, database: str | None, slots: int, demo: bool) -> None:
        self._stopping = False
        for number in STOP_SIGNALS:
            signal.signal(number, self._request_stop)
        env = {**os.environ, "QD_HOME": str(home())}
        self._both = ["--demo"] if demo else []
        ports = [] if port is None else [f"--port={port}"]
        # In a variable, because any user of this machine can read a command line.
        self._hub = Child("hub", self._both + ports, {**env, "QD_DATABASE": database or ""})
        self._runner = Child("runner", [*self._both, f"--slots={slots}"], env)

    def wait_for_hub(self) -> None:
        self.wait_until(lambda: local_process("hub") is not None)
        if card := local_process(
            "hub"
        ):  # after a restart, browsers and agents must find it in the same place
            self._hub.arguments = [*self._both, f"--port={card['url'].rpartition(':')[2]}"]

    def wait_until(self, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if self._stopping:
                raise Stopped
            if self._hub.exit_code is not None or self._runner.exit_code is not None:
                sys.exit(1)  # it has said why
            if time.monotonic() > deadline:
                raise QuarterdeckError(
                    f"Quarterdeck did not start within {START_SECONDS} s; try `qd doctor`."
                )
            time.sleep(0.005)

    def keep_going(self) -> None:
        while not self._stopping:
            time.sleep(0.1)
            if not self._stopping:
                self._hub.revive()
                self._runner.revive()

    def stop(self) -> None:
        self._runner.stop()  # first, so that it can still report its runs
        self._hub.stop()

    def _request_stop(self, *_: object) -> None:
        self._stopping = True
