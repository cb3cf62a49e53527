"""A kept-alive HTTP connection. Importing `http.client` would add a third to the time of a `qd` call."""

import socket
from collections.abc import Mapping
from urllib.parse import urlsplit

from httptools import HttpParserError, HttpResponseParser

from quarterdeck.model.errors import Invalid

CONNECT_SECONDS = 10
REPLY_SECONDS = 90


class Connection:
    def __init__(self, url: str) -> None:
        try:
            self._url = urlsplit(url)
            secure = self._url.scheme == "https"
            # As bytes, which spares loading the codec for international names.
            address = (self._url.hostname or "").encode("ascii"), self._url.port or (443 if secure else 80)
        except ValueError as error:
            raise Invalid(f"{url} is not a hub's address ({error}); check QD_URL.") from None
        self._socket = socket.create_connection(address, CONNECT_SECONDS)  # type: ignore[arg-type]
        if secure:
            import ssl

            self._socket = ssl.create_default_context().wrap_socket(self._socket, server_hostname=address[0])
        self._socket.settimeout(REPLY_SECONDS)

    def post(self, path: str, body: bytes, headers: Mapping[str, str]) -> tuple[int, bytes]:
        fields = {**headers, "Host": self._url.netloc, "Content-Length": len(body)}
        lines = [
            f"POST {self._url.path}{path} HTTP/1.1",
            *(f"{name}: {value}" for name, value in fields.items()),
        ]
        self._socket.sendall("\r\n".join([*lines, "", ""]).encode() + body)
        reply = _Reply()
        parser = HttpResponseParser(reply)
        while not reply.complete:
            if not (received := self._socket.recv(1 << 18)):
                raise ConnectionError("it closed the connection")
            try:
                parser.feed_data(received)
            except HttpParserError:
                raise ConnectionError("what answers there does not speak HTTP") from None
        return parser.get_status_code(), bytes(reply.body)

    def close(self) -> None:
        self._socket.close()


class _Reply:
    """What the parser calls."""

    def __init__(self) -> None:
        self.body = bytearray()
        self.complete = False

    def on_body(self, body: bytes) -> None:
        self.body += body

    def on_message_complete(self) -> None:
        self.complete = True
