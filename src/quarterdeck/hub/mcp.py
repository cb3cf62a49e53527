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

MORE = "more"
# Only a client with a replica has a use for these fields.
FOR_REPLICAS = ("id", "rank", "seen", "settled")
# The hub checks these and says what is wrong, so a model need not read them in every session.
UNSAID = ("title", "pattern", "maxLength", "maxItems", "propertyNames", "additionalProperties")


class Params(msgspec.Struct, rename="camel"):
    protocol_version: str = ""
    name: str = ""
    arguments: msgspec.Raw = msgspec.Raw()


class More(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    input: msgspec.Raw = msgspec.Raw()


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
    allowed = [operation for operation in OPERATIONS.values() if caller.may(operation.grant)]
    folded = [operation.name for operation in allowed if operation.folded]
    tools = [operation.name for operation in allowed if operation.tool] + [MORE] * bool(folded)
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
            result = {
                "tools": [_describe_more(folded) if name == MORE else _describe(name) for name in tools]
            }
        case "tools/call" if params.name in tools:
            result = await _call_tool(store, token, params, folded)
        case "tools/call":
            return _error(
                message.id, INVALID_PARAMS, f"No tool {params.name[:80]!r}; yours are: {', '.join(tools)}."
            )
        case _:
            return _error(message.id, METHOD_NOT_FOUND, "Method not found.")
    return {"jsonrpc": "2.0", "id": message.id, "result": result}


async def _call_tool(store: Store, token: str | None, params: Params, folded: list[str]) -> dict[str, Any]:
    arguments = bytes(params.arguments)
    try:
        if params.name == MORE:
            reply = await _call_folded(store, token, parse(f"input of {MORE}", arguments, More), folded)
        else:
            reply = await call(store, token, params.name, b"" if arguments == b"null" else arguments)
    except QuarterdeckError as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}
    return {"content": [{"type": "text", "text": reply.decode()}], "isError": False}


async def _call_folded(store: Store, token: str | None, more: More, folded: list[str]) -> bytes:
    if more.name not in folded:
        raise Invalid(f"There is no {more.name[:80]!r}; choose one of: {', '.join(folded)}.")
    if bytes(more.input) in (b"", b"null"):
        return msgspec.json.encode(_describe(more.name))
    return await call(store, token, more.name, bytes(more.input))


def _describe_more(folded: list[str]) -> dict[str, Any]:
    fields = {"name": {"type": "string", "enum": folded}, "input": {"type": "object"}}
    return {
        "name": MORE,
        "description": "Calls a rarer tool. Without `input`, describes it.",
        "inputSchema": {"type": "object", "properties": fields, "required": ["name"]},
        "annotations": {"readOnlyHint": False},
    }


def _lean(schema: dict[str, Any], components: dict[str, Any]) -> dict[str, Any]:
    """Whole in itself, and without what tells a model nothing."""
    if "$ref" in schema:
        return _lean(components[schema["$ref"].rpartition("/")[2]], components)
    lean = {word: value for word, value in schema.items() if word not in UNSAID}
    if "properties" in lean:
        fields = lean["properties"].items()
        lean["properties"] = {
            name: _lean(part, components) for name, part in fields if name not in FOR_REPLICAS
        }
    if "items" in lean:
        lean["items"] = _lean(lean["items"], components)
    if "anyOf" in lean:
        is_optional = lean.get("default", UNSET) is None
        kinds = [
            _lean(kind, components)
            for kind in lean.pop("anyOf")
            if not (is_optional and kind == {"type": "null"})
        ]
        lean |= kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
    return {
        word: value
        for word, value in lean.items()
        if value not in (None, "", [], (), {}) or word == "properties"
    }


@cache
def _describe(name: str) -> dict[str, Any]:
    operation = OPERATIONS[name]
    _, schemas = msgspec.json.schema_components([operation.input])
    return {
        "name": name,
        "description": operation.description,
        "inputSchema": _lean(schemas[operation.input.__name__], schemas),
        "annotations": {"readOnlyHint": not operation.writes},
    }


def _error(request: int | str | None, code: int, message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request, "error": {"code": code, "message": message}}
