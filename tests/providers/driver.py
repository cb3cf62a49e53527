"""Opens sessions as the runner does, and keeps their events."""

import asyncio

from msgspec.structs import replace

from quarterdeck.model.events import Spent, Text, Usage
from quarterdeck.providers.catalog import load_catalog
from quarterdeck.providers.session import Launch
from quarterdeck.providers.start import open_session


class Driver:
    def __init__(self, machine):
        self.machine = machine
        self.cwd = machine.repository("a checkout.1")
        self.provider = "acp"
        self.sessions = []
        self.events = []

    async def open(self, **launch):
        """Events start afresh with each session."""
        self.events = []
        defaults = {"provider": load_catalog()[self.provider], "cwd": self.cwd, "env": self.machine.env}
        self.sessions.append(await open_session(Launch(**defaults | launch), self.events.append))
        return self.sessions[-1]

    async def ask(self, text, **launch):
        """One turn in a session of its own."""
        session = await self.open(**launch)
        try:
            return await session.prompt(text)
        finally:
            await session.close()

    def row(self, **keys):
        """The provider, as a user's own table would change it."""
        return replace(load_catalog()[self.provider], **keys)

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def text(self):
        return "".join(event.text for event in self.of(Text))

    @property
    def spent(self):
        return sum((event.usage for event in self.of(Spent)), Usage())


class Person:
    """Is asked for leave. Gives `verdict` at once, or without one waits for the test to set an answer."""

    def __init__(self, verdict=None):
        self.verdict = verdict
        self.requests = []
        self.answers = []

    async def __call__(self, request):
        self.requests.append(request)
        if self.verdict is not None:
            return self.verdict
        self.answers.append(asyncio.get_running_loop().create_future())
        return await self.answers[-1]


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)
