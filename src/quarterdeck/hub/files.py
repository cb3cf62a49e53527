"""The content of attachments: streamed to and from the hub's disk, where its SHA-256 names it."""

import asyncio
import errno
import hashlib
import logging
import os
import re
import time
from collections.abc import AsyncIterator
from pathlib import Path

import msgspec
from starlette.requests import Request
from starlette.responses import FileResponse, Response

from quarterdeck.hub.accounts.owner import every_workspace
from quarterdeck.hub.board.attachments import UNUSED_SECONDS, Upload, forget_unused, note_upload
from quarterdeck.hub.board.tables import attachments
from quarterdeck.hub.core.access import Grant, authorize, authorize_write
from quarterdeck.hub.core.records import new_id
from quarterdeck.hub.core.store import Store, Transaction
from quarterdeck.hub.guard import cookie_name, token_of
from quarterdeck.model.errors import NotFound, TooLarge, Unreachable
from quarterdeck.model.files import MAX_FILE_BYTES, OPAQUE, TOO_LARGE
from quarterdeck.model.records import Attachment
from quarterdeck.process.files import flush_folder

SWEEP_SECONDS = 600

# Told by the content, never by the name or the sender. SVG is not here, because it can hold scripts.
_RASTER_IMAGES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"....ftypavi[fs]",
}
_INERT = {
    "content-security-policy": "sandbox",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",  # nothing may stay in a browser that signs out
}

log = logging.getLogger(__name__)


class Files:
    """A file comes or goes only under its workspace's write lock, so the disk agrees with the store."""

    def __init__(self, store: Store, folder: Path) -> None:
        self._store = store
        self._folder = folder

    async def upload(self, request: Request) -> Response:
        token = token_of(request)
        await self._store.read(lambda transaction: authorize(transaction, token, Grant.CONTRIBUTE))
        if int(request.headers.get("content-length", 0)) > MAX_FILE_BYTES:
            raise TooLarge(TOO_LARGE)
        draft = self._folder / f"{new_id()}.part"
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            upload = await _receive(request.stream(), draft)
            await self._store.write(lambda transaction: self._keep(transaction, token, upload, draft))
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise Unreachable("The hub's disk is full; free some space, then try again.") from None
        finally:
            draft.unlink(missing_ok=True)
        return Response(msgspec.json.encode(upload), media_type="application/json")

    async def download(self, request: Request) -> Response:
        token, digest = _readers_token(request), request.path_params["digest"]

        def find(transaction: Transaction) -> tuple[Attachment, Path]:
            context = authorize(transaction, token, Grant.READ)
            found = attachments.all(context, digest=digest) if digest.isalnum() else []
            if not found:
                raise NotFound("No attachment has this content; it may have been removed.")
            return found[-1], self._folder / context.caller.workspace / found[-1].digest

        attachment, path = await self._store.read(find)
        if not path.exists():
            raise NotFound("This file is missing from the hub's `files` folder; attach it again.")
        return FileResponse(
            path,
            headers=_INERT,
            media_type=attachment.media_type,
            filename=attachment.name,
            content_disposition_type="attachment" if attachment.media_type == OPAQUE else "inline",
        )

    async def keep_tidy(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            try:
                await self._store.write(self.sweep)
            except (Unreachable, OSError) as error:
                log.warning("Cannot remove unused files: %s", error)

    def sweep(self, transaction: Transaction) -> None:
        for context in every_workspace(transaction):
            context.lock()
            for digest in forget_unused(context):
                (self._folder / context.caller.workspace / digest).unlink(missing_ok=True)
        for draft in self._folder.glob("*.part"):  # of a hub that was killed
            if draft.stat().st_mtime < time.time() - UNUSED_SECONDS:
                draft.unlink()

    def _keep(self, transaction: Transaction, token: str | None, upload: Upload, draft: Path) -> None:
        context = authorize_write(transaction, token, Grant.CONTRIBUTE)
        note_upload(context, upload)
        folder = self._folder / context.caller.workspace
        folder.mkdir(exist_ok=True)
        draft.replace(folder / upload.digest)
        flush_folder(folder)


async def _receive(chunks: AsyncIterator[bytes], draft: Path) -> Upload:
    digest, size, head = hashlib.sha256(), 0, b""
    with draft.open("xb") as file:
        async for chunk in chunks:
            if (size := size + len(chunk)) > MAX_FILE_BYTES:
                raise TooLarge(TOO_LARGE)
            head += chunk[: 16 - len(head)]
            digest.update(chunk)
            await asyncio.to_thread(file.write, chunk)
        file.flush()
        await asyncio.to_thread(os.fsync, file.fileno())
    kinds = (kind for kind, start in _RASTER_IMAGES.items() if re.match(start, head, re.DOTALL))
    return Upload(digest.hexdigest(), size, next(kinds, OPAQUE))


def _readers_token(request: Request) -> str | None:
    """An image or a link sends no Origin, but the browser says whether our page or the person asked."""
    is_ours = request.headers.get("sec-fetch-site") in ("same-origin", "none")
    return token_of(request) or (request.cookies.get(cookie_name(request)) if is_ours else None)
