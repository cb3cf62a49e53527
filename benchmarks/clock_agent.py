"""An ACP agent that says the time: `[[clock LINES PAUSE]]`, or `[[clock until cancelled]]`."""

import json
import re
import sys
import time


def say_the_time(number):
    update = {
        "sessionUpdate": "agent_message_chunk",
        "content": {"type": "text", "text": f"{number} {time.time()}\n"},
    }
    params = {"sessionId": "clock", "update": update}
    print(json.dumps({"jsonrpc": "2.0", "method": "session/update", "params": params}), flush=True)


def tell_the_time(lines, pause):
    time.sleep(1)  # for the client to connect, and other agents to start
    for number in range(lines):
        say_the_time(number)
        if pause:
            time.sleep(pause)
    time.sleep(0.5)


for request in map(json.loads, sys.stdin):
    result = {"protocolVersion": 1, "sessionId": "clock", "stopReason": "end_turn"}
    if request["method"] == "session/prompt":
        lines, pause = re.findall(r"\[\[clock (\w+) ([\w.]+)\]\]", request["params"]["prompt"][0]["text"])[0]
        if lines == "until":
            say_the_time(0)
            sys.stdin.readline()
            say_the_time(1)
            result["stopReason"] = "cancelled"
        else:
            tell_the_time(int(lines), float(pause))
    print(json.dumps({"jsonrpc": "2.0", "id": request.get("id"), "result": result}), flush=True)
