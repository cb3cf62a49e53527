"""The demo's agent. It speaks ACP like a real one, and really edits, tests and commits, but by a script."""

import json
import subprocess
import sys
import time
import uuid
from pathlib import Path
from typing import Any

from quarterdeck.demo.story import STORIES, Edit, Story

PACE_SECONDS = 0.03
LABEL = "\n\n*Scripted demo agent: no model was called.*"


class ScriptedAgent:
    def __init__(self) -> None:
        self._session = ""

    def handle(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        if method == "initialize":
            return {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
        self._session = params.get("sessionId") or str(uuid.uuid4())
        if method != "session/prompt":
            return {"sessionId": self._session}
        self._take_turn(params["prompt"][0]["text"])
        return {"stopReason": "end_turn"}

    def _take_turn(self, prompt: str) -> None:
        issue = json.loads(subprocess.check_output(["qd", "issue", "show", "--json"]))
        story = next((story for story in STORIES if story.title == issue["title"]), None)
        asked = any(comment["kind"] == "question" for comment in issue["comments"])
        if story and story.question and not asked:
            self._say("One thing is open before I change anything.")
            self._shell("qd", "issue", "ask", story.question)
        elif story and not issue["branch"]:
            self._play(story)
        else:
            request = prompt.strip().rpartition("\n\n")[2] if issue["branch"] else issue["title"]
            self._take_note(issue["key"], request)

    def _play(self, story: Story) -> None:
        self._say("Let me see how this is laid out before I change it.", kind="agent_thought_chunk")
        self._shell("cat", story.edits[0].file)
        self._say(story.plan)
        for edit in story.edits:
            self._edit(edit)
        passed = self._shell(sys.executable, "-m", "unittest", shown="python3 -m unittest")
        self._shell("git", "commit", "-am", story.title)
        self._say(f"{story.result} The tests {'pass' if passed else 'fail'}.{LABEL}")

    def _take_note(self, key: str, request: str) -> None:
        self._say("My script does not cover this, so I will write it down.")
        notes = Path("NOTES.md")
        notes.touch()
        self._edit(Edit(notes.name, notes.read_text(), f"{notes.read_text()}- {key}: {request}\n"))
        self._shell("git", "add", notes.name)
        self._shell("git", "commit", "-m", "Note a request")
        self._say(f"A real agent would have done that. I added it to `NOTES.md`.{LABEL}")

    def _edit(self, edit: Edit) -> None:
        file = Path(edit.file)
        file.write_text(file.read_text().replace(edit.old, edit.new, 1))
        self._tool("edit", edit.file, {"path": edit.file, "new": edit.new}, "Saved.", ok=True)

    def _shell(self, *argv: str, shown: str | None = None) -> bool:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        command = shown or subprocess.list2cmdline(argv)
        self._tool("execute", command, {"command": command}, done.stdout, ok=not done.returncode)
        return not done.returncode

    def _tool(self, kind: str, title: str, arguments: object, output: str, *, ok: bool) -> None:
        call = str(uuid.uuid4())
        self._update("tool_call", toolCallId=call, kind=kind, title=title, rawInput=arguments)
        time.sleep(10 * PACE_SECONDS)
        content = [{"type": "content", "content": {"type": "text", "text": output}}]
        self._update(
            "tool_call_update", toolCallId=call, status="completed" if ok else "failed", content=content
        )

    def _say(self, text: str, kind: str = "agent_message_chunk") -> None:
        for word in text.split(" "):
            self._update(kind, content={"type": "text", "text": f"{word} "})
            time.sleep(PACE_SECONDS)

    def _update(self, kind: str, /, **fields: object) -> None:
        _send(
            method="session/update",
            params={"sessionId": self._session, "update": {"sessionUpdate": kind, **fields}},
        )


def _send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


if __name__ == "__main__":
    agent = ScriptedAgent()
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            _send(id=request["id"], result=agent.handle(request["method"], request.get("params", {})))
