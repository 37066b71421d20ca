"""Creating the schema, and bringing an older one up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import StaticPool, create_engine

from contrex_storage.backup import back_up
from contrex_storage.database import APPLICATION_ID, Database, DatabaseKind

SCRIPTS = Path(__file__).parent / "migrations"


def migrate(db: Database, kind: DatabaseKind, series: str) -> None:
    """Run the migrations as one transaction, after a backup if there is anything to lose."""
    revision = db.revision()
    if revision is not None:
        backup = Path(f"{db.path}.schema-{revision}.bak")
        # One left by a failed attempt may be older than the database, which is still whole.
        backup.unlink(missing_ok=True)
        back_up(db.path, backup)
    engine = create_engine("sqlite://", creator=lambda: db.connection, poolclass=StaticPool)
    connection = engine.connect()
    # Alembic leaves a transaction that it finds open to its owner, so it commits nothing early.
    connection.begin()
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    with db.transaction():
        command.upgrade(config, "head")
        if revision is None:
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute("INSERT INTO site (kind, series) VALUES (?, ?)", (kind, series))
    connection.close()
