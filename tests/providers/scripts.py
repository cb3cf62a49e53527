"""Scripts for the replaying CLI, in each family's words."""

import json
import pickle
import shlex
import sys

from tests.rig.agents import RIG


def step(*messages, stderr="", exit=None):
    """What the CLI does on one request. Bytes go out as they are."""
    lines = (message if isinstance(message, bytes) else json.dumps(message).encode() for message in messages)
    return b"".join(line + b"\n" for line in lines), stderr, exit


def replay(machine, steps):
    """The command of a CLI that follows `steps`."""
    script = machine.root / "script.pickle"
    script.write_bytes(pickle.dumps(list(steps)))
    return shlex.join([sys.executable, "-I", "-S", str(RIG / "replay_cli.py"), str(script)])


def received(machine):
    """What that CLI was sent."""
    return [json.loads(line) for line in (machine.root / "script.input").read_text().splitlines()]


def recorded(name):
    """A real agent's output as steps, each of which ends with a reply."""
    lines = []
    for line in (RIG / "recordings" / f"{name}.jsonl").read_bytes().splitlines():
        lines.append(line)
        if "method" not in json.loads(line):
            yield step(*lines)
            lines = []
    if lines:  # a request that never got its reply
        yield step(*lines)


class Acp:
    provider = "acp"
    handshake = (
        step({"id": 1, "result": {"agentCapabilities": {"loadSession": True}}}),
        step({"id": 2, "result": {"sessionId": "s"}}),
    )
    unknown_request = b'{"id": "r", "method": "terminal/create", "params": {}}'
    verdicts = ("accept", "decline")

    def request(self, id, command):
        call = {"toolCallId": id, "kind": "execute", "title": "Shell", "rawInput": {"command": command}}
        kinds = {"ever": "allow_always", "accept": "allow_once", "decline": "reject_once"}
        options = [{"optionId": name, "kind": kind} for name, kind in kinds.items()]
        return {
            "id": id,
            "method": "session/request_permission",
            "params": {"toolCall": call, "options": options},
        }

    def withdrawal(self, id):
        return {"method": "$/cancel_request", "params": {"requestId": id}}

    def update(self, kind, /, **fields):
        return {
            "method": "session/update",
            "params": {"sessionId": "s", "update": {"sessionUpdate": kind, **fields}},
        }

    def text(self, text):
        return self.update("agent_message_chunk", content={"type": "text", "text": text})

    def thought(self, text):
        return self.update("agent_thought_chunk", content={"type": "text", "text": text})

    def tool(self, output):
        return [
            self.update("tool_call", toolCallId="t", title="ls", kind="execute"),
            self.update("tool_call_update", toolCallId="t", status="completed", rawOutput=output),
        ]

    def end(self, reason="end_turn"):
        return {"id": 3, "result": {"stopReason": reason}}

    def script(self, *messages, **ending):
        return [*self.handshake, step(*messages, **ending)]


class Codex:
    provider = "codex"
    handshake = (
        step({"id": 1, "result": {}}),
        step({"id": 2, "result": {"requiresOpenaiAuth": False}}),
        step({"id": 3, "result": {"thread": {"id": "s"}}}),
    )
    unknown_request = b'{"id": "r", "method": "attestation/generate", "params": {}}'
    verdicts = ("accept", "decline")

    def request(self, id, command):
        wrapped = shlex.join(["/bin/bash", "-lc", command])
        return {"id": id, **self.notice("item/commandExecution/requestApproval", command=wrapped)}

    def withdrawal(self, id):
        return self.notice("serverRequest/resolved", requestId=id)

    def notice(self, method, **params):
        return {"method": method, "params": {"threadId": "s", "turnId": "turn", **params}}

    def text(self, text):
        return self.notice("item/agentMessage/delta", itemId="m", delta=text)

    def thought(self, text):
        return self.notice("item/reasoning/summaryTextDelta", delta=text)

    def tool(self, output):
        item = {"type": "commandExecution", "id": "t", "command": "ls"}
        return [
            self.notice("item/started", item=item),
            self.notice("item/completed", item={**item, "status": "completed", "aggregatedOutput": output}),
        ]

    def end(self, status="completed", **turn):
        return self.notice("turn/completed", turn={"status": status, **turn})

    def script(self, *messages, **ending):
        started = [{"id": 4, "result": {}}, self.notice("turn/started", turn={"id": "turn"})]
        return [*self.handshake, step(*started, *messages, **ending)]


class Claude:
    provider = "claude"
    handshake = (step({"type": "control_response"}),)
    unknown_request = b'{"type": "control_request", "request_id": "r", "request": {"subtype": "novel"}}'
    verdicts = ("allow", "deny")

    def request(self, id, command):
        request = {"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": command}}
        return {"type": "control_request", "request_id": id, "request": request}

    def withdrawal(self, id):
        return {"type": "control_cancel_request", "request_id": id}

    def message(self, kind, *blocks, **fields):
        return {"type": kind, "message": {"id": "m", "content": blocks}, **fields}

    def text(self, text):
        return {"type": "stream_event", "event": {"delta": {"type": "text_delta", "text": text}}}

    def thought(self, text):
        return {"type": "stream_event", "event": {"delta": {"type": "thinking_delta", "thinking": text}}}

    def tool(self, output):
        return [
            self.message(
                "assistant", {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "ls"}}
            ),
            self.message("user", {"type": "tool_result", "tool_use_id": "t", "content": output}),
        ]

    def end(self, **fields):
        return {"type": "result", "subtype": "success", **fields}

    def script(self, *messages, **ending):
        return [*self.handshake, step(*messages, **ending)]
