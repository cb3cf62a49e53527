"""Who is to be confined, and what a person has granted them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from quarterdeck.model.events import Payer
from quarterdeck.providers.catalog import Provider, load_catalog


@cache
def _built_in() -> Collection[Provider]:
    return load_catalog().values()


@dataclass(frozen=True, kw_only=True)
class Tenant:
    home: Path
    """Its own, kept from run to run. The parent folder is for such homes alone, and is hidden."""
    checkout: Path
    """The top of its tree."""
    name: str | None = None
    """The agent's. None for a project's command."""
    project: str | None = None
    """The key of the project whose grants count when there is no agent."""
    provider: Provider | None = None
    catalog: Collection[Provider] = field(default_factory=_built_in)
    """The providers whose logins and transcripts are hidden."""
    own_data: Sequence[Path] = ()
    """Quarterdeck's, which is hidden."""
    readable: Sequence[Path | str] = ()
    writable: Sequence[Path | str] = ()
    """These may start with `~`."""
    passed_env: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    payer: Payer | None = None
    read_only: bool = False
    sandboxed: bool = True
    """There is no policy either where the system has no sandbox."""

    @property
    def edit_command(self) -> str | None:
        """With which a person grants it more."""
        return (
            f"qd agent edit {self.name}" if self.name else self.project and f"qd project edit {self.project}"
        )
