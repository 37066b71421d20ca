from pathlib import Path
from typing import Annotated

import typer

from contrex_daemon.cli import options
from contrex_daemon.cli.options import option


def replay(
    sharp: Annotated[Path, typer.Argument(help="A CSV or Parquet file, or a folder of them.")],
    flares: Annotated[Path, option("PATH", "A flare list, or a folder of SWPC's event files.")],
    start: Annotated[str, option("TIME", "The first issue time (UTC).")],
    end: Annotated[str, option("TIME", "Issue times stop before this.")],
    db: Annotated[Path, option("FILE", "The database to write or resume.")],
    every: Annotated[str, typer.Option(metavar="DURATION")] = "12m",
    model: options.Models = None,
    regions: options.Regions = None,
    swpc_forecasts: Annotated[
        list[Path] | None, option("FILE", "SWPC's own forecasts, for `score` to compare with.")
    ] = None,
    series: options.SeriesName = None,
    column: options.Columns = None,
    config: options.Config = None,
) -> None:
    """Run the daemon's cycle over files, with a virtual clock.

    Example: contrex replay sharp --flares f.csv --start 2024-05-01 --end 2024-05-15 --db may.db
    """
    from contrex_daemon.cli.terminal import progress_bar, start_logging
    from contrex_daemon.model_loading import load_models
    from contrex_daemon.replay import Replay, issue_times
    from contrex_daemon.settings import load_settings
    from contrex_model.core.times import parse_duration, parse_time
    from contrex_model.datasets.columns import choosing
    from contrex_model.datasets.flare_lists import read_flares
    from contrex_model.datasets.region_summaries import read_region_summaries
    from contrex_model.datasets.sharp_tables import read_sharp
    from contrex_model.datasets.swpc_forecasts import read_swpc_forecasts
    from contrex_model.observations.records import Series

    start_logging()
    settings = load_settings(config, models=model)
    times = issue_times(parse_time(start), parse_time(end), parse_duration(every))
    with choosing(options.parse_columns(column)) as columns:
        table = read_sharp(sharp, Series[series.upper()] if series else None, columns)
        reports = read_flares(flares, columns)
        summaries = read_region_summaries(regions or [], columns)
        forecasts = read_swpc_forecasts(swpc_forecasts or [], columns)
    models = load_models(settings.models, table.records.available_parameters(), str(sharp))
    hindcast = Replay(table, reports, forecasts, models, times, summaries)
    with progress_bar("Replaying") as on_progress:
        hindcast.run(db, on_progress)
    print(f"Replayed {len(times):,} cycles. Next: contrex score --db {db}")
