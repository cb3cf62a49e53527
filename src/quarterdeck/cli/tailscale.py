"""Adds the hub to `tailscale serve` on a port of its own, and takes just that away again."""

import json
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

from quarterdeck.cli.output import Json
from quarterdeck.model.errors import Conflict, Invalid, Unreachable

MAC_APP = "/Applications/Tailscale.app/Contents/MacOS/Tailscale"
HTTPS_PORTS = (443, *range(8443, 8463))
PATIENCE_SECONDS = 30


def free_url(current: Json | None) -> str:
    """Never on a port that serves anything else: pages of one origin can act for each other."""
    status = _json("status")
    if status.get("BackendState") != "Running":
        raise Unreachable("Tailscale is not connected; run `tailscale up`.")
    host = ((status.get("Self") or {}).get("DNSName") or "").rstrip(".")
    if host not in (status.get("CertDomains") or ()):
        raise Invalid("This tailnet has no HTTPS; turn on MagicDNS and HTTPS in Tailscale's DNS settings.")
    config = _json("serve", "status")
    if current and _serves(config, current) and urlsplit(current["url"]).hostname == host:
        _, port = _place(current)
        if f"{host}:{port}" in (config.get("AllowFunnel") or {}):
            raise Conflict(f"Funnel has opened port {port} to the internet; run `qd share off` first.")
        return str(current["url"])
    taken = {
        entry.rpartition(":")[2]
        for part in (config, *(config.get("Foreground") or {}).values())
        for table in ("TCP", "AllowFunnel")
        for entry in part.get(table) or ()
    }
    for port in HTTPS_PORTS:
        if str(port) not in taken:
            return f"https://{host}:{port}"
    raise Conflict("`tailscale serve` uses port 443 and those from 8443 to 8462 already; free one.")


def serve(share: Json) -> None:
    _run("serve", "--bg", f"--https={_place(share)[1]}", _target(share))


def unserve(share: Json) -> None:
    if _serves(_json("serve", "status"), share):
        _run("serve", f"--https={_place(share)[1]}", "--set-path=/", "off")


def _serves(config: Json, share: Json) -> bool:
    site = (config.get("Web") or {}).get("{}:{}".format(*_place(share)), {})
    return bool((site.get("Handlers") or {}).get("/", {}).get("Proxy") == _target(share))


def _place(share: Json) -> tuple[str | None, int]:
    url = urlsplit(share["url"])
    return url.hostname, url.port or 443


def _target(share: Json) -> str:
    return f"http://127.0.0.1:{share['port']}"


def _json(*arguments: str) -> Json:
    try:
        return json.loads(_run(*arguments, "--json")) or {}
    except ValueError:
        raise Invalid(
            f"`tailscale {' '.join(arguments)}` printed no JSON; it must be 1.52 or newer."
        ) from None


def _run(*arguments: str) -> str:
    program = shutil.which("tailscale") or (shutil.which(MAC_APP) if sys.platform == "darwin" else None)
    if not program:
        raise Invalid("`tailscale` is not on PATH; install it, or see `qd share --help` for the other ways.")
    command = f"`tailscale {' '.join(arguments)}`"
    try:
        done = subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Unreachable(f"{command} did not end; run it yourself to see what it waits for.") from None
    if done.returncode:
        raise Invalid(f"{command} failed: {' '.join((done.stderr or done.stdout).split())[:500]}")
    return done.stdout
