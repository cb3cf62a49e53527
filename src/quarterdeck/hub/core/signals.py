"""Wakes whoever follows a topic. A signal carries no data: followers read the store from their own cursor,
so a slow one costs no memory and misses nothing."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class Signals:
    def __init__(self) -> None:
        self._followers: dict[str, set[asyncio.Event]] = {}
        self.closed = False
        self.count = 0

    @contextmanager
    def follow(self, *topics: str) -> Iterator[asyncio.Event]:
        changed = asyncio.Event()
        for topic in topics:
            self._followers.setdefault(topic, set()).add(changed)
        try:
            yield changed
        finally:
            for topic in topics:
                self._followers[topic].discard(changed)
                if not self._followers[topic]:
                    del self._followers[topic]

    def announce(self, topics: Iterable[str]) -> None:
        self.count += 1
        for topic in topics:
            for changed in self._followers.get(topic, ()):
                changed.set()

    def close(self) -> None:
        """Sends those who wait away, so that the hub can stop."""
        self.closed = True
        self.announce(self._followers)
