"""What a repository's lock files say about how to set it up and check it."""

import hashlib
import json
import re
from pathlib import Path
from typing import NamedTuple


class Commands(NamedTuple):
    setup: str | None
    check: str | None


# For each ecosystem, the first file that is present decides.
_ECOSYSTEMS: tuple[dict[str, Commands], ...] = (
    {
        "pnpm-lock.yaml": Commands("pnpm install --frozen-lockfile", "pnpm test"),
        "bun.lock": Commands("bun install --frozen-lockfile", "bun run test"),
        "bun.lockb": Commands("bun install --frozen-lockfile", "bun run test"),
        "yarn.lock": Commands("yarn install --frozen-lockfile", "yarn test"),
        "package-lock.json": Commands("npm ci", "npm test"),
    },
    {
        "uv.lock": Commands("uv sync --frozen", "uv run pytest"),
        "poetry.lock": Commands("POETRY_VIRTUALENVS_IN_PROJECT=1 poetry install", "poetry run pytest"),
        "pdm.lock": Commands("pdm sync", "pdm run pytest"),
        "Pipfile.lock": Commands("PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev", "pipenv run pytest"),
        "requirements.txt": Commands(
            "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt", ".venv/bin/python -m pytest"
        ),
    },
    {"Cargo.lock": Commands("cargo fetch --locked", "cargo test")},
    {"go.sum": Commands("go mod download", "go test ./...")},
    {"Gemfile.lock": Commands("bundle install", "bundle exec rake")},
    {"composer.lock": Commands("composer install", None)},
    {"mix.lock": Commands("mix deps.get", "mix test")},
)
_MANIFESTS = (
    "package.json",
    "pyproject.toml",
    "setup.py",
    "Cargo.toml",
    "go.mod",
    "pom.xml",
    "Package.resolved",
)
_TASK_FILES = {b"make": b"Makefile", b"just": b"justfile", b"task": b"Taskfile.yml"}
_NAMES = "|".join(
    re.escape(name) for name in (*_MANIFESTS, *(name for files in _ECOSYSTEMS for name in files))
)
_DEPENDENCY_FILE = re.compile(rf"(?:{_NAMES}|.*\.lock|.*\.lockfile|requirements.*\.txt)".encode())


def propose(folder: Path) -> Commands:
    found = []
    for files in _ECOSYSTEMS:
        commands = next((commands for name, commands in files.items() if (folder / name).is_file()), None)
        if commands and "package-lock.json" in files and not _has_test_script(folder):
            commands = commands._replace(check=None)
        if commands and "yarn install" in (commands.setup or "") and _is_yarn_berry(folder):
            commands = commands._replace(setup="yarn install --immutable")
        found += [commands] if commands else []
    setup = " && ".join(commands.setup for commands in found if commands.setup)
    check = " && ".join(commands.check for commands in found if commands.check)
    return Commands(setup or None, check or None)


def fingerprint(command: str, index_listing: bytes) -> str:
    """Changes with the command, and with any lock file, manifest or file that the command names in
    `git ls-files -z --stage`."""
    digest = hashlib.sha256(command.encode())
    named = set(re.findall(rb"[\w.-]+", command.encode()))
    named |= {file for tool, file in _TASK_FILES.items() if tool in named}
    for entry in index_listing.split(b"\0"):
        name = entry[max(entry.rfind(b"/"), entry.find(b"\t")) + 1 :]
        if name in named or _DEPENDENCY_FILE.fullmatch(name):
            digest.update(entry)
    return digest.hexdigest()


def _is_yarn_berry(folder: Path) -> bool:
    with (folder / "yarn.lock").open("rb") as file:
        return b"__metadata:" in file.read(1024)


def _has_test_script(folder: Path) -> bool:
    try:
        return (
            "no test specified" not in json.loads((folder / "package.json").read_bytes())["scripts"]["test"]
        )
    except (OSError, ValueError, KeyError, TypeError):
        return False
