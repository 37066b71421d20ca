"""From the SWAN-SF benchmark to a bundle. It has no flare history, so the model is the paper's."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from contrex_model.core.arrays import Floats
from contrex_model.core.errors import InputError, UsageError
from contrex_model.core.progress import OnProgress, unreported
from contrex_model.core.times import DAY, HOUR
from contrex_model.datasets.swan_sf import Partition, load_partitions
from contrex_model.datasets.swan_sf_provenance import data_name
from contrex_model.datasets.swan_sf_text import ROWS
from contrex_model.features.basis import Basis
from contrex_model.features.inputs import logits_of_any
from contrex_model.features.registry import expected_feature
from contrex_model.observations.parameters import columns_of
from contrex_model.observations.targets import M_IN_A_DAY
from contrex_model.serving.bundle import Bundle
from contrex_model.training.examples import Examples
from contrex_model.training.export import Graphs, save_graphs
from contrex_model.training.recipe import Recipe
from contrex_model.training.stages import (
    check_enough_flares,
    fit_disk,
    fit_magnetic,
    progress_steps,
    required_parameters,
)

# Instances are an hour apart, and say little that their neighbours do not.
_ENOUGH_INSTANCES = 100_000
_BLOCK = 4096


def train_on_swan_sf(
    source: Path, recipe: Recipe, folder: Path, on_progress: OnProgress = unreported
) -> Bundle:
    if recipe.window_slots > ROWS:
        raise UsageError("SWAN-SF's windows are 12h long, so --window cannot be longer.")
    recipe = replace(recipe, plain=True, classes_as_reported=True)
    partitions = load_partitions(source)
    step = 1 + sum(map(len, partitions)) // _ENOUGH_INSTANCES
    regions = Examples.concat([_examples(each.every(step), recipe) for each in partitions])
    regions = regions[regions.time + DAY <= recipe.until]
    if not len(regions):
        raise InputError(f"{source} has no instance whose next 24 hours end by --until.")
    required = required_parameters(regions, recipe.parameters)
    measured = np.isfinite(regions.windows).sum(axis=1)[:, required]
    regions = regions[measured.min(axis=1) > 0]
    check_enough_flares(regions)

    advance, basis = progress_steps(on_progress, graphs=2), Basis.MAGNETIC_ONLY
    fitted = fit_magnetic(regions, "patch", recipe, required, advance)[basis]
    disk = fit_disk(_disk_examples(regions, fitted.held_out), basis, recipe, advance)
    graphs: Graphs = {("patch", basis): fitted, ("disk", basis): disk}
    name = data_name(source, partitions)
    return save_graphs(folder, graphs, recipe, required, [name], name)


def _examples(partition: Partition, recipe: Recipe) -> Examples:
    blocks = np.array_split(np.arange(len(partition)), 1 + len(partition) // _BLOCK)
    columns = columns_of(recipe.parameters)
    return Examples(
        time=partition.end_time,
        group=partition.harpnum,
        is_calibration_series=np.ones(len(partition), bool),
        degraded=np.zeros(len(partition), bool),
        windows=np.concatenate(
            [partition.take(rows)[:, -recipe.window_slots :, columns] for rows in blocks]
        ),
        outcomes=partition.flaring[:, None].astype(np.float32),
        flaring=partition.flaring,
        features={},
    )


def _disk_examples(regions: Examples, probabilities: Floats) -> Examples:
    """The patches of each few hours, each once. They only give the disk its threshold."""
    period = regions.time // (4 * HOUR)
    once = np.unique(np.stack([period, regions.group]), axis=1, return_index=True)[1]
    periods, time_index = np.unique(period[once], return_inverse=True)
    times, flaring = periods * 4 * HOUR, np.bincount(time_index, regions.flaring[once]) > 0
    (logits,) = logits_of_any(probabilities[once], time_index, len(times))
    features = {expected_feature(M_IN_A_DAY).name: logits}
    return Examples.of_disk(times, flaring[:, None].astype(np.float32), flaring, features)
