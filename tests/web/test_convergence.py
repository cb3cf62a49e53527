"""The web app's replica, run in Node against a real hub. The tests are in web/src/sync/sync.hub.ts."""

import asyncio
import json

import pytest

from tests.hub.server import serving
from tests.rig.machine import HOST_ENV
from tests.web.test_types import NODE, WEB

pytestmark = pytest.mark.slow

SEEDS = HOST_ENV.get("QD_TEST_SEEDS", "[1, 2]")


async def test_replicas_converge_and_lose_nothing(machine, tmp_path):
    async with serving(None, tmp_path) as server:
        await server.call("add_project", location="/code/app")
        joining = {"code": (await server.call("create_invitation"))["code"], "name": "grace"}
        (second,) = (await server.http.post("/api/join", json=joining)).cookies.values()
        tokens = json.dumps([server.keys.owner, second])
        env = machine.env | {"VITE_HUB": server.url, "VITE_TOKENS": tokens, "VITE_SEEDS": SEEDS}
        vitest = await asyncio.create_subprocess_exec(
            NODE, WEB / "node_modules" / "vitest" / "vitest.mjs", "run", "--mode=hub", cwd=WEB, env=env
        )
        assert await vitest.wait() == 0
