from typing import Annotated

from contrex_daemon.cli import options
from contrex_daemon.cli.options import option


def now(
    as_of: Annotated[str | None, option("TIME", "Show it as it stood then (UTC).")] = None,
    model: Annotated[str | None, option("NAME", "A stored model.", "the primary")] = None,
    db: options.DatabaseOption = None,
    json: options.Json = False,
    config: options.Config = None,
) -> None:
    """Show the forecast for the disk and each region.

    Example: contrex now --as-of 2024-05-09T02:00
    """
    from contrex_daemon.cli.outlook_tables import print_outlook
    from contrex_daemon.cli.terminal import print_json
    from contrex_daemon.reports.outlook import load_outlook
    from contrex_daemon.reports.skill import find_model
    from contrex_daemon.reports.viewing import parse_as_of

    with options.reading(config, db) as database:
        model_id = find_model(database, model) if model else None
        outlook = load_outlook(database, parse_as_of(database, as_of or ""), model_id)
    (print_json if json else print_outlook)(outlook)
