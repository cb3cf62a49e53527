"""One Web Push message: encrypted for the browser (RFC 8291), and signed as this hub's (RFC 8292).

Imported only once a person turns notifications on.
"""

import asyncio
import base64
import time
from urllib.parse import urlsplit

import http_ece
import httpx2
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid02

from quarterdeck.hub.core.vault import Vault
from quarterdeck.hub.inbox.subscriptions import Subscription, from_base64
from quarterdeck.model.errors import Invalid

KEEP_SECONDS = 24 * 3600
SIGNATURE_SECONDS = 12 * 3600
PATIENCE_SECONDS = 15
AUTH_BYTES = 16


def _signing_key(vault: Vault) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(int.from_bytes(vault.derive("web push")), ec.SECP256R1())


def public_key(vault: Vault) -> str:
    point = _signing_key(vault).public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    return base64.urlsafe_b64encode(point).decode().rstrip("=")


def check_keys(subscription: Subscription) -> None:
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), from_base64(subscription.p256dh))
        if len(from_base64(subscription.auth)) != AUTH_BYTES:
            raise ValueError
    except ValueError:
        raise Invalid("The subscription's keys are not a P-256 point and a secret of 16 bytes.") from None


async def send(vault: Vault, to: Subscription, service: str, hub: str, message: bytes) -> int | None:
    """Gives the service's status, or None if it did not answer. `hub` is the address that the device uses."""
    body = http_ece.encrypt(
        message,
        private_key=ec.generate_private_key(ec.SECP256R1()),
        dh=from_base64(to.p256dh),
        auth_secret=from_base64(to.auth),
    )
    claims = {"aud": service, "exp": int(time.time()) + SIGNATURE_SECONDS, "sub": _contact(hub)}
    headers = Vapid02(_signing_key(vault)).sign(claims) | {
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(KEEP_SECONDS),
        "Urgency": "high",
    }
    try:
        async with (
            asyncio.timeout(PATIENCE_SECONDS),
            httpx2.AsyncClient(follow_redirects=False, timeout=None) as client,
            client.stream("POST", to.endpoint, content=body, headers=headers) as response,
        ):
            return response.status_code
    except (httpx2.HTTPError, TimeoutError):
        return None


def _contact(hub: str) -> str:
    """Services demand one, and the hub knows nobody's e-mail address."""
    host = urlsplit(hub).hostname or ""
    return f"https://{host}" if hub.startswith("https:") and "." in host else "mailto:nobody@example.com"
