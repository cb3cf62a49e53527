"""Sends and fetches the content of attachments, a piece at a time."""

import hashlib
import http.client
import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO
from urllib.parse import urlsplit

from quarterdeck.client.connection import REPLY_SECONDS
from quarterdeck.model.errors import Unreachable, for_status
from quarterdeck.model.files import FILES_PATH

PIECE_BYTES = 1 << 18


def upload(url: str, token: str, file: BinaryIO) -> str:
    """Gives the digest by which it can be attached."""
    with _request(url, token, "POST", FILES_PATH, file) as reply:
        digest: str = json.load(reply)["digest"]
    return digest


def download(url: str, token: str, digest: str, file: BinaryIO) -> None:
    received = hashlib.sha256()
    with _request(url, token, "GET", f"{FILES_PATH}/{digest}") as reply:
        while piece := reply.read(PIECE_BYTES):
            received.update(piece)
            file.write(piece)
    if received.hexdigest() != digest:
        raise Unreachable("The file arrived cut short or damaged; try again, or attach it anew.")


@contextmanager
def _request(
    url: str, token: str, method: str, path: str, body: BinaryIO | None = None
) -> Iterator[http.client.HTTPResponse]:
    hub = urlsplit(url)
    kind = http.client.HTTPSConnection if hub.scheme == "https" else http.client.HTTPConnection
    headers = {"Authorization": f"Bearer {token}"}
    if body:
        headers["Content-Length"] = str(os.fstat(body.fileno()).st_size)
    try:
        with closing(kind(hub.netloc, timeout=REPLY_SECONDS, blocksize=PIECE_BYTES)) as connection:
            connection.request(method, hub.path + path, body, headers)
            reply = connection.getresponse()
            if reply.status != 200:
                is_ours = reply.headers.get_content_type() == "application/json"
                problem = (
                    json.load(reply)["error"] if is_ours else f"{url} answered with status {reply.status}."
                )
                raise for_status(reply.status, problem)
            yield reply
    except (http.client.HTTPException, ConnectionError, TimeoutError) as error:
        raise Unreachable(f"The connection to {url} broke ({error}); try again.") from None
