"""Fills `${NAME}` and `${NAME:-default}` in an agent's MCP servers, which CLIs do only in their own files."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from quarterdeck.model.records import ToolServer
from quarterdeck.providers.session import ProviderError

_REFERENCE = re.compile(r"\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}")


def variables_named(servers: Mapping[str, ToolServer]) -> list[str]:
    return [name for name, _ in _REFERENCE.findall(repr(servers))]


def filled(servers: Mapping[str, ToolServer], env: Mapping[str, str]) -> dict[str, ToolServer]:
    return {name: _filled(name, server, env) for name, server in servers.items()}


def _filled(name: str, server: ToolServer, env: Mapping[str, str]) -> ToolServer:
    def value(reference: re.Match[str]) -> str:
        if (found := env.get(reference[1]) or reference[2]) is None:
            raise ProviderError(
                "provider",
                f"The MCP server {name} needs the variable {reference[1]}; "
                f"give it with `qd agent edit NAME --env {reference[1]}=VALUE`.",
            )
        return found

    def fill(text: str) -> str:
        return _REFERENCE.sub(value, text)

    return replace(
        server,
        command=server.command and fill(server.command),
        url=server.url and fill(server.url),
        args=tuple(map(fill, server.args)),
        env={key: fill(text) for key, text in server.env.items()},
        headers={key: fill(text) for key, text in server.headers.items()},
    )
