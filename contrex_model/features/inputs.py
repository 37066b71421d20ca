"""Everything a model may see. Training and the cycle both build it here."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from contrex_model.core.arrays import Bools, Floats, Ints
from contrex_model.features.history import reports_are_current
from contrex_model.features.in_view import InView
from contrex_model.features.registry import (
    FEATURES,
    expected_feature,
    in_view_feature,
    regions_feature,
)
from contrex_model.features.subjects import NO_PATCH, SubjectKind, Subjects
from contrex_model.features.windows import build_windows
from contrex_model.observations.parameters import columns_of
from contrex_model.observations.targets import Target


@dataclass(frozen=True)
class Inputs:
    """One row of the disk per time, and one row per time and other subject."""

    times: Ints
    reports_current: Bools
    disk_features: dict[str, Floats]
    subjects: Subjects
    time_index: Ints  # each subject's index into `times`
    pairs: tuple[Ints, Ints]  # of a patch's row and the row of a region that it holds
    windows: Floats
    features: dict[str, Floats]


def build_inputs(view: InView, window_slots: int, names: Container[str] | None = None) -> Inputs:
    """With the features of these `names`, or with all."""
    features, disk_features = {}, {}
    for feature in FEATURES:
        if feature.source and (names is None or feature.name in names):
            values = view.columns(feature.source)[feature.name]
            if feature.of_disk:
                disk_features[feature.name], values = values, values[view.time_index]
            features[feature.name] = values
    return Inputs(
        times=view.times,
        reports_current=reports_are_current(view.observations.coverage, view.times),
        disk_features=disk_features,
        subjects=view.subjects,
        time_index=view.time_index,
        pairs=view.pairs,
        windows=build_windows(view, window_slots),
        features=features,
    )


def has_magnetic_data(inputs: Inputs, required_parameters: Sequence[str], slots: int) -> Bools:
    """Which subjects have a window that holds every required parameter at least once."""
    required = inputs.windows[:, -slots:, columns_of(required_parameters)]
    return np.asarray(np.all(np.isfinite(required).any(axis=1), axis=1))


def raise_patches_to_regions(inputs: Inputs, probabilities: Floats) -> None:
    """Whatever a region does, its patch does."""
    patch, region = inputs.pairs
    np.maximum.at(probabilities, patch, probabilities[region])


def expected_flares(
    inputs: Inputs, probabilities: Floats, targets: Sequence[Target]
) -> dict[str, Floats]:
    """The features of the disk that are made of the other subjects' forecasts."""
    subjects = inputs.subjects
    is_patch, is_region = (
        subjects.kind == kind for kind in (SubjectKind.PATCH, SubjectKind.REGION)
    )
    counted_twice = (subjects.region_count > 0) & (subjects.harpnum != NO_PATCH)
    in_view = (is_patch | is_region) / (1 + counted_twice)
    features: dict[str, Floats] = {}
    sums = (expected_feature, is_patch), (in_view_feature, in_view), (regions_feature, is_region)
    for feature, weights in sums:
        logits = logits_of_any(probabilities, inputs.time_index, len(inputs.times), weights)
        features |= zip((feature(target).name for target in targets), logits, strict=True)
    return features


def logits_of_any(
    probabilities: Floats, time_index: Ints, time_count: int, weights: Any = 1
) -> Floats:
    """The logit of 1 − Π(1 − p)^weight over each time's rows, as [target, time]."""
    rates = np.zeros((time_count, probabilities.shape[1]))
    np.add.at(rates, time_index, (-np.log1p(-probabilities.T) * weights).T)
    return np.asarray(np.log(np.expm1(rates.T + 1e-5)))
