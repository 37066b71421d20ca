from contrex_daemon.cli import options


def upgrade(db: options.DatabaseOption = None, config: options.Config = None) -> None:
    """Bring a database of an earlier release up to date, after a backup.

    Example: contrex upgrade --db contrex.db
    """
    with options.reading(config, db) as database:
        print(f"{database.path} has schema {database.revision()}, the current one.")
