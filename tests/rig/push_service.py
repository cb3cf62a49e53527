"""Stands in for a push service and the browser behind it.

It checks the signature and decrypts by RFC 8292 and RFC 8291 themselves, without the hub's libraries.
"""

import base64
import json
import os
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat


def encoded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decoded(text):
    return base64.urlsafe_b64decode(text + "==")


def point(data):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), data)


def subscription_keys():
    """The browser's private key, and what it tells the hub."""
    key = ec.generate_private_key(ec.SECP256R1())
    public = key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    return key, {"p256dh": encoded(public), "auth": encoded(os.urandom(16))}


def decrypt(body, key, keys):
    salt, sender, sealed = body[:16], body[21 : 21 + body[20]], body[21 + body[20] :]
    info = b"WebPush: info\0" + decoded(keys["p256dh"]) + sender
    secret = HKDF(SHA256(), 32, decoded(keys["auth"]), info).derive(key.exchange(ec.ECDH(), point(sender)))
    content_key = HKDF(SHA256(), 16, salt, b"Content-Encoding: aes128gcm\0").derive(secret)
    nonce = HKDF(SHA256(), 12, salt, b"Content-Encoding: nonce\0").derive(secret)
    return json.loads(AESGCM(content_key).decrypt(nonce, sealed, None).rstrip(b"\0").removesuffix(b"\2"))


def signer_and_claims(authorization):
    signed, signature, key = re.fullmatch(r"vapid t=(.+)\.(.+), ?k=(.+)", authorization).groups()
    halves = (int.from_bytes(half) for half in (decoded(signature)[:32], decoded(signature)[32:]))
    point(decoded(key)).verify(utils.encode_dss_signature(*halves), signed.encode(), ec.ECDSA(SHA256()))
    return key, json.loads(decoded(signed.split(".")[1]))


class PushService(ThreadingHTTPServer):
    """Answers with each of `statuses` in turn, then with 201."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key, self.keys = subscription_keys()
        self.subscription = {"endpoint": f"{self.url}/push/abc:123", **self.keys}
        self.statuses, self.received = [], []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        signer, claims = signer_and_claims(self.headers["Authorization"])
        message = decrypt(body, service.key, service.keys)
        self.send_response(service.statuses.pop(0) if service.statuses else 201)
        self.send_header("Location", f"{service.url}/elsewhere")
        self.send_header("Content-Length", "0")
        seen = {"path": self.path, "headers": self.headers, "size": len(body)}
        service.received.append(seen | {"message": message, "signer": signer, "claims": claims})
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def running_push_service():
    with PushService() as service:
        threading.Thread(target=service.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield service
        finally:
            service.shutdown()
