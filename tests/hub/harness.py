"""A hub in this process, with a stand-in for the runner. Every write is checked against the change feed."""

import json
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec
import sqlalchemy as sa

from quarterdeck.hub import housekeeping
from quarterdeck.hub.accounts.devices import Browser
from quarterdeck.hub.accounts.owner import create_workspace
from quarterdeck.hub.accounts.people import Join, join
from quarterdeck.hub.accounts.tokens import redeem_sign_in_code
from quarterdeck.hub.core.access import Caller, Context, Grant, authorize_write, issue_token
from quarterdeck.hub.core.operations import call
from quarterdeck.hub.core.records import KINDS
from quarterdeck.hub.core.store import Store
from quarterdeck.hub.core.vault import Vault
from quarterdeck.hub.features import OPERATIONS
from quarterdeck.hub.migrations import migrate
from quarterdeck.hub.runs import queue, runners
from quarterdeck.hub.runs.tables import leases
from quarterdeck.model.link import Finish, Hello, Report
from quarterdeck.model.time import now


class Replica:
    """What a client holds: the records by id, and a cursor."""

    def __init__(self):
        self.cursor = 0
        self.records = {kind: {} for kind in KINDS}

    def apply(self, page):
        self.cursor = page["cursor"]
        for kind, records in self.records.items():
            records.update((record["id"], record) for record in page[kind])
            for gone in page["removed"]:
                records.pop(gone, None)


class Board:
    """One workspace. `await board.create_issue(title="x")` calls that operation as its owner."""

    def __init__(self, store, owner, runner):
        self.store = store
        self.owner = owner
        self.runner = runner
        self.replica = Replica()
        self.called = set()

    @classmethod
    async def create(cls, store, login="ada"):
        def tokens(transaction):
            owner = create_workspace(transaction, login)
            bearers = (owner, Caller("runner", owner.workspace, owner.name))
            return [issue_token(Context(transaction, owner), bearer) for bearer in bearers]

        return cls(store, *await store.write(tokens))

    async def furnish(self):
        await self.add_project(location="/code/app")
        for name in ("bot", "pal"):
            await self.add_agent(name=name, provider="claude")
        return self

    async def add_person(self, name="grace"):
        """Invites a second member, and gives the token of their browser."""
        args = Join((await self.create_invitation())["code"], name)
        token = await self.store.write(lambda t: join(t, args, Browser("Firefox/150", "http://localhost")))
        await self.check_feed()
        return token

    async def move_to_browser(self):
        """From now on the owner calls with a device's token."""
        code, browser = (await self.create_sign_in_code())["code"], Browser("", "http://localhost")
        self.owner = await self.store.write(lambda t: redeem_sign_in_code(t, code, browser))

    def __getattr__(self, name):
        if name not in OPERATIONS:
            raise AttributeError(name)
        return lambda **fields: self.call(name, **fields)

    async def unchecked(self, name, /, *, token=None, once=None, **fields):
        """For calls that overlap, where no two reads are from one moment. `once` is an idempotency key."""
        body = json.dumps(fields).encode()
        return json.loads(await call(self.store, token or self.owner, name, body, once))

    async def call(self, name, /, **fields):
        try:
            reply = await self.unchecked(name, **fields)
        finally:
            if OPERATIONS[name].writes:
                await self.check_feed()
        self.called.add(name)
        return reply

    async def check_feed(self):
        state = await self.unchecked("get_state")
        while self.replica.cursor < state["cursor"]:
            self.replica.apply(await self.unchecked("get_changes", after=self.replica.cursor))
            if self.replica.cursor > state["cursor"]:  # a server wrote in between
                state = await self.unchecked("get_state")
        for kind, records in self.replica.records.items():
            assert list(records.values()) == state[kind]

    async def as_runner(self, work):
        result = await self.store.write(lambda t: work(authorize_write(t, self.runner, Grant.SERVE)))
        await self.check_feed()
        return result

    async def claim(self, runner="desk"):
        return await self.as_runner(lambda context: queue.claim_next(context, runner))

    async def report(self, start, *events, runner="desk"):
        await self.as_runner(lambda context: queue.record(context, runner, Report(start.claim, list(events))))

    async def finish(self, start, *answers, runner="desk", **fields):
        """Unless told otherwise, the agent has heard just the thread that it started with."""
        heard = start.thread[-1].number if start.thread else 0
        report = msgspec.structs.replace(Finish(start.claim, answers, heard=heard), **fields)
        await self.as_runner(lambda context: queue.finish(context, runner, report))

    async def let_leases_run_out(self, *, was_away=False):
        def expire(transaction):
            transaction.connection.execute(sa.update(leases).values(expires_at=now(-1)))
            housekeeping.sweep(transaction, was_away=was_away)

        await self.store.write(expire)
        await self.check_feed()

    async def tick(self):
        await self.store.write(housekeeping.tick)
        await self.check_feed()

    async def arrive(self, slots=1, room=None):
        await self.as_runner(lambda context: runners.arrive(context, Hello("desk", slots, (), (), room)))

    async def run(self, key="APP-1"):
        """The issue's newest run."""
        return (await self.list_runs(issue=key))[-1]

    async def start(self, agent="bot", **fields):
        """Files an issue for the agent, and claims the next run."""
        await self.create_issue(title="A task", assignee=agent, **fields)
        return await self.claim()

    async def say(self, body, issue="APP-1", **fields):
        return await self.add_comment(issue=issue, body=body, **fields)

    async def summary(self, key="APP-1"):
        """The card's status, then each run as "agent state"."""
        issue = await self.show_issue(key=key)
        return [issue["status"], *(f"{run['agent']} {run['state']}" for run in issue["runs"])]

    async def notices(self):
        return [c for c in (await self.get_state())["comments"] if c["kind"] == "notice"]

    async def rows(self, table):
        return await self.store.read(lambda t: t.connection.execute(sa.select(table)).all())


@asynccontextmanager
async def opened(url):
    store = Store(url, Vault(Path.home() / "secret.key"))
    try:
        await store.write(migrate)
        yield store
    finally:
        store.close()
