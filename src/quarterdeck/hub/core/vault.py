"""Encrypts stored secrets, with a key that is kept apart from the database."""

import hashlib
import hmac
import os
import secrets
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from quarterdeck.model.errors import Invalid
from quarterdeck.process.files import write_private

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

NONCE_BYTES = 12
SHORTEST_KEY = 32


class Vault:
    def __init__(self, key_file: Path) -> None:
        """Hubs that share a database share QD_SECRET_KEY instead."""
        key = os.environ.get("QD_SECRET_KEY", "").encode()
        if not key and not key_file.exists():
            write_private(key_file, secrets.token_hex(32).encode())
        self._key = (key or key_file.read_bytes()).strip()
        if len(self._key) < SHORTEST_KEY:
            source = "QD_SECRET_KEY" if key else key_file
            raise Invalid(f"{source} must hold at least {SHORTEST_KEY} random characters.")

    @cached_property
    def _cipher(self) -> "AESGCM":
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM  # most hubs store no secret

        return AESGCM(hashlib.sha256(self._key).digest())

    def derive(self, purpose: str) -> bytes:
        """A key of 32 bytes for something else, which then needs no storing."""
        return hmac.digest(self._key, purpose.encode(), "sha256")

    def seal(self, owner: str, plain: bytes) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plain, owner.encode())

    def open(self, owner: str, sealed: bytes) -> bytes | None:
        """None if it was sealed with another key, or for another owner."""
        from cryptography.exceptions import InvalidTag

        try:
            return self._cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], owner.encode())
        except InvalidTag:
            return None
