"""The real server on a port of its own, in this process."""

import asyncio
from contextlib import asynccontextmanager

import httpx
import pytest
from websockets.asyncio.client import connect

from quarterdeck.hub.serve import listen, serve

on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)
"""For a test in which the store plays no part of its own."""


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


class Server:
    def __init__(self, address, keys):
        self.address = address
        self.keys = keys
        self.url = f"http://127.0.0.1:{address[1]}"
        self.http = httpx.AsyncClient(base_url=self.url, timeout=20, trust_env=False, verify=False)

    async def post(self, name, /, token=None, **fields):
        return await self.http.post(f"/api/{name}", json=fields, headers=bearer(token or self.keys.owner))

    async def call(self, name, /, **fields):
        response = await self.post(name, **fields)
        assert response.status_code == 200, response.text
        return response.json()

    def socket(self, path, token=None, **options):
        headers = bearer(token) if token else {}
        url = f"ws://127.0.0.1:{self.address[1]}{path}"
        return connect(url, **{"additional_headers": headers, "proxy": None, **options})


@asynccontextmanager
async def serving(database, data):
    ready, stop = asyncio.get_running_loop().create_future(), asyncio.Event()
    with listen(0) as listener:
        task = asyncio.create_task(
            serve(listener, data=data, database=database, owner="ada", on_ready=ready.set_result, stop=stop)
        )
        try:
            await asyncio.wait([ready, task], return_when=asyncio.FIRST_COMPLETED)
            server = Server(listener.getsockname(), task.result() if task.done() else ready.result())
            async with server.http:
                yield server
        finally:
            stop.set()
            await task
