import json
from contextlib import asynccontextmanager

import httpx2
import jsonschema
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.hub.server import bearer

SHARED = {
    *("list_members", "list_projects", "list_issues", "show_issue", "get_diff", "read_events"),
    "search_issues",
    *("create_issue", "add_comment", "more"),
}


@asynccontextmanager
async def connected(server, token):
    async with (
        httpx2.AsyncClient(headers=bearer(token), trust_env=False, verify=False) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http)) as client,
    ):
        yield client


async def test_each_caller_is_offered_its_own_tools_with_whole_schemas(server, served_board):
    expected = {
        server.keys.owner: SHARED
        | {"update_issue", "assign_issue", "cancel_runs", "list_inbox", "mark_inbox"},
        (await served_board.start()).token: SHARED | {"ask_person"},
        server.keys.runner: set(),
    }
    for token, names in expected.items():
        async with connected(server, token) as client:
            tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == names
        for tool in tools:
            jsonschema.Draft202012Validator.check_schema(tool.input_schema)
            assert tool.input_schema["type"] == "object"
            assert "$ref" not in json.dumps(tool.input_schema)


async def test_an_agent_works_the_board(server, served_board):
    async with connected(server, (await served_board.start()).token) as client:
        await client.call_tool("add_comment", {"body": "Half done"})
        issue = json.loads((await client.call_tool("show_issue")).content[0].text)
        refused = await client.call_tool("show_issue", {"key": "APP-9"})
    assert [(comment["author"], comment["body"]) for comment in issue["comments"]] == [("bot", "Half done")]
    assert refused.is_error
    assert "no issue 'APP-9'" in refused.content[0].text


async def test_rarer_operations_are_described_and_called_through_one_tool(server, served_board):
    async def more(token, **arguments):
        async with connected(server, token) as client:
            return (await client.call_tool("more", arguments)).content[0].text

    owner, agent = server.keys.owner, (await served_board.start()).token
    edits = {"edits": [{"key": "APP-1", "due": "2027-03-01"}]}
    schema = json.loads(await more(owner, name="update_issues"))["inputSchema"]
    jsonschema.validate(edits, schema)
    assert "due" in schema["properties"]["edits"]["items"]["properties"]
    await more(owner, name="update_issues", input=edits)
    assert json.loads(await more(agent, name="count_issues", input={"due_from": "2027-03-01"}))["total"] == 1
    assert "There is no 'update_issues'" in await more(agent, name="update_issues", input=edits)
    assert "There is no 'create_token'" in await more(owner, name="create_token", input={"name": "x"})


async def test_bad_messages_get_errors(server):
    async def send(body):
        return (await server.http.post("/mcp", content=body, headers=bearer(server.keys.owner))).json()

    call = b'{"id": 1, "method": "tools/call", "params": {"name": "%s", "arguments": %s}}'
    for body in (b"{", b"[]", b'{"method": "\xff"}', call % (b"list_issues", b"[" * 100_000)):
        assert (await send(body))["error"]["code"] == -32700
    assert (await send(b'{"id": 1, "method": "resources/list"}'))["error"]["code"] == -32601
    assert (await send(call % (b"create_token", b'{"name": "x"}')))["error"]["code"] == -32602
    for arguments in (b"[]", b'{"limit": 1e999}', b'{"label": "\xff"}', b'{"label": "\\u0000"}'):
        assert (await send(call % (b"list_issues", arguments)))["result"]["isError"]
    assert not (await send(call % (b"list_issues", b"null")))["result"]["isError"]
