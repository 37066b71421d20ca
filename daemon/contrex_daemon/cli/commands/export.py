import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from contrex_daemon.cli import options
from contrex_daemon.cli.options import option
from contrex_model.core.errors import UsageError

Content = Literal["forecasts", "outcomes", "windows", "observations", "flares", "scoreboard"]
Format = Literal["csv", "parquet", "json"]


def export(
    content: Annotated[Content, typer.Argument(help="A table, or one forecast as Scoreboard XML.")],
    out: Annotated[Path | None, option("FILE", "A new file.", "standard output")] = None,
    file_format: Annotated[
        Format | None, typer.Option("--format", help="[default: the ending of --out, or csv]")
    ] = None,
    since: options.Since = None,
    until: options.Until = None,
    noaa: options.Noaa = False,
    as_of: Annotated[
        str | None, option("TIME", "For scoreboard: the forecast of that time.")
    ] = None,
    db: options.DatabaseOption = None,
    config: options.Config = None,
) -> None:
    """Write the record as CSV, Parquet or JSON, or a forecast as Flare Scoreboard XML.

    Example: contrex export forecasts --since 2024-05-01 --out may.parquet
    """
    from contextlib import nullcontext

    from contrex_daemon.export.scoreboard import write_scoreboard
    from contrex_daemon.export.tables import WRITERS
    from contrex_model.core.files import new_file
    from contrex_model.core.times import NEVER, parse_days, parse_time
    from contrex_storage.exports import open_export

    scoreboard = content == "scoreboard"
    if (since or until or file_format) if scoreboard else as_of:
        raise UsageError("--as-of is for scoreboard; --since, --until and --format are for tables.")
    if noaa and content not in ("forecasts", "outcomes"):
        raise UsageError("--noaa is for forecasts and outcomes.")
    ending = file_format or (out.suffix[1:].lower() if out else "csv")
    if not scoreboard and ending not in WRITERS:
        raise UsageError(f"Cannot tell a format from {out}. Add --format csv, parquet or json.")
    with (
        options.reading(config, db) as database,
        new_file(out) if out else nullcontext() as path,
        path.open("wb") if path else nullcontext(sys.stdout.buffer) as file,
    ):
        if scoreboard:
            write_scoreboard(database, parse_time(as_of) if as_of else NEVER, file)
        else:
            WRITERS[ending](open_export(database, content, *parse_days(since, until), noaa), file)
