"""The environment of agents and of project commands."""

import fnmatch
import os
import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path

from quarterdeck.process.instance import QD

ALLOWED = (
    *("PATH", "SHELL", "USER", "LOGNAME", "LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "COLORTERM", "NO_COLOR"),
    *("TERMINFO*", "LOCALE_ARCHIVE", "XDG_DATA_DIRS", "XDG_CONFIG_DIRS", "DO_NOT_TRACK", "__CF_USER_TEXT_*"),
    *("GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_EXEC_PATH"),
    # Proxies and certificates
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_*", "*_CA_BUNDLE", "GIT_SSL_CA*"),
    *("NODE_EXTRA_CA_CERTS", "NODE_USE_*", "NIX_SSL_CERT_FILE", "DENO_CERT"),
    # Toolchains
    *("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH"),
    *("PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "MAKEFLAGS", "SDKROOT", "DEVELOPER_DIR", "HOMEBREW_PREFIX"),
    *("PYENV_*", "PYTHONPATH", "PYTHONUTF8", "NVM_*", "FNM_DIR", "VOLTA_HOME", "NODE_OPTIONS", "NODE_PATH"),
    *("ASDF_*", "MISE_*_DIR", "RBENV_*", "GEM_HOME", "GEM_PATH", "SDKMAN_DIR", "RUSTUP_*", "RUSTFLAGS"),
    *("GOROOT", "GOFLAGS", "GOTOOLCHAIN", "CGO_*", "JAVA_HOME", "JAVA_TOOL_OPTIONS", "MAVEN_*", "M2_HOME"),
    *("GRADLE_OPTS", "ANDROID_HOME", "ANDROID_SDK_ROOT", "DOTNET_ROOT", "NIX_PATH", "NIX_LD*", "CUDA_HOME"),
    "PLAYWRIGHT_BROWSERS_PATH",
    # Package indexes
    *("PIP_*", "UV_*", "NPM_CONFIG_*", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY"),
    *("GOPROXY", "GOPRIVATE", "GONOPROXY", "GOSUMDB", "GONOSUMDB", "GOINSECURE", "CARGO_HTTP_*"),
    *("CARGO_NET_*", "CARGO_REGISTRIES_*_INDEX"),
    # Windows
    *("SYSTEM*", "WINDIR", "COMSPEC", "PATHEXT", "USERPROFILE", "USERNAME", "*APPDATA", "PROGRAM*"),
)
# They name places of the user's to write to, or let a package be published.
NOT_ALLOWED = (
    *("*_CACHE", "*_CACHE_DIR", "*_STORE_DIR", "NPM_CONFIG_PREFIX", "UV_TOOL_*", "UV_PUBLISH_*"),
    *("UV_PROJECT*", "UV_PYTHON_INSTALL_DIR", "SYSTEMD_*"),
)
# How settings name a variable: `${NAME}`, `"$NAME"`, `{env:NAME}`, `env_key = "NAME"`, `env_vars = [...]`.
_REFERENCE = re.compile(r"""(?:\$\{(?:env:)?|\{env:|["' ]\$(?=\w+["']))([A-Za-z_]\w*)""")
_DECLARATION = re.compile(
    r"""(?:env_key|envKey|_env|env_vars?|env_http_headers)["']?\s*[:=]\s*(\[[^]]*|\{[^}]*|\S+)"""
)
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|_AUTH$", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[^/@\s:]*:([^/@\s]+)@")
SHORTEST_SECRET = 8


def inherited(environ: Mapping[str, str], patterns: Iterable[str]) -> dict[str, str]:
    """What every process gets, and what the patterns name. Never the runner's own token or database."""
    allowed, refused, named = _matcher(ALLOWED), _matcher(NOT_ALLOWED), _matcher(frozenset(patterns))
    return {
        name: value
        for name, value in environ.items()
        if named.match(name) or (allowed.match(name) and not refused.match(name))
        if not name.startswith("QD_")
    }


def named_in(settings: str) -> set[str]:
    declared = (name for value in _DECLARATION.findall(settings) for name in re.findall(r"\w+", value))
    return {*_REFERENCE.findall(settings), *declared}


def own_places(home: Path, temporary: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Also for tools whose settings files may name the user's cache, and for those that ignore HOME."""
    places = {
        "HOME": home,
        "TMPDIR": temporary,
        "TMPPREFIX": temporary / "zsh",
        "CLAUDE_CODE_TMPDIR": temporary,
        "XDG_RUNTIME_DIR": temporary,
        "npm_config_cache": home / ".npm",
        "PIP_CACHE_DIR": home / ".cache/pip",
        "UV_CACHE_DIR": home / ".cache/uv",
        "GOCACHE": home / ".cache/go-build",
        "GOMODCACHE": home / "go/pkg/mod",
        "GOPATH": home / "go",
    }
    java = f'{env.get("JAVA_TOOL_OPTIONS", "")} "-Duser.home={home}" "-Djava.io.tmpdir={temporary}"'
    return {name: str(place) for name, place in places.items()} | {"JAVA_TOOL_OPTIONS": java.lstrip()}


def secrets_among(env: Mapping[str, str], keys: Collection[str]) -> dict[str, str]:
    found = {}
    for name, value in env.items():
        if password := _URL_PASSWORD.search(value):
            found[name] = password[1]
        elif (name in keys or _SECRET_NAME.search(name)) and not os.path.lexists(value):
            found[name] = value
    return found


def install_qd(folder: Path) -> Path:
    """Gives a folder with `qd` alone in it, so that putting it first on PATH hides no other tool.

    Some CLIs drop variables on the way to their shell. This `qd` then still knows that it is inside a run,
    and so never acts as the owner.
    """
    folder.mkdir(parents=True, exist_ok=True)
    script = folder / "qd"
    text = os.fsencode(f'#!/bin/sh\nexport QD_ISSUE="$QD_ISSUE"\nexec {shlex.join(QD)} "$@"\n')
    if not (script.exists() and script.read_bytes() == text):
        script.write_bytes(text)
    script.chmod(0o755)
    return folder


@cache
def _matcher(patterns: tuple[str, ...] | frozenset[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)) or "$^", re.IGNORECASE)
