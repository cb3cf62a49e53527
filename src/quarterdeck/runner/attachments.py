"""Copies of an issue's attachments for its agent: outside the checkout, and only while it works."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.link import Start
from quarterdeck.model.records import Attachment
from quarterdeck.process.files import remove
from quarterdeck.runner import brief


class Attachments:
    def __init__(self, folder: Path, start: Start, hub_url: str) -> None:
        self._folder = folder
        self._hub_url = hub_url
        self._token = start.token
        self._known = {attachment.id: attachment for attachment in start.attachments}
        self.announced: set[str] = set()
        """The ids of those that the session has been told of."""
        self._places: dict[str, str] = {}

    def add(self, attachments: Iterable[Attachment]) -> None:
        self._known |= {attachment.id: attachment for attachment in attachments}

    def make_folder(self) -> None:
        """Also when there are none yet: a sandbox cannot be widened once it runs."""
        self.discard()
        self._folder.mkdir(parents=True, exist_ok=True)

    def discard(self) -> None:
        with suppress(OSError):  # a download may still be ending, and delivery must not fail over copies
            remove(self._folder)

    async def fetch(self, prompt: str = "") -> tuple[str, set[str]]:
        """The prompt with a list of those that are not yet announced, and their ids."""
        new = [attachment for id, attachment in self._known.items() if id not in self.announced]
        for attachment in new:
            if attachment.id not in self._places:
                self._places[attachment.id] = await asyncio.to_thread(self._download, attachment)
        listing = brief.attachments([(attachment, self._places[attachment.id]) for attachment in new])
        return "\n\n".join([prompt, *listing]), {attachment.id for attachment in new}

    def _download(self, attachment: Attachment) -> str:
        """Its path, or why it has none."""
        from quarterdeck.client.files import download

        path = self._folder / attachment.id[-10:] / attachment.name
        try:
            path.parent.mkdir(exist_ok=True)
            with path.open("wb") as file:
                download(self._hub_url, self._token, attachment.digest, file)
        except (QuarterdeckError, OSError) as error:
            return f"{attachment.name} could not be fetched ({error}); `qd issue download` tries again"
        return str(path)
