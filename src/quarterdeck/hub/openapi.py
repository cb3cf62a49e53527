"""The OpenAPI document, derived from the operations. `python -m quarterdeck.hub.openapi` prints it."""

import json
from typing import Any

import msgspec

from quarterdeck import __version__
from quarterdeck.hub.features import OPERATIONS


class Problem(msgspec.Struct):
    """Why a call failed, in a sentence for people."""

    error: str


def document() -> dict[str, Any]:
    operations = [OPERATIONS[name] for name in sorted(OPERATIONS)]  # not in the order of imports
    types = [
        Problem,
        *(kind for operation in operations for kind in (operation.input, operation.output)),
    ]
    (problem, *schemas), components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    for component in components.values():
        for field in component["properties"].values():
            if field.get("format") == "date-time":
                field.pop("default", None)  # an event's placeholder, which is no time and is never sent
    idempotency_key = {
        "name": "Idempotency-Key",
        "in": "header",
        "description": "Repeating a write with the same key gives the first reply and changes nothing.",
        "schema": {"type": "string", "maxLength": 200},
    }
    paths = {
        f"/api/{operation.name}": {
            "post": {
                "operationId": operation.name,
                "description": operation.description,
                "tags": ["writes" if operation.writes else "reads"],
                "parameters": [idempotency_key] if operation.writes else [],
                "requestBody": _json(request),
                "responses": {
                    "200": {"description": "Done.", **_json(reply)},
                    "default": {"description": "Refused.", **_json(problem)},
                },
            }
        }
        for operation, request, reply in zip(operations, schemas[::2], schemas[1::2], strict=True)
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Quarterdeck", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


if __name__ == "__main__":
    print(json.dumps(document(), indent=1))
