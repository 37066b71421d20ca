"""From SHARP tables and flare reports to a bundle."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import count
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from contrex_model.arrays import Bools, Floats
from contrex_model.bundle import Bundle
from contrex_model.datasets.sharp_tables import SharpTable
from contrex_model.errors import InputError
from contrex_model.flares import FlareReport
from contrex_model.inputs import expected_flares, has_magnetic_data
from contrex_model.manifest import M_IN_A_DAY, Basis, Kind, Manifest
from contrex_model.parameters import columns_of
from contrex_model.records import Series
from contrex_model.times import DAY, HOUR, format_time
from contrex_model.training.calibration import Fitted
from contrex_model.training.examples import FOLDS, Examples
from contrex_model.training.export import describe_graph, export_graph, write_bundle
from contrex_model.training.recipe import Recipe
from contrex_model.training.samples import Samples, build_samples, gather_evidence, sample_times
from contrex_model.training.stages import Advance, fit_disk, fit_magnetic, fit_region_fallbacks

Graphs = dict[tuple[Kind, Basis], Fitted]
OnProgress = Callable[[int, int], object]

MIN_FLARING_PATCHES = 3
_EVERY = 3 * HOUR
_SHARE_TO_BE_REQUIRED = 0.9
_LIBRARIES = ("contrex", "numpy", "onnx", "pycatch22", "scikit-learn", "torch")


def train_bundle(
    tables: Sequence[SharpTable],
    reports: Sequence[FlareReport],
    recipe: Recipe,
    folder: Path,
    on_progress: OnProgress = lambda done, total: None,
) -> Bundle:
    advance = progress_steps(on_progress, graphs=2 if recipe.plain else 8)
    samples = gather_samples(tables, reports, recipe)
    graphs, required, calibrated_on = fit_graphs(samples, recipe, advance)
    sources = [each.series for each in samples]
    return save_graphs(folder, graphs, recipe, required, sources, calibrated_on)


def progress_steps(on_progress: OnProgress, graphs: int) -> Advance:
    done = count(1)
    return lambda: on_progress(next(done), graphs * (FOLDS + 1))


def gather_samples(
    tables: Sequence[SharpTable], reports: Sequence[FlareReport], recipe: Recipe
) -> list[Samples]:
    samples = []
    for table in tables:
        evidence = gather_evidence(table.records, reports, recipe.until)
        if not recipe.classes_as_reported:
            evidence = replace(evidence, flares=evidence.flares.on_todays_scale())
        if len(evidence.records):
            times = sample_times(evidence.records, _EVERY)
            samples.append(
                build_samples(table.series, evidence, times, recipe.window_slots, recipe.targets)
            )
    if not samples:
        raise InputError(f"No record was known by {format_time(recipe.until)}.")
    return samples


# Sums that are split among threads round differently, and these matrices are too small to gain.
@threadpool_limits.wrap(limits=1)  # type: ignore[untyped-decorator]
def fit_graphs(
    samples: Sequence[Samples], recipe: Recipe, advance: Advance
) -> tuple[Graphs, list[str], str]:
    """The graphs, the parameters that they require, and the series they are calibrated on."""
    regions = Examples.concat([region_examples(each, recipe) for each in samples])
    fresh = np.concatenate([each.inputs.subjects.fresh() for each in samples])
    verified = np.isfinite(regions.outcomes[:, recipe.targets.index(M_IN_A_DAY)])
    if not (verified & fresh).any():
        raise InputError("The flare reports cover none of the days of the records.")
    is_required = find_required(regions[verified & fresh], recipe.parameters)
    required = np.array(recipe.parameters)[is_required].tolist()
    has_window = [has_magnetic_data(s.inputs, required, recipe.window_slots) for s in samples]
    reported = np.concatenate([s.inputs.reports_current[s.inputs.moment] for s in samples])
    usable = verified & reported
    magnetic = usable & np.concatenate(has_window)
    check_enough_flares(regions[magnetic])

    live = regions[magnetic & regions.reference].flaring_groups() >= MIN_FLARING_PATCHES
    if not live:
        regions = replace(regions, reference=np.ones(len(regions), bool))
    of_regions = fit_magnetic(regions[magnetic], recipe, is_required, advance)
    if not recipe.plain:
        of_regions |= fit_region_fallbacks(regions[usable], recipe.targets, advance)
    graphs: Graphs = {("region", basis): fitted for basis, fitted in of_regions.items()}

    for basis in of_regions:
        # The disk learns from what the cycle would have said of each patch, had it been new.
        probabilities = np.zeros(regions.outcomes.shape)
        fallback = Basis.HISTORY_ONLY if basis == Basis.FULL else Basis.CLIMATOLOGY
        if fallback in of_regions:
            probabilities[usable] = of_regions[fallback].held_out
        if needs_window := basis in (Basis.FULL, Basis.MAGNETIC_ONLY):
            probabilities[magnetic] = of_regions[basis].held_out
        parts = np.split(probabilities, np.cumsum([len(rows) for rows in has_window])[:-1])
        disk = Examples.concat(
            [
                _disk_examples(each, part, rows if needs_window else None, recipe)
                for each, part, rows in zip(samples, parts, has_window, strict=True)
            ]
        )
        disk = replace(disk, reference=disk.reference | (not live))
        graphs["disk", basis] = fit_disk(disk, basis, recipe, advance)
    only_live = all(each.series == Series.LIVE for each in samples)
    return graphs, required, Series.LIVE if live or only_live else Series.DEFINITIVE


def region_examples(samples: Samples, recipe: Recipe) -> Examples:
    inputs, subjects = samples.inputs, samples.inputs.subjects
    return Examples(
        time=subjects.time,
        group=(subjects.first_t_rec << 24) + subjects.subject,
        reference=np.full(len(subjects), samples.series == Series.LIVE),
        windows=inputs.windows[:, :, columns_of(recipe.parameters)],
        outcomes=samples.region_outcomes,
        flaring=samples.region_outcomes[:, recipe.targets.index(M_IN_A_DAY)] > 0,
        features=inputs.features,
    )


def _disk_examples(
    samples: Samples, probabilities: Floats, has_window: Bools | None, recipe: Recipe
) -> Examples:
    inputs = samples.inputs
    headline = samples.disk_outcomes[:, recipe.targets.index(M_IN_A_DAY)]
    rows = inputs.reports_current & np.isfinite(headline)
    if has_window is not None:
        rows &= np.bincount(inputs.moment, has_window, len(inputs.times)) > 0
    return Examples(
        time=inputs.times,
        group=inputs.times // (7 * DAY if np.ptp(inputs.times) > 60 * DAY else DAY),
        reference=np.full(len(inputs.times), samples.series == Series.LIVE),
        windows=np.empty((len(inputs.times), 1, 0), np.float32),
        outcomes=samples.disk_outcomes,
        flaring=headline > 0,
        features=inputs.disk_features | expected_flares(inputs, probabilities, recipe.targets),
    )[rows]


def find_required(examples: Examples, parameters: Sequence[str]) -> Bools:
    """Parameters that nearly every window has are required. The others are optional."""
    shares = np.isfinite(examples.windows).any(axis=1).mean(axis=0)
    if lacking := [name for name, share in zip(parameters, shares, strict=True) if not share]:
        raise InputError(
            f"The records hold no values of {', '.join(lacking)}. Choose others with --parameters."
        )
    required: Bools = shares >= _SHARE_TO_BE_REQUIRED * shares.max()
    return required


def check_enough_flares(examples: Examples) -> None:
    if (found := examples.flaring_groups()) < MIN_FLARING_PATCHES:
        raise InputError(
            f"Too few flares to train on: {found} of the patches had an M or X flare, and "
            f"{MIN_FLARING_PATCHES} is the least. Give a longer span, and flares with their regions."
        )
    if examples[~examples.flaring].group.size < examples.flaring.sum():
        raise InputError("Too few quiet patches to train on. Give records of every patch.")


def save_graphs(
    folder: Path,
    graphs: Graphs,
    recipe: Recipe,
    required: Sequence[str],
    sources: Sequence[str],
    calibrated_on: str,
) -> Bundle:
    exported = {key: export_graph(fitted) for key, fitted in graphs.items()}
    times = np.concatenate([fitted.examples.time for fitted in graphs.values()])
    longest = max(target.horizon_hours for target in recipe.targets) * HOUR
    manifest = Manifest(
        name=recipe.name,
        targets=list(recipe.targets),
        window_slots=recipe.window_slots,
        required_parameters=list(required),
        trained_on=list(dict.fromkeys(sources)),
        calibrated_on=calibrated_on,
        trained_from=int(times.min()),
        trained_until=min(int(times.max()) + longest, recipe.until),
        flare_scale="as_reported" if recipe.classes_as_reported else "today",
        graphs=[describe_graph(*key, graphs[key], exported[key], recipe) for key in graphs],
        versions={name: version(name) for name in _LIBRARIES},
    )
    return write_bundle(folder, manifest, list(exported.values()))
