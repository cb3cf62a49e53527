"""Writes an attempt's events to its spool, with secrets masked."""

from collections.abc import Mapping

from quarterdeck.model.events import Event, Text, Thinking
from quarterdeck.model.masking import Mask
from quarterdeck.runner.spool import Spool

_FREE_TEXT = ("text", "summary", "input", "output")


class Scribe:
    def __init__(self, spool: Spool) -> None:
        self.mask = Mask({})
        self._spool = spool
        self._secrets: dict[str, str] = {}
        self._held: Text | Thinking | None = None

    def hide(self, secrets: Mapping[str, str]) -> None:
        self._secrets |= secrets
        self.mask = Mask(self._secrets)

    def add(self, event: Event) -> None:
        """A secret can come in several pieces, so words that may begin one wait for the next event."""
        if type(event) is not type(self._held):
            self.flush()
        if isinstance(event, Text | Thinking):
            event.text, rest = self.mask.split((self._held.text if self._held else "") + event.text)
            self._held = type(event)(rest) if rest else None
            if not event.text:
                return
        else:
            for name in _FREE_TEXT:
                if hasattr(event, name):
                    setattr(event, name, self.mask(getattr(event, name)))
        self._spool.add(event)

    def flush(self) -> None:
        held, self._held = self._held, None
        if held:
            self._spool.add(type(held)(self.mask(held.text)))
