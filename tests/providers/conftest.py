import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.providers.driver import Driver
from tests.providers.scripts import Acp, Claude, Codex, replay

PING = {"name": "ping", "description": "Answers pong.", "inputSchema": {"type": "object", "properties": {}}}


@pytest.fixture
async def driver(machine):
    driver = Driver(machine)
    yield driver
    for session in driver.sessions:
        await session.close()


@pytest.fixture(params=[Claude, Codex, Acp])
def cli(request, driver):
    """The words of each family."""
    driver.provider = request.param.provider
    return request.param()


@pytest.fixture
def play(cli, driver, machine):
    """Runs one turn in which the CLI prints these messages."""

    def play(*messages, stderr="", exit=None, **launch):
        script = cli.script(*messages, stderr=stderr, exit=exit)
        return driver.ask("Go", command=replay(machine, script), **launch)

    return play


class PingHandler(BaseHTTPRequestHandler):
    """An MCP server whose one tool answers with the path and the credentials of the call."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        pong = f"pong from {self.path} for {self.headers['Authorization']}"
        results = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "ping", "version": "1"},
            },
            "tools/list": {"tools": [PING]},
            "tools/call": {"content": [{"type": "text", "text": pong}]},
        }
        if "id" not in request:
            self.reply(202)
        elif result := results.get(request["method"]):
            self.reply(200, id=request["id"], result=result)
        else:
            self.reply(200, id=request["id"], error={"code": -32601, "message": "Method not found"})

    def do_GET(self):
        self.reply(405)

    def reply(self, status, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode() if message else b""
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def mcp_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), PingHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
