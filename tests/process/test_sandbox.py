import asyncio
import os
import pty
import socket
import subprocess
import sys

import msgspec
import pytest

from quarterdeck.process import landlock, sandbox
from quarterdeck.process.sandbox import Policy, command_line, sandbox_gaps, sandbox_name
from tests.rig.no_sandbox import WITHOUT_SANDBOX

CONNECT = r"""python3 -c 'import socket, sys
socket.socket(socket.AF_UNIX).connect(sys.argv[1].replace("@", "\0"))'"""


@pytest.fixture
def sh(machine):
    """Runs in `work`, which is writable, while `secret` is hidden. Paths are below the home folder."""
    for name in ("work", "secret", "open"):
        (machine.home / name).mkdir()
        (machine.home / name / "file").write_text(name)

    def run(script, writable=(), hidden=(), readable=()):
        lists = (("work", *writable), ("secret", *hidden), readable)
        policy = Policy(*(tuple(str(machine.home / path) for path in paths) for paths in lists))
        argv = command_line(["sh", "-ec", script], policy)
        done = subprocess.run(argv, cwd=machine.home / "work", stdout=-1, stderr=subprocess.STDOUT, text=True)
        return done.stdout + ("FAILED" if done.returncode else "")

    return run


@pytest.fixture
def listener(machine):
    with socket.socket(socket.AF_UNIX) as server:
        yield server


def is_gap(words):
    return any(words in gap for gap in sandbox_gaps())


def test_this_system_has_a_sandbox_and_a_policy_is_json():
    assert sandbox_name() == "Landlock"
    policy = Policy(("/a",), ("/b",), ("/b/c",))
    assert msgspec.json.decode(msgspec.json.encode(policy), type=Policy) == policy


def test_ordinary_file_work_is_allowed(sh):
    script = """mkdir -p a/b; cp ../open/file a; mv a/file a/b; ln a/b/file hard; ln -s hard soft; mkfifo pipe
        cat soft; : > hard; rm -r a; echo > /dev/null; head -c1 /dev/urandom > noise
        echo ' out' > /dev/stdout; ls ../secret"""
    assert sh(script) == "open out\nfile\n"


@pytest.mark.parametrize(
    "script",
    [
        "echo x >> ../open/file",
        "python3 -c 'import os; os.truncate(\"../open/file\", 0)'",
        "rm ../open/file",
        "mv ../open/file .",
        "ln ../open/file hard",
        "mkdir ../open/new",
        "ln -s ../open/file soft; echo x > soft",
        "mv ../work ../moved",
        "cat ../secret/file",
        "ln -s ../secret soft; cat soft/file",
        "cat /proc/self/root$HOME/secret/file",
    ],
)
def test_nothing_else_is_changed_and_nothing_hidden_is_read(sh, machine, script):
    assert sh(script).endswith("FAILED")
    assert [(file.name, file.read_text()) for file in (machine.home / "open").iterdir()] == [("file", "open")]


def test_links_beside_a_hidden_folder_do_not_open_it(sh, machine):
    (machine.home / "to-secret").symlink_to("secret")
    (machine.home / "to-parent").symlink_to(machine.root)
    (machine.home / "to-open").symlink_to("open")
    assert sh("cat ../to-open/file") == "open"
    for path in ("secret", "to-secret", "to-parent/home/secret"):
        assert "Permission denied" in sh(f"cat ../{path}/file")


def test_a_hidden_link_hides_what_it_leads_to(sh, machine):
    (machine.home / ".keys").symlink_to("open")
    assert "Permission denied" in sh("cat ../open/file", hidden=[".keys"])


async def test_a_secret_that_is_made_later_is_hidden(sh, machine):
    script = "touch started; until test -e ../later/done; do sleep 0.01; done; cat ../later/in/key"
    running = asyncio.create_task(asyncio.to_thread(sh, script, hidden=["later/in"]))
    while not (machine.home / "work/started").exists():
        await asyncio.sleep(0.01)
    (machine.home / "later/in").mkdir(parents=True)
    for name in ("in/key", "done"):
        (machine.home / "later" / name).touch()
    assert "Permission denied" in await running


def test_the_deepest_path_decides(sh, machine):
    (machine.home / "secret/other").touch()
    assert sh("cat ../secret/file", readable=["secret/file"]) == "secret"
    assert "Permission denied" in sh("cat ../secret/other", readable=["secret/file"])
    assert sh("echo x > ../open/new", writable=["."]) == ""
    assert "Permission denied" in sh("cat ../secret/file", writable=["."])
    assert "Permission denied" in sh("echo x > ../secret/file", writable=["."], readable=["secret"])


