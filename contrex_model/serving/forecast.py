"""From observations to forecasts: each subject goes to the graph that its data can support."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from contrex_model.core.arrays import Bools, Floats, Ints, Table, Texts
from contrex_model.core.errors import UsageError
from contrex_model.features.basis import Basis
from contrex_model.features.in_view import (
    HELD_DEGREES,
    FieldLoader,
    patches_in_view,
    regions_in_view,
)
from contrex_model.features.inputs import (
    Inputs,
    build_inputs,
    expected_flares,
    has_magnetic_data,
    raise_patches_to_regions,
)
from contrex_model.features.regions import rows_of
from contrex_model.features.subjects import DISK_PASSAGE, SubjectKind, Subjects
from contrex_model.observations.observations import Observations
from contrex_model.observations.parameters import PARAMETERS
from contrex_model.observations.targets import Target
from contrex_model.serving.bundle import Bundle, Graph

_TIMES_AT_ONCE = 1000
_REASONS_KEPT = 3
# A group that moves the odds by less than a fifth is not worth a forecaster's attention.
_LEAST_EFFECT = np.log(1.2)
# Whatever the Sun's usual rate, a flare that is more likely than not is a "yes".
_HIGHEST_THRESHOLD = 0.5


class Forecasts(Table):
    basis: Texts
    probabilities: Floats  # [row, target]
    thresholds: Floats  # [row, target]: the probability from which it says "yes"
    reasons: Ints  # [row, 3]: signed codes, strongest first, padded with 0
    out_of_range: Bools  # an input lies outside what the graph was trained on
    in_sample: Bools
    limb: Bools  # west of HELD_DEGREES
    has_spots: Bools  # a region with spots in the newest summary
    missing_inputs: Texts  # some of "field,flares,summary,position"
    past_flux: Floats  # of its largest flare of the last 24 hours; NaN without reports


def forecast(
    bundle: Bundle,
    observations: Observations,
    times: Ints,
    targets: Sequence[Target] | None = None,
    *,
    reasons: bool = True,
    load_fields: FieldLoader | None = None,
) -> tuple[Subjects, Forecasts]:
    """Forecast every subject at each of the ascending `times`, from what was known then.

    The rows are by time, then the disk, patches, unlisted regions and regions, then by number.
    `targets` are some of the bundle's. With `load_fields`, `observations` need hold only each
    patch's newest records.
    """
    own = {target.key: column for column, target in enumerate(bundle.manifest.targets)}
    if lacking := [target.key for target in targets or () if target.key not in own]:
        raise UsageError(f"{bundle.name} does not forecast {lacking[0]}. It has {', '.join(own)}.")
    columns = [own[target.key] for target in targets] if targets else list(own.values())
    subjects, forecasts = [], []
    for inputs in inputs_at(bundle, observations, times, load_fields):
        rows, answers = forecast_inputs(bundle, inputs, reasons=reasons)
        subjects.append(rows)
        chosen = {name: vars(answers)[name][:, columns] for name in ("probabilities", "thresholds")}
        forecasts.append(answers.replace(**chosen))
    return Subjects.concat(subjects), Forecasts.concat(forecasts)


def inputs_at(
    bundle: Bundle, observations: Observations, times: Ints, load_fields: FieldLoader | None = None
) -> Iterator[Inputs]:
    """What the bundle is given, for a run of the times at once."""
    for chunk in np.split(times, range(_TIMES_AT_ONCE, len(times), _TIMES_AT_ONCE)):
        seen = observations
        if len(times) > 1:
            seen = observations.of_patches_seen(chunk[0] - 2 * DISK_PASSAGE, chunk[-1])
        if bundle.forecasts_regions:
            view = regions_in_view(seen, chunk, load_fields)
        else:
            view = patches_in_view(seen, chunk)
        yield build_inputs(view, bundle.manifest.window_slots, bundle.feature_names)


def forecast_inputs(
    bundle: Bundle, inputs: Inputs, *, reasons: bool = True
) -> tuple[Subjects, Forecasts]:
    manifest, subjects = bundle.manifest, inputs.subjects
    magnetic = has_magnetic_data(inputs, manifest.required_parameters, manifest.window_slots)
    others = _forecast_regions(bundle, inputs, magnetic, reasons)
    for kind, basis in set(zip(subjects.kind.tolist(), others.basis, strict=True)):
        rows = (subjects.kind == kind) & (others.basis == basis)
        others.thresholds[rows] = bundle.thresholds[kind, basis]
    disk = _forecast_disk(bundle, inputs, magnetic, others.probabilities, reasons)
    newest = np.zeros(len(inputs.times), np.int64)
    np.maximum.at(newest, inputs.time_index, subjects.usable_t_rec)
    disks = Subjects.named(SubjectKind.DISK, inputs.times, 0 * newest, usable_t_rec=newest)
    order = np.argsort(np.append(inputs.times, subjects.time), kind="stable")
    return Subjects.concat([disks, subjects])[order], Forecasts.concat([disk, others])[order]


def _forecast_regions(bundle: Bundle, inputs: Inputs, magnetic: Bools, reasons: bool) -> Forecasts:
    """Patches and NOAA regions."""
    subjects, history = inputs.subjects, inputs.reports_current[inputs.time_index]
    is_region = subjects.kind == SubjectKind.REGION
    given = _Given(
        np.where(is_region, "region", "patch"),
        subjects.time,
        magnetic,
        history,
        inputs.windows,
        inputs.features,
    )
    result = _run_graphs(bundle, given, reasons)
    result.past_flux[history] = inputs.features["region_peak_flux_24h"][history]
    missing = {"field": ~magnetic, "flares": ~history}
    if not bundle.forecasts_regions:
        return result.replace(missing_inputs=_names_of(missing))

    raise_patches_to_regions(inputs, result.probabilities)
    result.basis[magnetic & subjects.field_is_held()] = Basis.HELD_FIELD.value
    # A patch that holds no region has no summary to miss.
    missing["summary"] = (inputs.features["spots_unknown"] > 0) & (subjects.region_count > 0)
    missing["position"] = np.isnan(subjects.longitude)
    result = result.replace(
        limb=subjects.longitude > HELD_DEGREES, missing_inputs=_names_of(missing)
    )
    # An unlisted region is one of the regions, and is given the same forecast.
    twin = rows_of(subjects[is_region], subjects.number, subjects.time)
    has_twin = (subjects.kind == SubjectKind.UNLISTED) & (twin >= 0)
    rows = np.arange(len(subjects))
    rows[has_twin] = np.flatnonzero(is_region)[twin[has_twin]]
    return result[rows].replace(has_spots=is_region & (inputs.features["spots_none"] == 0))


def _forecast_disk(
    bundle: Bundle, inputs: Inputs, magnetic: Bools, probabilities: Floats, reasons: bool
) -> Forecasts:
    times, history = inputs.times, inputs.reports_current

    def any_subject(rows: Bools) -> Bools:
        return np.bincount(inputs.time_index, rows, len(times)) > 0

    has_field = any_subject(magnetic)
    features = inputs.disk_features | expected_flares(
        inputs, probabilities, bundle.manifest.targets
    )
    windows = np.empty((len(times), 1, len(PARAMETERS)))
    given = _Given(np.full(len(times), "disk"), times, has_field, history, windows, features)
    disk = _run_graphs(bundle, given, reasons)
    # Whatever a region does, the disk does.
    np.maximum.at(disk.probabilities, inputs.time_index, probabilities)
    disk.past_flux[history] = features["disk_peak_flux_24h"][history]
    disk.thresholds[:] = [bundle.thresholds["disk", basis] for basis in disk.basis]
    missing = {"field": ~has_field, "flares": ~history}
    if bundle.forecasts_regions:
        held = has_field & ~any_subject(magnetic & inputs.subjects.fresh())
        disk.basis[held] = Basis.HELD_FIELD.value
        # TSS is best where "yes" means likelier than usual, and the usual changes with the cycle.
        usual = bundle.graphs["disk", Basis.CLIMATOLOGY]
        disk.thresholds[:] = usual.run(*usual.select(windows, features)).clip(
            max=_HIGHEST_THRESHOLD
        )
    return disk.replace(missing_inputs=_names_of(missing))


def _names_of(flags: dict[str, Bools]) -> Texts:
    """The names that are flagged in each row, with commas between them."""
    # Each combination is spelt once, since the library asks for millions of rows.
    patterns = range(2 ** len(flags))
    texts = [
        ",".join(compress(flags, (each >> i & 1 for i in range(len(flags))))) for each in patterns
    ]
    names: Texts = np.array(texts, object)[
        2 ** np.arange(len(flags)) @ np.array(list(flags.values()))
    ]
    return names


@dataclass(frozen=True)
class _Given:
    """Rows to forecast."""

    kind: Texts  # of their graphs
    time: Ints
    magnetic: Bools
    history: Bools
    windows: Floats
    features: dict[str, Floats]


def _run_graphs(bundle: Bundle, given: _Given, reasons: bool) -> Forecasts:
    count, magnetic, history = len(given.time), given.magnetic, given.history
    full = magnetic & history & (("patch", Basis.FULL) in bundle.graphs)
    rows_by_basis = {
        Basis.FULL: full,
        Basis.MAGNETIC_ONLY: magnetic & ~full,
        Basis.HISTORY_ONLY: ~magnetic & history,
        Basis.CLIMATOLOGY: ~magnetic & ~history,
    }
    result = Forecasts.blank(
        count,
        probabilities=np.empty((count, len(bundle.manifest.targets))),
        thresholds=np.empty((count, len(bundle.manifest.targets))),
        reasons=np.zeros((count, _REASONS_KEPT), np.int64),
    )
    for (kind, basis), graph in bundle.graphs.items():
        if not (rows := rows_by_basis[basis] & (given.kind == kind)).any():
            continue
        window, matrix = (part[rows] for part in graph.select(given.windows, given.features))
        if reasons:
            probabilities, codes = _run_with_reasons(graph, window, matrix, bundle.headline)
            result.reasons[rows, : codes.shape[1]] = codes
        else:
            probabilities = graph.run(window, matrix)
        values, times = np.hstack([window[:, -1], matrix]), given.time[rows]
        result.basis[rows] = basis.value
        result.probabilities[rows] = probabilities
        outside = (values < graph.limits[1]) | (values > graph.limits[2])
        result.out_of_range[rows] = outside[:, graph.is_own_input].any(axis=1)
        span = graph.manifest.trained_from, graph.manifest.trained_until
        result.in_sample[rows] = (times >= span[0]) & (times < span[1])
    return result


def _run_with_reasons(
    graph: Graph, window: Floats, features: Floats, target: int
) -> tuple[Floats, Ints]:
    """Run the rows as they are, and again with each group of inputs set to its typical values."""
    codes = np.unique(graph.reason_of_input)
    replaced = np.append(0, codes)[:, None] == graph.reason_of_input  # [run, input]
    typical, split, runs = graph.limits[0], window.shape[2], len(replaced)
    windows = np.where(replaced[:, None, None, :split], typical[:split], window)
    matrices = np.where(replaced[:, None, split:], typical[split:], features)
    batch = runs * len(window)
    probabilities = graph.run(
        windows.reshape(batch, *window.shape[1:]), matrices.reshape(batch, features.shape[1])
    ).reshape(runs, len(window), -1)
    log_odds = np.log(probabilities[:, :, target] / (1 - probabilities[:, :, target]))
    effects = (log_odds[0] - log_odds[1:]).T
    signed = np.where(np.abs(effects) >= _LEAST_EFFECT, np.where(effects > 0, codes, -codes), 0)
    strongest = np.argsort(-np.abs(effects), axis=1)[:, :_REASONS_KEPT]
    return probabilities[0], np.take_along_axis(signed, strongest, axis=1)
