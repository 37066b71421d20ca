"""Creating the schema, and bringing an older one up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config

from contrex_storage.backup import back_up
from contrex_storage.database import APPLICATION_ID, Database, DatabaseKind

SCRIPTS = Path(__file__).parent / "migrations"


def migrate(db: Database, kind: DatabaseKind, series: str) -> None:
    """Run the migrations as one transaction, after a backup if there is anything to lose."""
    revision = db.revision()
    if revision is not None:
        back_up(db.path, Path(f"{db.path}.schema-{revision}.bak"), replace=True)
    config = Config(attributes={"connection": db.connection})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    with db.transaction():
        command.upgrade(config, "head")
        if revision is None:
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute("INSERT INTO site (kind, series) VALUES (?, ?)", (kind, series))
