#!/usr/bin/env python3
"""Stands in for the `tailscale` program, after its manual and the JSON of its serve settings.

It forwards nothing. ~/tailscale.json has `status`, the settings as `serve`, and the `calls` so far.
"""

import json
import sys
from pathlib import Path

file = Path.home() / "tailscale.json"
state = json.loads(file.read_text())
state["calls"].append(sys.argv[1:])
file.write_text(json.dumps(state))
flags = dict(word[2:].partition("=")[::2] for word in sys.argv[1:] if word.startswith("--"))
serve = state["serve"]

match [word for word in sys.argv[1:] if not word.startswith("--")]:
    case ["status"] if "json" in flags:
        print(json.dumps(state["status"]))
    case ["serve", "status"] if "json" in flags:
        print(json.dumps(serve))
    case ["serve", _] if state.get("denied"):
        sys.exit("sending serve config: Access denied: serve config denied")
    case ["serve", target] if target == "off" or "bg" in flags:
        port = flags.get("https", "443")
        site = f"{state['status']['Self']['DNSName'].rstrip('.')}:{port}"
        handlers = serve.setdefault("Web", {}).setdefault(site, {"Handlers": {}})["Handlers"]
        serve.setdefault("TCP", {})[port] = {"HTTPS": True}
        if target != "off":
            handlers[flags.get("set-path", "/")] = {"Proxy": target}
        else:
            for path in [flags["set-path"]] if "set-path" in flags else list(handlers):
                del handlers[path]
        if not handlers:
            del serve["Web"][site], serve["TCP"][port]
        file.write_text(json.dumps(state))
    case _:
        sys.exit("The stand-in does not know this command.")
