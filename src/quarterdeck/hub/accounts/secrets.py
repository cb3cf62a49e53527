"""An agent's variables and MCP servers: encrypted, and apart from its record, which the whole board reads."""

import msgspec
import sqlalchemy as sa

from quarterdeck.hub.accounts.members import members
from quarterdeck.hub.core.access import Context
from quarterdeck.hub.core.store import metadata
from quarterdeck.model.masking import Mask, values_of
from quarterdeck.model.records import Member, Secrets

agent_secrets = sa.Table(
    "agent_secrets",
    metadata,
    sa.Column("agent", sa.Text, sa.ForeignKey("members.id"), primary_key=True),
    sa.Column("sealed", sa.LargeBinary, nullable=False),
)
_SEALED = sa.select(agent_secrets.c.sealed).where(agent_secrets.c.agent == sa.bindparam("agent"))


def secrets_of(context: Context, agent: Member) -> Secrets | None:
    """None if this hub lacks the key that they were stored with."""
    if not (agent.env_names or agent.server_names):
        return Secrets()
    plain = context.transaction.vault.open(agent.id, context.execute(_SEALED, agent=agent.id).scalar_one())
    return msgspec.json.decode(plain, type=Secrets) if plain else None


def keep_secrets(context: Context, agent: Member, secrets: Secrets) -> None:
    context.execute(sa.delete(agent_secrets).where(agent_secrets.c.agent == agent.id))
    if secrets != Secrets():
        sealed = context.transaction.vault.seal(agent.id, msgspec.json.encode(secrets))
        context.execute(sa.insert(agent_secrets).values(agent=agent.id, sealed=sealed))


def masked(context: Context, words: str) -> str:
    """What an agent writes on the board, without its own secrets."""
    agent = members.find(context, handle=context.caller.name.casefold()) if context.caller.run else None
    return Mask(values_of(secrets_of(context, agent) or Secrets()))(words) if agent else words
