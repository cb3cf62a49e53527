"""Reads the MCP servers of an `.mcp.json`, as Claude Code, Cursor and VS Code write it."""

import json

from quarterdeck.cli.arguments import read_text
from quarterdeck.cli.output import Json
from quarterdeck.model.errors import Invalid

HTTP_SPELLINGS = ("streamable-http", "streamable_http", "streamableHttp")


def read_servers(file: str) -> Json:
    try:
        found = json.loads(read_text(file))
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{file} is not JSON: {error}.") from None
    servers = found.get("mcpServers", found.get("servers", found)) if isinstance(found, dict) else None
    if not (isinstance(servers, dict) and all(isinstance(server, dict) for server in servers.values())):
        raise Invalid(f'{file} must hold an object such as {{"mcpServers": {{"NAME": {{"command": ...}}}}}}.')
    return {
        name: _checked(file, name, server)
        for name, server in servers.items()
        if not server.pop("disabled", False)
    }


def _checked(file: str, name: str, server: Json) -> Json:
    import msgspec

    from quarterdeck.model.records import ToolServer

    if server.get("type") in HTTP_SPELLINGS:
        server["type"] = "http"
    try:
        msgspec.convert(server, ToolServer)
    except msgspec.ValidationError as error:
        known = ", ".join(ToolServer.__struct_fields__)
        raise Invalid(
            f"In {file}, the server {name!r} is not valid: {error}. It may have: {known}."
        ) from None
    return server
