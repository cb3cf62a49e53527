import logging
from datetime import date, datetime, timedelta

import pytest

from quarterdeck.hub.runs import tallies
from quarterdeck.model import time
from tests.hub.harness import Board, opened
from tests.hub.server import serving


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def database(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/hub.db"
    return request.getfixturevalue("postgres_url")


@pytest.fixture
async def store(database):
    async with opened(database) as store:
        yield store


@pytest.fixture
async def board(store):
    """Has the person ada, the agents bot and pal, and the project APP."""
    return await (await Board.create(store)).furnish()


@pytest.fixture
async def server(database, tmp_path, caplog):
    """An error in the hub's log fails the test."""
    async with serving(database, tmp_path) as server:
        yield server
    assert [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []


@pytest.fixture
async def served_board(server, store):
    """The server's workspace, furnished, through a second store: its writes wake no waiting call."""
    board = await Board(store, server.keys.owner, server.keys.runner).furnish()
    yield board
    await board.check_feed()


@pytest.fixture
def later(monkeypatch):
    """`later(seconds)` moves the hub's clock on."""

    class Clock(datetime):
        ahead = timedelta()

        @classmethod
        def now(cls, zone=None):
            return datetime.now(zone) + cls.ahead

    class Calendar(date):
        @classmethod
        def today(cls):
            return Clock.now().date()

    def move(seconds):
        Clock.ahead += timedelta(seconds=seconds)

    monkeypatch.setattr(time, "datetime", Clock)
    monkeypatch.setattr(tallies, "datetime", Clock)
    monkeypatch.setattr(tallies, "date", Calendar)
    return move
