"""An ACP agent with no model: it carries out the directives in its prompt, in order.

docs/testing.md lists them. Standard library only, so that it starts fast.
"""

import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
import zlib
from pathlib import Path

VERBS = "sh|ask|say|think|mcp|burst|flood|spend|hang|exit|fail|once|recall"
DIRECTIVE = re.compile(rf"\[\[({VERBS})(?: (.*?))?\]\](?!\])", re.DOTALL)
SESSIONS = Path.home() / ".scripted-agent"
USAGE = {"inputTokens": 100, "cachedReadTokens": 20, "outputTokens": 10, "totalTokens": 110}


class Refusal(Exception):
    """Becomes a JSON-RPC error. Its arguments are the code and the message."""


def send(**message):
    sys.stdout.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
    sys.stdout.flush()


class Agent:
    def __init__(self):
        self.cancelled = threading.Event()
        self.replies = queue.SimpleQueue()

    def handle(self, method, params):
        match method:
            case "initialize":
                can = {"loadSession": True, "mcpCapabilities": {"http": True}}
                return {"protocolVersion": 1, "agentCapabilities": can}
            case "session/new":
                SESSIONS.mkdir(exist_ok=True)
                session = os.urandom(8).hex()
                (SESSIONS / session).write_text("0")
                return self.enter(session, params)
            case "session/load":
                if not (SESSIONS / params["sessionId"]).exists():
                    raise Refusal(-32002, "Session not found")
                result = self.enter(params["sessionId"], params)
                self.say("Words from an earlier turn.")  # a load replays the history
                return result
            case "session/set_model":
                return {}
            case "session/prompt":
                return self.prompt("".join(block["text"] for block in params["prompt"]))
        raise Refusal(-32601, "Method not found")

    def enter(self, session, params):
        self.session, self.cwd, self.servers = session, params["cwd"], params["mcpServers"]
        return {"sessionId": session}

    def prompt(self, text):
        self.prompts = int((SESSIONS / self.session).read_text()) + 1
        (SESSIONS / self.session).write_text(str(self.prompts))
        with (Path.home() / "prompts.jsonl").open("ab", buffering=0) as log:  # one write, as agents share it
            entry = {"session": self.session, "cwd": self.cwd, "text": text, "at": time.time()}
            log.write(json.dumps(entry).encode() + b"\n")
        self.has_spoken = False
        self.extra_tokens = 0
        for verb, rest in DIRECTIVE.findall(text):
            getattr(self, verb)(rest)
            if self.cancelled.is_set():
                return {"stopReason": "cancelled"}
        if not self.has_spoken:
            self.say("Done.")
        return {"stopReason": "end_turn", "usage": self.turn_usage(USAGE)}

    def turn_usage(self, usage):
        """Like many agents' figures, each covers the turn so far."""
        return usage | {key: usage.get(key, 0) + self.extra_tokens for key in ("inputTokens", "totalTokens")}

    def update(self, kind, /, **fields):
        send(
            method="session/update",
            params={"sessionId": self.session, "update": {"sessionUpdate": kind, **fields}},
        )

    def use_tool(self, kind, title, arguments, run, asks=False):
        id = os.urandom(4).hex()
        self.update(
            "tool_call", toolCallId=id, kind=kind, title=title, rawInput=arguments, status="in_progress"
        )
        output, failed = run() if not asks or self.is_allowed(id) else ("Not allowed.", True)
        content = [{"type": "content", "content": {"type": "text", "text": output}}]
        self.update(
            "tool_call_update", toolCallId=id, status="failed" if failed else "completed", content=content
        )

    def is_allowed(self, id):
        options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")]
        params = {"sessionId": self.session, "toolCall": {"toolCallId": id}, "options": options}
        send(id=id, method="session/request_permission", params=params)
        return self.replies.get()["result"]["outcome"].get("optionId") == "allow_once"

    def say(self, text):
        self.has_spoken = True
        self.update("agent_message_chunk", content={"type": "text", "text": text})

    def think(self, text):
        self.update("agent_thought_chunk", content={"type": "text", "text": text})

    def burst(self, count):
        for number in range(int(count)):
            self.say(f"line {number}\n")

    def flood(self, megabytes):
        chunk = ("x" * 127 + "\n") * 128
        for _ in range(round(float(megabytes) * (1 << 20) / len(chunk))):
            if not self.cancelled.is_set():
                self.say(chunk)

    def spend(self, rest):
        tokens, _, dollars = rest.partition(" ")
        self.extra_tokens += int(tokens)
        fields = {"usage": self.turn_usage({"outputTokens": 0})}
        if dollars:  # a cost covers the whole session
            file = SESSIONS / f"{self.session}.cost"
            total = float(dollars) + (float(file.read_text()) if file.exists() else 0)
            file.write_text(str(total))
            fields["cost"] = {"amount": total, "currency": "USD"}
        self.update("usage_update", **fields)

    def once(self, directive):
        place = os.environ.get("QD_ISSUE", self.cwd)  # an issue's runs may get different checkouts
        mark = SESSIONS / f"once-{zlib.crc32(f'{place} {directive}'.encode())}"
        if not mark.exists():
            mark.touch()
            verb, _, rest = directive.partition(" ")
            getattr(self, verb)(rest)

    def recall(self, _):
        self.say(f"Prompts in this session: {self.prompts}")

    def hang(self, _):
        self.cancelled.wait()

    def exit(self, code):
        print("The scripted agent was told to exit.", file=sys.stderr, flush=True)
        os._exit(int(code))

    def fail(self, rest):
        status, _, seconds = rest.partition(" ")
        reset = f" Try again in {seconds}s." if seconds else ""
        if status == "quota":
            raise Refusal(429, f"You have reached your usage limit.{reset}")
        words = {"401": "Invalid API key.", "429": "Rate limit reached."}
        raise Refusal(int(status), words.get(status, "Internal error.") + reset)

    def ask(self, command):
        self.sh(command, asks=True)

    def sh(self, command, asks=False):
        def run():
            # Like the real CLIs: in a group of its own, which a cancel does not reliably end.
            shell = subprocess.Popen(
                ["sh", "-c", command],
                cwd=self.cwd,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            while not self.cancelled.is_set():
                try:
                    return shell.communicate(timeout=0.05)[0].decode(errors="replace"), shell.returncode != 0
                except subprocess.TimeoutExpired:
                    continue
            return "Cancelled.", True

        self.use_tool("execute", command, {"command": command}, run, asks)

    def mcp(self, rest):
        tool, _, arguments = rest.partition(" ")
        call = {"name": tool, "arguments": json.loads(arguments or "{}")}
        self.use_tool("other", tool, call["arguments"], lambda: call_mcp(self.servers[0], call))


def call_mcp(server, call):
    from http.client import HTTPConnection  # slow to import, and most prompts do without it
    from urllib.parse import urlsplit

    url = urlsplit(server["url"])
    headers = {header["name"]: header["value"] for header in server["headers"]}
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    connection = HTTPConnection(url.netloc)
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    connection.request("POST", url.path, json.dumps(request), headers)
    response = connection.getresponse()
    body = response.read().decode()
    if response.status != 200 or not (result := json.loads(body).get("result")):
        return f"HTTP {response.status}: {body}", True
    return "\n".join(block["text"] for block in result["content"]), result.get("isError", False)


def read_input(agent, requests):
    for line in sys.stdin.buffer:
        message = json.loads(line)
        if "method" not in message:
            agent.replies.put(message)
        elif message["method"] == "session/cancel":
            agent.cancelled.set()
        else:
            agent.cancelled.clear()
            requests.put(message)
    os._exit(0)


def main():
    agent, requests = Agent(), queue.SimpleQueue()
    threading.Thread(target=read_input, args=(agent, requests), daemon=True).start()
    while request := requests.get():
        try:
            send(id=request["id"], result=agent.handle(request["method"], request["params"]))
        except Refusal as refusal:
            send(id=request["id"], error=dict(zip(("code", "message"), refusal.args, strict=True)))
        except Exception as error:  # a mistake in a directive, or a server that is not there
            send(id=request["id"], error={"code": -32603, "message": repr(error)})


if __name__ == "__main__":
    main()
