"""Operations as MCP tools, over stateless HTTP.

Tools are all that is served, so this is written out: the SDK would add 0.6 s to the first run and double
the hub's memory. The tests call it with the SDK's client.
"""

from functools import cache
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from quarterdeck import __version__
from quarterdeck.hub.core.access import Caller
from quarterdeck.hub.core.inputs import parse
from quarterdeck.hub.core.operations import call
from quarterdeck.hub.core.store import Store
from quarterdeck.hub.features import OPERATIONS
from quarterdeck.model.errors import Invalid, QuarterdeckError

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
PARSE_ERROR, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32601, -32602


class Params(msgspec.Struct, rename="camel"):
    protocol_version: str = ""
    name: str = ""
    arguments: msgspec.Raw = msgspec.Raw()


class Message(msgspec.Struct):
    method: str | None = None
    id: int | str | UnsetType | None = UNSET
    params: Params | None = None


async def respond(store: Store, token: str | None, caller: Caller, body: bytes) -> dict[str, Any] | None:
    """None for a notification, which gets no reply."""
    try:
        message = parse("message", body, Message)
    except Invalid as error:
        return _error(None, PARSE_ERROR, str(error))
    if message.id is UNSET or message.method is None:
        return None
    params = message.params or Params()
    tools = [name for name, operation in OPERATIONS.items() if operation.tool and caller.may(operation.grant)]
    result: dict[str, Any]
    match message.method:
        case "initialize":
            result = {
                "protocolVersion": params.protocol_version
                if params.protocol_version in VERSIONS
                else VERSIONS[0],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "quarterdeck", "version": __version__},
            }
        case "ping":
            result = {}
        case "tools/list":
            result = {"tools": [_describe(name) for name in tools]}
        case "tools/call" if params.name in tools:
            result = await _call_tool(store, token, params)
        case "tools/call":
            return _error(
                message.id, INVALID_PARAMS, f"No tool {params.name[:80]!r}; yours are: {', '.join(tools)}."
            )
        case _:
            return _error(message.id, METHOD_NOT_FOUND, "Method not found.")
    return {"jsonrpc": "2.0", "id": message.id, "result": result}


async def _call_tool(store: Store, token: str | None, params: Params) -> dict[str, Any]:
    arguments = bytes(params.arguments)
    try:
        reply = await call(store, token, params.name, b"" if arguments == b"null" else arguments)
    except QuarterdeckError as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}
    return {"content": [{"type": "text", "text": reply.decode()}], "isError": False}


@cache
def _describe(name: str) -> dict[str, Any]:
    operation = OPERATIONS[name]
    _, schemas = msgspec.json.schema_components([operation.input])
    return {
        "name": name,
        "description": operation.description,
        "inputSchema": schemas[operation.input.__name__],
        "annotations": {"readOnlyHint": not operation.writes},
    }


def _error(request: int | str | None, code: int, message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request, "error": {"code": code, "message": message}}
