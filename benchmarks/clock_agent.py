"""An ACP agent that says the time, as often as its prompt asks: `[[clock LINES PAUSE]]`."""

import json
import re
import sys
import time

for request in map(json.loads, sys.stdin):
    result = {"protocolVersion": 1, "sessionId": "clock", "stopReason": "end_turn"}
    if request["method"] == "session/prompt":
        lines, pause = re.findall(r"\[\[clock (\d+) ([\d.]+)\]\]", request["params"]["prompt"][0]["text"])[0]
        time.sleep(1)  # for the client to connect, and other agents to start
        for number in range(int(lines)):
            content = {"type": "text", "text": f"{number} {time.time()}\n"}
            update = {
                "sessionId": "clock",
                "update": {"sessionUpdate": "agent_message_chunk", "content": content},
            }
            print(json.dumps({"jsonrpc": "2.0", "method": "session/update", "params": update}), flush=True)
            if float(pause):
                time.sleep(float(pause))
        time.sleep(0.5)
    print(json.dumps({"jsonrpc": "2.0", "id": request.get("id"), "result": result}), flush=True)
