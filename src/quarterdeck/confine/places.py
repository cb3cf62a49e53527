"""Where things are in a user's home folder. All paths here are relative to it."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from quarterdeck.providers.catalog import Provider

SECRETS = (
    *(".ssh", ".gnupg", ".password-store", ".pki", ".netrc", ".authinfo", ".vault-token", ".config/sops"),
    *(".config/age", ".config/op", ".1password", ".config/1Password", ".config/Bitwarden", ".Xauthority"),
    *(".config/Bitwarden CLI", ".local/share/keyrings", ".local/share/kwalletd"),
    *(".local/share/python_keyring", ".pgpass", ".my.cnf", ".mylogin.cnf"),
    # Code hosts, and publishing packages
    *(".git-credentials", ".config/git/credentials", ".git-credential-cache", ".cache/git/credential"),
    *(".config/gh", ".config/hub", ".config/glab-cli", ".config/github-copilot", ".pypirc"),
    *(".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".local/share/gem/credentials"),
    *(".cache/huggingface/token", ".cache/huggingface/stored_tokens"),
    # Clouds and clusters
    *(".aws", ".azure", ".config/gcloud", ".boto", ".s3cfg", ".oci", ".config/doctl", ".config/hcloud"),
    *(".kube", ".minikube", ".docker/config.json", ".config/containers/auth.json", ".config/rclone", ".fly"),
    *(".terraformrc", ".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json", ".config/stripe"),
    *(".wrangler", ".config/.wrangler", ".config/netlify", ".local/share/com.vercel.cli", ".databrickscfg"),
    # Browsers, mail, chat and editors
    *(".mozilla", ".config/mozilla", ".librewolf", ".thunderbird", ".config/google-chrome", ".var/app"),
    *(".config/chromium", ".config/BraveSoftware", ".config/microsoft-edge", ".config/vivaldi", "snap"),
    *(
        ".config/opera",
        ".config/Slack",
        ".config/discord",
        ".config/Signal",
        ".config/Code",
        ".config/Cursor",
    ),
    # What was typed
    *(".bash_history", ".zsh_history", ".zhistory", ".histfile", ".zsh_sessions", ".bash_sessions"),
    *(".local/share/fish/fish_history", ".local/share/atuin", ".python_history", ".node_repl_history"),
    *(".psql_history", ".mysql_history", ".sqlite_history", ".rediscli_history", ".viminfo"),
    # macOS
    *(f"Library/{name}" for name in ("Keychains", "Cookies", "Safari", "Mail", "Messages", "HTTPStorages")),
    *("Library/Containers", "Library/Group Containers"),
    *(
        f"Library/Application Support/{name}"
        for name in (
            *("Google", "Chromium", "Firefox", "BraveSoftware", "Microsoft Edge", "Arc", "Vivaldi", "Slack"),
            *("discord", "Signal", "Code", "Cursor", "Claude", "1Password", "Bitwarden", "com.vercel.cli"),
        )
    ),
)
KEYCHAINS = "Library/Keychains"
SECRET_PLACE_VARIABLES = (
    *(
        "GNUPGHOME",
        "PASSWORD_STORE_DIR",
        "GH_CONFIG_DIR",
        "CLOUDSDK_CONFIG",
        "AZURE_CONFIG_DIR",
        "KUBECONFIG",
    ),
    *("AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "HISTFILE", "NETRC", "XAUTHORITY"),
    "XDG_RUNTIME_DIR",
)

# What tools write as they work. The user's are not shown, so each tool makes its own.
CACHES = (
    *(".cache", "Library/Caches", "Library/Logs", ".local/state", ".npm", ".node-gyp", ".pnpm-store"),
    *(".local/share/pnpm/store", "Library/pnpm/store", ".yarn/berry", ".bun/install/cache"),
    *(".local/share/virtualenv", ".local/share/virtualenvs", ".local/share/hatch", ".local/share/uv/tools"),
    *(".local/share/uv/python/.lock", ".local/share/uv/python/.temp", ".conda", ".cargo/registry"),
    *(".cargo/git", ".cargo/.package-cache", ".cargo/.package-cache-mutate", ".cargo/.global-cache"),
    *("go/pkg", ".config/go/telemetry", "Library/Application Support/go/telemetry", ".m2/repository"),
    *(".m2/wrapper", ".gradle/caches", ".gradle/daemon", ".gradle/native", ".gradle/wrapper", ".gradle/.tmp"),
    *(".gradle/workers", ".gradle/notifications", ".gradle/jdks", ".ivy2", ".sbt/boot", ".nuget/packages"),
    *(".bundle/cache", ".composer/cache", ".pub-cache", ".hex/packages", ".ccache", ".config/configstore"),
)
# The user's entries are shown, and others can be added beside them.
EXTENSIBLE = (
    *(".local/bin", ".cargo/bin", "go/bin", ".cache/ms-playwright", "Library/Caches/ms-playwright"),
    ".config/git",
)
# Copies, because a tool replaces them to change them, and Landlock's permission stays with the old file.
COPIED = (".gitconfig", ".config/git/config", ".npmrc")

MOVED_BY = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_CACHE_HOME": ".cache",
    "CARGO_HOME": ".cargo",
    "GRADLE_USER_HOME": ".gradle",
}


class UserHome:
    """The user's home folder, with the parts that their variables have moved elsewhere."""

    def __init__(self, environ: Mapping[str, str], providers: Iterable[Provider]) -> None:
        self.path = Path(environ.get("HOME") or Path.home())
        known = MOVED_BY | {name: part for row in providers for name, part in row.state_variables.items()}
        self.moved_by = {name: part for name, part in known.items() if environ.get(name)}
        self.moved = {part: self.absolute(environ[name]) for name, part in self.moved_by.items()}

    def absolute(self, path: str | Path) -> Path:
        """For a path that a person wrote."""
        parts = Path(path).parts
        return self.path.joinpath(*(parts[1:] if parts[:1] == ("~",) else parts))

    def place(self, part: str) -> Path:
        for moved in sorted(self.moved, key=len, reverse=True):
            if is_within(part, moved):
                return self.moved[moved] / part[len(moved) + 1 :]
        return self.path / part

    def places(self, parts: Iterable[str]) -> set[Path]:
        """Where each is, and where it would be by default: not every tool heeds the variables."""
        parts = list(parts)
        moved = (part for part in parts for folder in self.moved if is_within(part, folder))
        return {*map(self.path.joinpath, parts), *map(self.place, moved)}


def is_within(part: str, folder: str) -> bool:
    return part == folder or part.startswith(f"{folder}/")


def parents_of(parts: Iterable[str]) -> set[str]:
    return {part[:end] for part in parts for end, letter in enumerate(part) if letter == "/"}


def entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []
