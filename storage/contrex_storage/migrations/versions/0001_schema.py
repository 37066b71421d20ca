"""The first schema."""

from pathlib import Path

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    for part in ("tables", "tallies", "views"):
        script = Path(__file__).with_name(f"0001_{part}.sql").read_text(encoding="utf-8")
        # sqlite3's executescript would commit. A blank line ends each statement of these files.
        for statement in script.split(";\n\n"):
            op.get_bind().exec_driver_sql(statement)
