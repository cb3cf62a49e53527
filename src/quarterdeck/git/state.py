"""A checkout's records on disk. With json, because it can write file names that are not text."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from quarterdeck.process.files import write_private

T = TypeVar("T")


def save(path: Path, value: object) -> None:
    write_private(path, json.dumps(msgspec.to_builtins(value)).encode())


def load(path: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), kind)
    except FileNotFoundError:
        return None