def test_a_crowded_public_folder_is_not_gone_through(sh, machine):
    public = machine.home / "public"
    (public / "wanted").mkdir(parents=True)
    (public / "wanted/file").write_text("wanted")
    (public / "loose").write_text("loose")
    public.chmod(0o1777)
    options = {"hidden": ["public/wanted/hidden"]}
    assert sh("cat ../public/loose", **options) == "loose"
    for number in range(landlock.CROWD):
        (public / str(number)).touch()
    assert sh("cat ../public/wanted/file", **options) == "wanted"
    assert "Permission denied" in sh("cat ../public/loose", **options)


def test_a_socket_from_outside_is_closed_until_it_is_granted(sh, machine, listener, monkeypatch):
    monkeypatch.chdir(machine.home / "open")  # the whole path may be too long for a socket
    listener.bind("socket")
    listener.listen()
    assert ("PermissionError" in sh(f"{CONNECT} ../open/socket")) != is_gap("local sockets")
    assert sh(f"{CONNECT} ../open/socket", writable=["open/socket"]) == ""


def test_abstract_sockets_and_processes_outside_are_out_of_reach(sh, listener):
    name = os.urandom(8).hex()
    listener.bind(f"\0{name}")
    listener.listen()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as outsider:
        assert ("PermissionError" in sh(f"{CONNECT} @{name}")) != is_gap("abstract sockets")
        assert ("not permitted" in sh(f"kill -0 {outsider.pid}")) != is_gap("signals")
        assert "Permission denied" in sh(f"cat /proc/{outsider.pid}/environ")


def test_terminals_of_its_own_work_and_the_users_are_closed(sh):
    assert sh('python3 -c \'import pty; pty.spawn(["echo", "inside"])\' < /dev/null') == "inside\n"
    ours, users = pty.openpty()
    try:
        assert sh(f"echo typed > {os.ttyname(users)}").endswith("FAILED") != is_gap("other terminals")
    finally:
        os.close(ours)
        os.close(users)


def test_a_confined_program_runs_on_a_terminal(machine):
    argv = command_line(["sh", "-c", "read word < /dev/tty; echo got $word > /dev/stdout; exit 4"], Policy())
    host = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))"
    done = subprocess.run([sys.executable, "-c", host, *argv], input=b"word\n", capture_output=True)
    assert (done.returncode, done.stdout.split(b"\r\n")[-2]) == (4, b"got word")


def test_root_keeps_no_capability_that_leads_out(sh):
    status = dict(
        line.split(":\t") for line in sh("grep -E 'CapPrm|NoNewPrivs' /proc/self/status").splitlines()
    )
    assert int(status["CapPrm"], 16) & ~landlock.KEPT_CAPABILITIES == 0
    assert status["NoNewPrivs"] == "1"


def test_only_harmless_devices_are_open(sh):
    assert "Permission denied" in sh("true < /dev/kmsg || true < /dev/fuse")


@pytest.mark.parametrize(("abi", "gaps"), [(3, 2), (5, 2), (6, 1), (8, 1)])
def test_an_older_landlock_still_guards_files_and_names_its_gaps(sh, monkeypatch, abi, gaps):
    abi = min(abi, landlock.version())
    monkeypatch.setattr(landlock, "version", lambda: abi)
    assert sh("cat ../open/file; mkdir a; mv file a") == "open"
    assert "Permission denied" in sh("cat ../secret/file")
    assert sum("; Linux " in gap for gap in sandbox_gaps()) >= gaps


def test_a_landlock_that_lets_files_be_emptied_counts_as_none(monkeypatch):
    monkeypatch.setattr(landlock, "version", lambda: 2)
    assert sandbox.sandbox_name.__wrapped__() is None


def test_without_landlock_there_is_no_sandbox_and_a_policy_is_refused(machine):
    script = """
from quarterdeck.process.sandbox import *
print(sandbox_name(), sandbox_gaps(), subprocess.run(command_line(["true"], None)).returncode)
command_line(["true"], Policy())
"""
    done = subprocess.run([*WITHOUT_SANDBOX, sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "None [] 0\n"
    assert "This system has no sandbox" in done.stderr
