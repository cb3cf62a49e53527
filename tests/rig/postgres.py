"""A real PostgreSQL server that listens on a Unix socket only."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.rig.machine import HOST_ENV


class Postgres:
    def __init__(self, socket_folder):
        self._folder = socket_folder

    def url(self, database):
        return f"postgresql://postgres@/{database}?host={self._folder}"

    @contextmanager
    def database(self):
        name = f"test_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name}")
        try:
            yield self.url(name)
        finally:
            self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def execute(self, statement):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)


def find_programs():
    """The folder with `initdb` and `postgres`. Debian and Homebrew keep it off PATH."""
    on_path = shutil.which("initdb", path=HOST_ENV["PATH"])
    places = ("usr/lib/postgresql/*", "opt/homebrew/opt/postgresql*", "usr/local/opt/postgresql*")
    found = (
        [on_path] if on_path else [file for place in places for file in Path("/").glob(f"{place}/bin/initdb")]
    )
    if not found:
        raise RuntimeError("PostgreSQL is not installed: run scripts/test without --fast.")
    return Path(max(found)).resolve().parent


@contextmanager
def running_postgres():
    programs = find_programs()
    # Not under pytest's folder: only its owner may enter that, and a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="qd-postgres-", dir="/tmp") as folder:
        options = {"cwd": folder, "env": {"LC_ALL": "C"}}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        data, log = Path(folder, "data"), Path(folder, "log")
        initdb = [programs / "initdb", "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)
        postgres = [programs / "postgres", "-D", data, "-k", folder, "-h", "", "-F"]
        with log.open("wb") as output, subprocess.Popen(postgres, stderr=output, **options) as process:
            try:
                while subprocess.run([programs / "pg_isready", "-q", "-h", folder], **options).returncode:
                    assert process.poll() is None, log.read_text()
                    time.sleep(0.05)
                yield Postgres(folder)
            finally:
                process.send_signal(signal.SIGINT)  # does not wait for clients to leave
