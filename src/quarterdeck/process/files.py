import os
from pathlib import Path


def write_private(path: Path, data: bytes) -> None:
    """Replaces the file in one step, readable by its owner alone."""
    draft = path.with_name(f"{path.name}.new")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
    draft.replace(path)
