from pathlib import Path
from time import time
from typing import Annotated, Any

import typer

from contrex_daemon.cli.options import Config, SeriesChoice, option
from contrex_model.core.errors import ContrexError

fetch = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Download records, reports or SWAN-SF. The same command resumes a download.",
    epilog="Example: contrex fetch sharp data/sharp --start 2024-05-01 --end 2024-05-15",
)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder to save into.")]
Start = Annotated[str, option("DATE", "The first day.")]
End = Annotated[str | None, option("DATE", "The day after the last.", "up to now")]


@fetch.command(epilog="Example: contrex fetch sharp data/sharp --start 2024-05-01 --end 2024-05-15")
def sharp(
    folder: Folder,
    start: Start,
    end: End = None,
    series: Annotated[
        SeriesChoice, typer.Option(help="The near-real-time series, or the one five weeks late.")
    ] = "live",
    config: Config = None,
) -> None:
    """Save SHARP records from JSOC, a Parquet file a day, for `train` and `replay`."""
    from contrex_daemon.cli.terminal import progress_bar
    from contrex_daemon.fetch.sharp import fetch_sharp
    from contrex_daemon.settings import load_settings
    from contrex_daemon.sources.jsoc_client import JsocClient
    from contrex_daemon.sources.transport import Transport
    from contrex_model.observations.records import Series

    settings, span = load_settings(config), _span(start, end)
    client = JsocClient(settings.jsoc_url, Transport(settings.request_seconds))
    with progress_bar("Days") as advance:
        result = fetch_sharp(client, Series[series.upper()], span, folder, int(time()), advance)
    _summarise(folder, f"{series} records", *result)


@fetch.command(epilog="Example: contrex fetch flares data/flares --start 2024-01-01")
def flares(folder: Folder, start: Start, end: End = None, config: Config = None) -> None:
    """Save SWPC's daily event files, for the --flares of `train` and `replay`."""
    from contrex_daemon.cli.terminal import progress_bar
    from contrex_daemon.fetch.flares import fetch_flares
    from contrex_daemon.settings import load_settings

    settings, span = load_settings(config), _span(start, end)
    with progress_bar("Days") as advance:
        result = fetch_flares(settings, span, folder, int(time()), advance)
    _summarise(folder, "flare reports", *result)


@fetch.command(epilog="Example: contrex fetch regions data/regions --start 2024-01-01")
def regions(folder: Folder, start: Start, end: End = None, config: Config = None) -> None:
    """Save SWPC's daily region summaries, for the --regions of `train` and `replay`."""
    from contrex_daemon.sources.swpc_products import SUMMARY

    _fetch_products([SUMMARY], "region summaries", folder, _span(start, end), config)


@fetch.command(epilog="Example: contrex fetch swpc-forecasts data/swpc --start 2024-01-01")
def swpc_forecasts(folder: Folder, start: Start, end: End = None, config: Config = None) -> None:
    """Save the forecasts that SWPC issued on these days, for the --swpc-forecasts of `replay`."""
    from contrex_daemon.sources.swpc_products import ACTIVITY_REPORT, PREDICTIONS

    # Both have the disk's figures, and only the first those of the regions.
    _fetch_products([PREDICTIONS, ACTIVITY_REPORT], "forecasts", folder, _span(start, end), config)


@fetch.command("swan-sf", epilog="Example: contrex fetch swan-sf data/swan-sf")
def swan_sf(
    folder: Folder,
    partitions: Annotated[
        list[int] | None,
        typer.Option("--partition", min=1, max=5, help="Only this one; repeat for more."),
    ] = None,
    config: Config = None,
) -> None:
    """Save the five SWAN-SF archives (about 6 GB) from Harvard Dataverse, for `backtest`."""
    from contrex_daemon.cli.terminal import progress_bar
    from contrex_daemon.fetch.swan_sf import FILE_IDS, fetch_partition
    from contrex_daemon.settings import load_settings
    from contrex_daemon.sources.transport import Transport

    settings = load_settings(config)
    transport = Transport(settings.request_seconds)
    for partition in partitions or FILE_IDS:
        with progress_bar(f"Partition {partition}") as advance:
            path = fetch_partition(settings.dataverse_url, transport, partition, folder, advance)
        print(f"{path}: {path.stat().st_size / 1e6:,.0f} MB")


def _fetch_products(
    products: list[Any], what: str, folder: Path, span: tuple[int, int], config: Path | None
) -> None:
    from contrex_daemon.cli.terminal import progress_bar
    from contrex_daemon.fetch.swpc_products import fetch_products
    from contrex_daemon.settings import load_settings

    settings = load_settings(config)
    with progress_bar("Days") as advance:
        result = fetch_products(products, settings, span, folder, int(time()), advance)
    _summarise(folder, what, *result)


def _span(start: str, end: str | None) -> tuple[int, int]:
    from contrex_model.core.times import NEVER, parse_time

    return parse_time(start), parse_time(end) if end else NEVER


def _summarise(folder: Path, what: str, day_count: int, missing_days: list[int]) -> None:
    from contrex_model.core.times import format_date

    if not day_count:
        raise ContrexError(f"The service has no {what} for any of these days.")
    print(f"{folder} has {what} for {day_count} of {day_count + len(missing_days)} days.")
    if missing_days:
        shown = ", ".join(map(format_date, missing_days[:10]))
        print(f"The service had none for {shown}{', ...' if missing_days[10:] else '.'}")
