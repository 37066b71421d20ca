"""From SHARP tables and flare reports to a bundle."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from contrex_model.core.arrays import Bools, Floats
from contrex_model.core.errors import InputError
from contrex_model.core.progress import OnProgress, unreported
from contrex_model.core.times import NEVER, format_time
from contrex_model.datasets.sharp_tables import SharpTable
from contrex_model.features.basis import Basis
from contrex_model.features.inputs import (
    expected_flares,
    has_magnetic_data,
    raise_patches_to_regions,
)
from contrex_model.features.subjects import SubjectKind, Subjects
from contrex_model.observations.flares import FlareReport
from contrex_model.observations.parameters import columns_of
from contrex_model.observations.records import Records, Series
from contrex_model.observations.summaries import RegionSummaries
from contrex_model.observations.targets import M_IN_A_DAY
from contrex_model.serving.bundle import Bundle
from contrex_model.training.examples import SAMPLE_EVERY, Examples
from contrex_model.training.export import Graphs, save_graphs
from contrex_model.training.recipe import Recipe
from contrex_model.training.samples import (
    Samples,
    build_samples,
    gather_observations,
    is_flare_history,
    sample_times,
)
from contrex_model.training.stages import (
    MIN_FLARING_PATCHES,
    Advance,
    check_enough_flares,
    fit_disk,
    fit_fallbacks,
    fit_magnetic,
    progress_steps,
    required_parameters,
)

_FALLBACK_OF = {Basis.FULL: Basis.HISTORY_ONLY, Basis.MAGNETIC_ONLY: Basis.CLIMATOLOGY}


def train_on_records(
    tables: Sequence[SharpTable],
    reports: Sequence[FlareReport],
    summaries: RegionSummaries,
    recipe: Recipe,
    folder: Path,
    on_progress: OnProgress = unreported,
) -> Bundle:
    advance = progress_steps(on_progress, graphs=2 if recipe.plain else 12)
    samples = gather_samples(tables, reports, summaries, recipe)
    graphs, required, calibrated_on = fit_graphs(samples, recipe, advance)
    sources = [each.series for each in samples if not each.degraded]
    if recipe.simulated:
        sources, calibrated_on = ["simulated"], "simulated"
    return save_graphs(folder, graphs, recipe, required, sources, calibrated_on)


def gather_samples(
    tables: Sequence[SharpTable],
    reports: Sequence[FlareReport],
    summaries: RegionSummaries,
    recipe: Recipe,
) -> list[Samples]:
    if reports and not any(map(is_flare_history, reports)):
        raise InputError(
            "The flare reports lack C flares or regions, and training needs both."
            " `contrex fetch flares` gets SWPC's own."
        )
    if not recipe.classes_as_reported:
        reports = [report.on_todays_scale() for report in reports]
    samples = []
    for series in Series:
        # Tables of one series may overlap, or split a patch's life between them.
        if not (parts := [table.records for table in tables if table.series == series]):
            continue
        records = Records.concat(parts).each_once()
        observations = gather_observations(records, reports, recipe.until, summaries, series)
        if len(observations.records):
            times = sample_times(observations.records, SAMPLE_EVERY)
            samples += build_samples(observations, times, recipe)
    if not samples:
        by = "" if recipe.until == NEVER else f" up to {format_time(recipe.until)}"
        raise InputError(f"There are no records{by}.")
    return samples


def fit_graphs(
    samples: Sequence[Samples], recipe: Recipe, advance: Advance
) -> tuple[Graphs, Bools, str]:
    """The graphs, the parameters that they require, and the series they are calibrated on."""
    examples = Examples.concat([region_examples(each, recipe) for each in samples])
    subjects = Subjects.concat([each.inputs.subjects for each in samples])
    verified = np.isfinite(examples.outcomes[:, recipe.targets.index(M_IN_A_DAY)])
    is_patch = subjects.kind == SubjectKind.PATCH
    if not (measured := verified & is_patch & subjects.fresh()).any():
        raise InputError(
            "The flare reports cover none of the days of the records. Only reports that hold"
            " C flares and regions count."
        )
    is_required = required_parameters(examples[measured], recipe.parameters)
    required = np.array(recipe.parameters)[is_required].tolist()
    has_window = [has_magnetic_data(s.inputs, required, recipe.window_slots) for s in samples]
    reported = np.concatenate([s.inputs.reports_current[s.inputs.time_index] for s in samples])
    usable = verified & reported
    magnetic = usable & np.concatenate(has_window)
    check_enough_flares(examples[magnetic & is_patch])

    live_patches = examples[magnetic & is_patch & examples.is_calibration_series]
    if not (live := live_patches.flaring_groups() >= MIN_FLARING_PATCHES):
        examples = replace(examples, is_calibration_series=np.ones(len(examples), bool))
    graphs: Graphs = {}
    held_out: dict[Basis, Floats] = defaultdict(
        partial(np.zeros, examples.outcomes.shape, np.float32)
    )
    for kind in ("patch",) if recipe.plain else ("patch", "region"):
        of_kind = subjects.kind == kind
        if not (magnetic & of_kind).any():
            raise InputError("No record lists a NOAA region. Add NOAA_ARS, or train with --plain.")
        fitted = fit_magnetic(examples[magnetic & of_kind], kind, recipe, is_required, advance)
        if not recipe.plain:
            fitted |= fit_fallbacks(examples[usable & of_kind], kind, recipe.targets, advance)
        for basis, model in fitted.items():
            graphs[kind, basis] = model
            held_out[basis][(magnetic if basis in _FALLBACK_OF else usable) & of_kind] = (
                model.held_out
            )

    for basis in list(held_out):
        # The disk learns from what the cycle would have said of each subject, had it been new.
        probabilities = held_out[basis]
        if needs_window := basis in _FALLBACK_OF:
            probabilities = np.where(
                magnetic[:, None], probabilities, held_out[_FALLBACK_OF[basis]]
            )
        parts = np.split(probabilities, np.cumsum([len(rows) for rows in has_window])[:-1])
        disk = Examples.concat(
            [
                disk_examples(each, part, rows if needs_window else None, recipe)
                for each, part, rows in zip(samples, parts, has_window, strict=True)
                if len(each.inputs.times)
            ]
        )
        disk = replace(disk, is_calibration_series=disk.is_calibration_series | (not live))
        graphs["disk", basis] = fit_disk(disk, basis, recipe, advance)
    only_live = all(each.series == Series.LIVE for each in samples)
    return graphs, is_required, Series.LIVE if live or only_live else Series.DEFINITIVE


def region_examples(samples: Samples, recipe: Recipe) -> Examples:
    """Of patches and NOAA regions."""
    inputs, subjects = samples.inputs, samples.inputs.subjects
    born = np.where(subjects.kind == SubjectKind.PATCH, subjects.first_t_rec, 0)
    return Examples(
        time=subjects.time,
        group=(born << 24) + subjects.number,
        is_calibration_series=np.full(len(subjects), samples.series == Series.LIVE),
        degraded=np.full(len(subjects), samples.degraded),
        windows=inputs.windows[:, :, columns_of(recipe.parameters)],
        outcomes=samples.outcomes,
        flaring=samples.outcomes[:, recipe.targets.index(M_IN_A_DAY)] > 0,
        features={name: values.astype(np.float32) for name, values in inputs.features.items()},
    )


def disk_examples(
    samples: Samples, probabilities: Floats, has_window: Bools | None, recipe: Recipe
) -> Examples:
    inputs, probabilities = samples.inputs, probabilities.astype(float)
    raise_patches_to_regions(inputs, probabilities)
    headline = samples.disk_outcomes[:, recipe.targets.index(M_IN_A_DAY)]
    rows = inputs.reports_current & np.isfinite(headline)
    if has_window is not None:
        rows &= np.bincount(inputs.time_index, has_window, len(inputs.times)) > 0
    features = inputs.disk_features | expected_flares(inputs, probabilities, recipe.targets)
    return Examples.of_disk(
        inputs.times,
        samples.disk_outcomes,
        headline > 0,
        features,
        is_calibration_series=samples.series == Series.LIVE,
        degraded=samples.degraded,
    )[rows]
