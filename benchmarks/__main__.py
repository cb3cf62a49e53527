import argparse
import os
import platform
import subprocess

from benchmarks import agent_start, chaos, commands, footprint, pressure, search, streaming, tracker, web

BENCHMARKS = {
    module.__name__.rpartition(".")[2]: module
    for module in (agent_start, streaming, commands, search, tracker, web, footprint, pressure, chaos)
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; default: all")
names = parser.parse_args().names or list(BENCHMARKS)
if unknown := set(names) - BENCHMARKS.keys():
    parser.error(f"there is no benchmark {unknown.pop()!r}")

git = subprocess.check_output(["git", "version"], text=True).strip()
print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, Python {platform.python_version()}, {git}\n")
print("| What | Measured | Target |\n|---|---|---|")
for name in names:
    for row in BENCHMARKS[name].measure():
        print(f"| {' | '.join(row)} |", flush=True)
