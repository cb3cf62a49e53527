"""Checks the user's certificate as a browser will, so that a mistake shows here and not on the phone."""

import ssl
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509

from quarterdeck.model.errors import Invalid

MAX_FILE_BYTES = 1 << 20


def tls_context(certificate: str, key: str, host: str) -> ssl.SSLContext:
    _check(certificate, host)
    _read("key", key)

    def refuse_passphrase() -> str:
        raise Invalid(f"The key {key} has a passphrase, and the hub starts unattended; give one without.")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, refuse_passphrase)
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "KEY_TYPE_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise Invalid(f"The key {key} does not belong to the certificate {certificate}.") from None
        if error.reason:
            raise Invalid(f"The certificate {certificate} cannot be used: {error.reason}.") from None
        raise Invalid(f"{key} holds no private key in PEM form.") from None
    except OSError as error:  # a renewal is replacing the files just now
        raise Invalid(f"Cannot read the certificate or its key: {error.strerror}.") from None
    return context


def _read(what: str, path: str) -> bytes:
    file = Path(path)
    try:
        if not file.is_absolute() or not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
            raise Invalid(f"The {what} {path[:200]!r} is not the full path of a file under 1 MiB.")
        return file.read_bytes()
    except OSError as error:
        raise Invalid(f"Cannot read the {what} {path[:200]!r}: {error.strerror}.") from None


def _check(path: str, host: str) -> None:
    try:
        leaf = x509.load_pem_x509_certificates(_read("certificate", path))[0]
        names = [
            str(name.value).lower()
            for extension in leaf.extensions
            if isinstance(extension.value, x509.SubjectAlternativeName)
            for name in extension.value
            if isinstance(name, x509.DNSName | x509.IPAddress)
        ]
    except (ValueError, x509.InvalidVersion, x509.DuplicateExtension, x509.UnsupportedGeneralNameType):
        raise Invalid(f"{path} holds no certificate in PEM form (-----BEGIN CERTIFICATE-----).") from None
    if leaf.not_valid_after_utc < datetime.now(UTC):
        raise Invalid(f"The certificate {path} expired on {leaf.not_valid_after_utc:%Y-%m-%d}; renew it.")
    if leaf.not_valid_before_utc > datetime.now(UTC):
        start = f"{leaf.not_valid_before_utc:%Y-%m-%d %H:%M} UTC"
        raise Invalid(f"The certificate {path} is not valid until {start}; check this machine's clock.")
    if host not in names and f"*.{host.partition('.')[2]}" not in names:
        covered = ", ".join(names[:5]) or "no host (it has no subjectAltName)"
        raise Invalid(f"The certificate {path} is for {covered}, and not for {host}.")
