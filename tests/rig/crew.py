"""A running Quarterdeck on a test's machine, driven as a user drives it."""

import json
import subprocess
import time
from contextlib import suppress

import httpx
import psutil

from tests.rig.agents import SCRIPTED_COMMAND


def eventually(condition, seconds=20):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.02)
    return value


def states(issue):
    return [run["state"] for run in issue["runs"]]


def one_sentence(done):
    """What a command that failed said."""
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    return line


class Crew:
    """`with Crew(machine, repository) as crew` runs `qd up` there, and stops it at the end."""

    def __init__(self, machine, folder, *up_arguments, under=()):
        """`under` is a command that starts the long-lived processes."""
        self._under = under
        self.machine = machine
        self.folder = folder
        self.log = machine.root / "quarterdeck.log"
        self._up_arguments = up_arguments
        self._processes = []

    def __enter__(self):
        self.up()
        return self

    def __exit__(self, *_):
        self.down()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def up(self):
        self.supervisor = self.start("up", "--no-browser", "--port=0", *self._up_arguments)
        eventually(lambda: self.supervisor.poll() is not None or self.run("status").returncode == 0)
        assert self.supervisor.poll() is None, self.log.read_text()
        self.url = self.json("status")["url"]

    def down(self):
        self.run("down")
        for process in self._processes:
            process.wait(30)

    def start(self, *arguments):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*self._under, "qd", *arguments],
                cwd=self.folder,
                env=self.machine.env,
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process

    def run(self, *arguments, env=None, cwd=None, **options):
        environment = self.machine.env | (env or {})
        options = {"capture_output": True, "text": True, "timeout": 120} | options
        return subprocess.run(
            ["qd", *map(str, arguments)], cwd=cwd or self.folder, env=environment, **options
        )

    def qd(self, *arguments, **options):
        """The output of a command that must succeed."""
        done = self.run(*arguments, **options)
        assert done.returncode == 0, f"{arguments} exited with {done.returncode}:\n{done.stderr}"
        return done.stdout

    def json(self, *arguments, **options):
        return json.loads(self.qd(*arguments, "--json", **options))

    def git(self, *arguments):
        return self.machine.run("git", *arguments, cwd=self.folder).strip()

    def http(self, token=None):
        token = token or self.json("token", "create", f"test-{time.time_ns()}")["token"]
        return httpx.Client(base_url=self.url, headers={"Authorization": f"Bearer {token}"}, timeout=70)

    def sign_in_link(self):
        return self.json("open")["url"]

    def add_scripted_agent(self, name="bot", *options):
        self.qd("agent", "add", name, "--provider", "acp", "--command", SCRIPTED_COMMAND, *options)

    def assign(self, script, agent="bot", title="A task"):
        """Files an issue with the script as its body, and gives its key."""
        return self.json("issue", "create", title, "--body", script, "--assign", agent)["key"]

    def show(self, key):
        return self.json("issue", "show", key)

    def wait(self, key):
        return self.json("issue", "wait", key, "--timeout", "100")

    def follow_up(self, key, script):
        self.qd("issue", "comment", key, script)
        return self.wait(key)

    def events(self, run):
        """`run` may be an issue's key, for its newest run."""
        return self.json("run", "log", run)

    def said(self, run):
        return "".join(event["text"] for event in self.events(run) if event["type"] == "text")

    def outputs(self, run):
        return [event["output"] for event in self.events(run) if event["type"] == "tool_result"]

    def notes(self, run):
        return [event["text"] for event in self.events(run) if event["type"] == "note"]

    def wait_for_tool(self, run, number=1):
        eventually(lambda: sum(event["type"] == "tool_use" for event in self.events(run)) >= number)

    def agent_processes(self):
        return [process for process in self.machine.processes() if _environ(process).get("QD_ISSUE")]

    def shared_folder(self):
        """A folder outside the checkout that `bot` and the setup command may write to."""
        folder = self.machine.root / "shared"
        folder.mkdir()
        self.qd("agent", "edit", "bot", "--may-write", folder)
        self.qd("project", "edit", "PRO", "--may-write", folder)
        return folder


def _environ(process):
    with suppress(psutil.Error):
        return process.environ()
    return {}
