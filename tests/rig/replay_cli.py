"""A stand-in for any agent CLI. It answers its nth request with the nth step of a prepared script."""

import json
import pickle
import sys
from pathlib import Path


def is_request(message):
    kinds = ("user", "control_request", "get_state", "get_available_models", "prompt", "steer")
    return ("method" in message and "id" in message) or message.get("type") in kinds


def main():
    if "--version" in sys.argv:
        print("9.9.9")
        return
    script = Path(sys.argv[1])
    steps = pickle.loads(script.read_bytes())
    with script.with_suffix(".input").open("wb", buffering=0) as log:
        for line in sys.stdin.buffer:
            log.write(line)
            if steps and is_request(json.loads(line)):
                stdout, stderr, exit_code = steps.pop(0)
                print(stderr, end="", file=sys.stderr, flush=True)
                sys.stdout.buffer.write(stdout)
                sys.stdout.buffer.flush()
                if exit_code is not None:
                    sys.exit(exit_code)


if __name__ == "__main__":
    main()
