"""An ACP agent that works until its checkout has six of its files, and keeps a ledger of all that it did.

The ledger is in its home. A line goes there only once it is true, so whatever it lists must survive.
"""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

FILES, LINES_EACH = 6, 20
NAME = os.urandom(4).hex()
LEDGER = (Path.home() / f"{os.environ['QD_ISSUE']}.ledger").open("ab", buffering=0)


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def say(session, text):
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": f"{text}\n"}}
    send(method="session/update", params={"sessionId": session, "update": update})
    LEDGER.write(f"said {text}\n".encode())


def work(session):
    # As hard to trace as a process can be: no environment, its own session, no parent, and deaf to TERM.
    stray = f"trap '' TERM; env -i PATH=$PATH setsid sleep {sys.argv[1]} >/dev/null 2>&1 &"
    subprocess.run(["sh", "-c", stray], stdin=subprocess.DEVNULL)
    lines = 0
    while True:
        for lines in range(lines + 1, lines + 1 + LINES_EACH):  # noqa: B020
            say(session, f"{NAME} {lines}")
            time.sleep(0.005)
        if len(list(Path().glob("work-*"))) >= FILES:
            return
        file = Path(f"work-{NAME}-{lines}")
        file.write_text(file.name)
        LEDGER.write(f"wrote {file}\n".encode())
        if random.random() < 0.3:
            subprocess.run(f"git add {file} && git commit -qm {file}", shell=True, capture_output=True)


for request in map(json.loads, sys.stdin):
    if request["method"] == "session/prompt":
        work(request["params"]["sessionId"])
    opened = {"sessionId": NAME} if request["method"] == "session/new" else {}
    result = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}, "stopReason": "end_turn"}
    send(id=request.get("id"), result=result | opened)
