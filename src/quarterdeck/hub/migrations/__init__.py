"""Brings a store to the current schema. Migrations only go forward, one numbered file each."""

from pathlib import Path

import sqlalchemy as sa

from quarterdeck.hub.core.store import Transaction
from quarterdeck.model.errors import Conflict

HERE = Path(__file__).parent


def migrate(transaction: Transaction) -> None:
    connection = transaction.connection
    revisions = sorted(path.name[:4] for path in (HERE / "versions").glob("[0-9]*.py"))
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('quarterdeck schema'))")
    if sa.inspect(connection).has_table("alembic_version"):
        current = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if current == revisions[-1]:
            return
        if current not in revisions:
            raise Conflict("This store was written by a newer Quarterdeck; upgrade this one to open it.")

    # Late, because most starts need no migration and Alembic is slow to load.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(HERE).replace("%", "%%"))
    command.upgrade(config, "head")
