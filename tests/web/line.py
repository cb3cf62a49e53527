"""A network that can be cut. Chromium's own offline mode lets WebSockets through."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Line:
    """Forwards `url`, a port of its own, to the hub while `up` is true."""

    def __init__(self, hub_url):
        self._hub = ("127.0.0.1", urlsplit(hub_url).port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._ends = set()
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.up = True
        self.rewrite = bytes
        """Applied to what the hub sends."""
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.up = False
        for end in list(self._ends):
            _hang_up(end)

    def close(self):
        self.cut()
        _hang_up(self._listener)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()

    def _serve(self, browser):
        self._ends.add(browser)
        with suppress(OSError), browser, socket.create_connection(self._hub) as hub:
            if self.up:
                threading.Thread(
                    target=_pump, args=(hub, browser, lambda data: self.rewrite(data)), daemon=True
                ).start()
                _pump(browser, hub)
        self._ends.discard(browser)


def _pump(source, target, rewrite=bytes):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(rewrite(data))
    _hang_up(target)


def _hang_up(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
