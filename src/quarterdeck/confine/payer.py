"""Whether a subscription or an API key pays for a CLI's work."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from quarterdeck.confine.places import UserHome
from quarterdeck.confine.state import State, survey
from quarterdeck.confine.tokens import is_subscription, secrets_in
from quarterdeck.model.events import Payer
from quarterdeck.process.seatbelt import keychain_has
from quarterdeck.providers.catalog import Provider

CHOOSES_A_KEY = re.compile(r"(selected(Auth)?Type|_login_method|_auth_method)\W+[\w-]*api")
COMMENT_LINE = re.compile(rb"\n[ \t]*(#|//).*")
NAMES_A_KEY = re.compile(r"""(?:env_key|envKey|api_?key_env\w*)["']?\s*[:=]\s*["']?(\w+)""")
# With a digit, unlike the name of a variable or a file.
HOLDS_A_SECRET = re.compile(
    r"""\b(\w{0,60}(?:key|token|secret|password))["']?\s*[:=]\s*["']?((?=[\w.-]*\d)[\w.+=-]{12,})""",
    re.IGNORECASE,
)


class Payment(NamedTuple):
    payer: Payer | None
    withheld_keys: tuple[str, ...]
    login: dict[str, Path]
    """The user's files that the CLI gets, by their paths in a home folder."""
    secrets: dict[str, str]
    """What those hold."""
    withheld_login: dict[str, Path]


def payer_of(provider: Provider, environ: Mapping[str, str], preference: Payer | None = None) -> Payer | None:
    """None if there is no sign of either."""
    user = UserHome(environ, [provider])
    return choose(provider, user, settings_text(survey(provider, user), user), environ, {}, preference).payer


def choose(
    provider: Provider,
    user: UserHome,
    settings: str,
    environ: Mapping[str, str],
    own: Mapping[str, str],
    preference: Payer | None,
) -> Payment:
    """`own` has the variables that a person gave this agent. A preference never falls back on the other."""
    contents = {part: _read(user.place(part)) for part in provider.login}
    signed_in = {part for part, data in contents.items() if is_subscription(data)}
    variables = {name for name, value in {**environ, **own}.items() if value}
    named_keys = set(NAMES_A_KEY.findall(settings))
    keys = variables & {*provider.keys, *named_keys}
    is_key_chosen = CHOOSES_A_KEY.search(settings) or keys & named_keys & set(provider.keys)

    payer: Payer | None
    if preference:
        payer = preference
    elif is_key_chosen or any(own.get(key) for key in provider.keys):
        payer = "api_key"
    elif signed_in or _has_login_elsewhere(provider, variables):
        payer = "subscription"
    else:
        payer = "api_key" if keys or any(map(secrets_in, contents.values())) else None

    # With no key among the variables, the key that the settings choose may be in an encrypted login.
    withheld = signed_in if payer == "api_key" and (preference or keys) else set()
    shared = [part for part in provider.login if part not in withheld]
    withheld_keys = provider.keys if payer == "subscription" else ()
    given = {name: value for name, value in {**environ, **own}.items() if name not in withheld_keys}
    secrets = {name: value for part in shared for name, value in secrets_in(contents[part]).items()}
    return Payment(
        "api_key" if _is_billed_anyway(provider, settings, given) else payer,
        withheld_keys=withheld_keys,
        login={part: user.place(part) for part in shared},
        secrets=dict(HOLDS_A_SECRET.findall(settings)) | secrets,
        withheld_login={part: user.place(part) for part in withheld},
    )


def settings_text(state: State, user: UserHome) -> str:
    """Of the user's own files. An agent's copies, and files in a checkout, have no say in what it gets."""
    parts = [part for part in state.settings_files if not part.endswith(".md")]
    text = b"".join(b"\n" + _read(user.place(part)) for part in parts)
    return COMMENT_LINE.sub(b"", text).decode(errors="replace")


def _is_billed_anyway(provider: Provider, settings: str, variables: Mapping[str, str]) -> bool:
    """By what cannot be withheld. In doubt this says yes, so that money caps apply."""
    written = (
        re.findall(rf"""["']{re.escape(name)}["']\s*[:=]\s*["']?([^"',\s]*)""", settings)
        for name in provider.billed_if
    )
    values = [*chain(*written), *(variables.get(name, "") for name in provider.billed_if)]
    return any(value.lower() not in ("", "0", "false", "null") for value in values)


def _has_login_elsewhere(provider: Provider, variables: set[str]) -> bool:
    tokens = (name for name in variables if name.endswith("OAUTH_TOKEN") and name not in provider.keys)
    if any(name.startswith(pattern.rstrip("*")) for name in tokens for pattern in provider.variables):
        return True
    return bool(provider.keychain and keychain_has(provider.keychain))


def _read(file: Path) -> bytes:
    with suppress(OSError):
        return file.read_bytes()
    return b""
