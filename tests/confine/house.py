"""A user's home with Quarterdeck's data in it, and agents that run there."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from quarterdeck.confine.quarters import Tenant, quarters_for
from quarterdeck.process.tree import ProcessTree
from quarterdeck.providers.catalog import Provider

TOOL = Provider(
    id="tool",
    name="Tool",
    family="acp",
    state=(".tool", ".tool.json"),
    state_variables={"TOOL_HOME": ".tool"},
    login=(".tool/auth.json",),
    keys=("TOOL_API_KEY",),
    variables=("TOOL_*",),
)
RIVAL = Provider(id="rival", name="Rival", family="acp", state=(".rival",), login=(".rival/auth.json",))


class Ran(NamedTuple):
    code: int
    output: str


class House:
    def __init__(self, machine):
        self.home = machine.home
        self.data = Path(machine.env["QD_HOME"])
        self.checkout = machine.repository(self.data / "issues" / "PRO-1")

    def write(self, path, text="made-up"):
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def home_of(self, name="bot"):
        return self.data / "homes" / name

    def quarters(self, name="bot", **options):
        usual = {
            "checkout": self.checkout,
            "provider": TOOL,
            "catalog": [TOOL, RIVAL],
            "own_data": [self.data],
        }
        return quarters_for(Tenant(name=name, home=self.home_of(name), **usual | options))

    async def sh(self, quarters, script):
        argv = ["sh", "-ec", f"exec 2>&1\n{script}"]
        tree = await ProcessTree.start(argv, cwd=self.checkout, env=quarters.env, policy=quarters.policy)
        try:
            tree.close_input()
            output = b"\n".join([line async for line in tree.lines()])
            return Ran(await tree.wait(), output.decode())
        finally:
            await tree.stop()

    async def run(self, script, **options):
        async with self.quarters(**options) as quarters:
            return await self.sh(quarters, script)

    async def output(self, script, **options):
        """Of a script that must succeed."""
        ran = await self.run(script, **options)
        assert ran.code == 0, ran.output
        return ran.output


async def soon(condition):
    async with asyncio.timeout(5):
        while not condition():
            await asyncio.sleep(0.01)
