import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from contrex_daemon.cli import options
from contrex_daemon.cli.options import flag, option
from contrex_model.core.errors import UsageError


def train(
    out: Annotated[Path, option("DIR", "A new folder, or a bundle to be replaced.")],
    sharp: Annotated[
        list[Path] | None,
        typer.Argument(help="CSV or Parquet files, folders of them, or a daemon's database."),
    ] = None,
    flares: Annotated[
        Path | None,
        option("PATH", "A flare list, or a folder of SWPC's event files.", "the database's"),
    ] = None,
    regions: options.Regions = None,
    swan_sf: Annotated[
        Path | None, option("DIR", "Train the paper's plain model on SWAN-SF instead.")
    ] = None,
    until: Annotated[str | None, option("TIME", "Use nothing that was known later (UTC).")] = None,
    parameters: Annotated[
        str | None,
        option("NAMES", "Comma-separated, or 'all'.", "the core six; with --swan-sf, 16"),
    ] = None,
    window: Annotated[str, option("DURATION", "The window's length.")] = "1h",
    name: Annotated[
        str | None,
        typer.Option(help="Its name in the database.  [default: contrex, or the estimator's]"),
    ] = None,
    plain: Annotated[
        bool, flag("--plain", "The paper's model: windows alone, M in 24 hours.")
    ] = False,
    estimator: Annotated[
        str | None, option("MODULE:NAME", "Train this scikit-learn classifier in place of CONTREX.")
    ] = None,
    classes_as_reported: Annotated[
        bool, flag("--classes-as-reported", "Do not bring flares before 2020 to today's scale.")
    ] = False,
    series: options.SeriesName = None,
    column: options.Columns = None,
) -> None:
    """Train a calibrated model bundle, for the --model of `run` and `replay`.

    Example: contrex train data/sharp --flares data/flares --until 2024-01-01 --out my-model
    """
    if bool(sharp) == bool(swan_sf):
        raise UsageError("Give either SHARP records or --swan-sf.")
    if swan_sf and (flares or regions or series or column):
        raise UsageError("--flares, --regions, --series and --column do not apply to SWAN-SF.")
    if estimator is not None and (plain or swan_sf):
        raise UsageError("--estimator does not go with --plain or --swan-sf.")
    options.require_extra("train")
    from contrex_daemon.cli.bundle_tables import print_bundle
    from contrex_daemon.cli.terminal import progress_bar, start_logging
    from contrex_daemon.training_data import read_training_data
    from contrex_model.core.times import NEVER, parse_time, parse_window
    from contrex_model.observations.parameters import CORE, SAME_IN_SWAN_SF, parse_parameters
    from contrex_model.observations.records import Series
    from contrex_model.serving.bundle import check_replaceable
    from contrex_model.serving.manifest import MAX_WINDOW_SLOTS
    from contrex_model.training.recipe import Recipe

    start_logging()
    check_replaceable(out)
    usual_parameters = SAME_IN_SWAN_SF if swan_sf else CORE
    usual_name, classifier = "contrex", None
    if estimator is not None:
        from contrex_model.training.estimator import import_estimator

        options.search_working_folder()
        usual_name, classifier = re.split("[:.]_*", estimator)[-1][:40], import_estimator(estimator)
    recipe = Recipe(
        name=usual_name if name is None else name,
        parameters=usual_parameters if parameters is None else parse_parameters(parameters),
        window_slots=parse_window(window, MAX_WINDOW_SLOTS),
        until=NEVER if until is None else parse_time(until),
        plain=plain,
        estimator=classifier,
        classes_as_reported=classes_as_reported,
    )
    with progress_bar("Training") as on_progress:
        if swan_sf:
            from contrex_model.training.from_swan_sf import train_on_swan_sf

            bundle = train_on_swan_sf(swan_sf, recipe, out, on_progress)
        else:
            declared = Series[series.upper()] if series else None
            columns = options.parse_columns(column)
            data = read_training_data(sharp or [], flares, declared, regions or [], columns)
            from contrex_model.training.from_records import train_on_records

            recipe = replace(recipe, simulated=data.simulated)
            bundle = train_on_records(
                data.tables, data.reports, data.summaries, recipe, out, on_progress
            )
    print_bundle(bundle, out)
