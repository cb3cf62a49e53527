"""Calls the hub's operations."""

import json
import os
import time
from contextlib import suppress
from typing import Any

from quarterdeck.client.connection import Connection
from quarterdeck.client.home import find_hub, local_process
from quarterdeck.model.errors import Invalid, Unreachable, for_status

RESTART_SECONDS = 15


class Hub:
    def __init__(self) -> None:
        self.url = ""
        self._connection: Connection | None = None
        self._token = ""

    def call(self, operation: str, /, **fields: object) -> Any:
        try:
            body = json.dumps(fields, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise Invalid("An argument holds bytes that are not UTF-8 text.") from None
        status, reply = self.post(f"/api/{operation}", body)
        if status == 200:
            with suppress(ValueError):
                return json.loads(reply)
        raise for_status(status, self.problem(reply))

    def post(self, path: str, body: bytes) -> tuple[int, bytes]:
        """Waits out a restart of the hub. The idempotency key makes sending again safe."""
        headers = {"Content-Type": "application/json", "Idempotency-Key": os.urandom(16).hex()}
        expected_back = bool(self.url) or "QD_ISSUE" in os.environ
        deadline = None
        while True:
            try:
                connection = self._connection or self._connect()
                return connection.post(path, body, {**headers, "Authorization": f"Bearer {self._token}"})
            except KeyboardInterrupt:
                self._disconnect()  # or the next call would get this one's reply
                raise
            except (Unreachable, OSError) as error:
                self._disconnect()
                deadline = deadline or time.monotonic() + RESTART_SECONDS
                if time.monotonic() < deadline and (expected_back or _is_supervised()):
                    time.sleep(0.05)
                elif isinstance(error, Unreachable):
                    raise
                else:
                    reason = getattr(error, "strerror", None) or error
                    raise Unreachable(
                        f"No hub answers at {self.url} ({reason}); start it with `qd up`."
                    ) from None

    def problem(self, reply: bytes) -> str:
        with suppress(ValueError, KeyError, TypeError):
            if isinstance(sentence := json.loads(reply)["error"], str):
                return sentence
        return f"What answers at {self.url} is not a Quarterdeck hub; check QD_URL."

    def _connect(self) -> Connection:
        _wait_for_start()
        self.url, self._token = find_hub()
        self._connection = Connection(self.url)
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None


def _is_supervised() -> bool:
    up = local_process("up")
    return up is not None and up["pid"] != os.getpid() and "QD_URL" not in os.environ


def _wait_for_start() -> None:
    """While `qd up` is still adding the project and the agents, others would see a half-made board."""
    deadline = time.monotonic() + RESTART_SECONDS
    while _is_supervised() and (local_process("up") or {}).get("starting") and time.monotonic() < deadline:
        time.sleep(0.01)
