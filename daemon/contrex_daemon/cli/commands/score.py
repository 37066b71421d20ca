from dataclasses import replace
from typing import Annotated

import typer

from contrex_daemon.cli import options
from contrex_daemon.cli.options import flag, option
from contrex_model.core.errors import UsageError


def score(
    since: options.Since = None,
    until: options.Until = None,
    flare_class: Annotated[
        str, typer.Option("--class", metavar="CLASS", help="This class or larger: C, M, M5 or X.")
    ] = "M",
    horizon: Annotated[int, typer.Option(metavar="HOURS", min=1, max=240)] = 24,
    disk: Annotated[bool, flag("--disk", "The whole disk, not patches.")] = False,
    noaa: options.Noaa = False,
    spots: Annotated[
        bool, flag("--spots", "With --noaa: only regions with spots that day.")
    ] = False,
    fresh: Annotated[
        bool, flag("--fresh", "Only forecasts from a record at most 4 hours old.")
    ] = False,
    daily: Annotated[bool, flag("--daily", "Only forecasts of 00 UTC.")] = False,
    model: Annotated[str | None, option("NAME", "Score this model, not the primary.")] = None,
    db: options.DatabaseOption = None,
    json: options.Json = False,
    config: options.Config = None,
) -> None:
    """Score the verified forecasts against references.

    Example: contrex score --since 2024-01-01 --class X --horizon 72
    """
    from contrex_daemon.cli.skill_tables import print_skill
    from contrex_daemon.cli.terminal import print_json
    from contrex_daemon.reports.skill import find_model, load_skill
    from contrex_model.core.times import DAY, parse_days
    from contrex_model.observations.targets import forecast_class
    from contrex_model.verification.daily_sums import Population
    from contrex_storage.daily_sums import Selection

    if disk and noaa:
        raise UsageError("Choose one of --disk and --noaa.")
    if spots and not noaa:
        raise UsageError("Only NOAA regions have spots: add --noaa.")
    start, end = parse_days(since, until)
    population: Population = "disk" if disk else "regions" if noaa else "patches"
    selection = Selection(
        flare_class=forecast_class(flare_class),
        horizon_hours=horizon,
        population=population,
        first_day=start // DAY,
        last_day=end // DAY - 1,
        fresh=fresh,
        daily=daily,
        spots=spots,
    )
    with options.reading(config, db) as database:
        model_id = find_model(database, model) if model else None
        report = load_skill(database, replace(selection, model_id=model_id))
    (print_json if json else print_skill)(report)
