"""qd mcp"""

import json
import sys
from contextlib import suppress

import click

from quarterdeck.client.hub import Hub
from quarterdeck.model.errors import QuarterdeckError

INTERNAL_ERROR = -32603


@click.command()
def mcp() -> None:
    """Offer the board's MCP tools on stdin and stdout."""
    hub = Hub()
    for line in sys.stdin.buffer:
        if line.strip() and (reply := _relay(hub, line)):
            sys.stdout.buffer.write(reply + b"\n")
            sys.stdout.buffer.flush()


def _relay(hub: Hub, line: bytes) -> bytes | None:
    try:
        status, reply = hub.post("/mcp", line)
        if status in (200, 202):
            return reply
        problem = hub.problem(reply)
    except QuarterdeckError as error:
        problem = str(error)
    with suppress(ValueError, KeyError, TypeError):  # only a request has an id, and gets a reply
        error_reply = {"id": json.loads(line)["id"], "error": {"code": INTERNAL_ERROR, "message": problem}}
        return json.dumps({"jsonrpc": "2.0", **error_reply}).encode()
    return None
