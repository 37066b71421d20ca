"""What a backtest is asked to do: its options, their checks, and the presets."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any

from contrex_model.datasets.swan_sf_text import ROWS
from contrex_model.errors import UsageError
from contrex_model.parameters import PARAMETERS, parse_parameters
from contrex_model.times import parse_window

IMPUTATIONS = ("interpolation", "knn", "multivariate")
SCALINGS = ("whole-set", "z-score", "min-max", "per-instance", "per-instance-min-max")
SAMPLINGS = ("none", "balanced", "without-c", "notebook", "svm-undersample", "svm-oversample")
MODELS = ("contrex", "vmvts", "ltv", "lstm", "rocket", "svm", "r-value", "trees")
PAPER_EXPERIMENTS = ("models", "classifiers", "cells", "learning-rates", "tsne")
SVM_EXPERIMENTS = ("top-five", "svm-grid")
EXPERIMENTS = PAPER_EXPERIMENTS + SVM_EXPERIMENTS
TOP_FIVE = PARAMETERS[:5]
PAPER_LEARNING_RATE = 0.01


@dataclass(frozen=True)
class Recipe:
    """All that decides a model's result, but for the model and the data."""

    rows: int = ROWS
    parameters: tuple[str, ...] = PARAMETERS
    imputation: str = "interpolation"
    scaling: str = "whole-set"
    sampling: str = "none"
    # Chosen for sampled training on partitions 1 and 5, on which the default pairs never test.
    learning_rate: float = 0.001
    exhaustive: bool = False
    shuffle_labels: bool = False
    threshold: float | None = None
    every: int = 1
    seed: int = 0


@dataclass(frozen=True)
class Plan:
    recipe: Recipe = field(default_factory=Recipe)
    pairs: tuple[tuple[int, int], ...] = ((1, 2), (2, 3), (3, 4))
    models: tuple[str, ...] = ("contrex", "vmvts", "ltv", "r-value", "trees")
    experiments: tuple[str, ...] = ("models",)
    preset: str | None = None
    departures: tuple[str, ...] = ()


@dataclass(frozen=True)
class Preset:
    options: dict[str, Any]
    departures: tuple[str, ...]


_PAPER_RUN = {
    "imputation": "knn",
    "learning_rate": PAPER_LEARNING_RATE,
    "models": ("vmvts", "ltv", "lstm", "rocket", "contrex", "r-value", "trees"),
    "experiments": PAPER_EXPERIMENTS,
}
_PAPER_DEPARTURES = (
    "catch22 is version 1.0 or later. The authors used 0.4.2, whose values differ.",
    "The paper gives no settings for KNN imputation. Here a window borrows from its 5 nearest "
    "among 2,000 training windows.",
    "Every classifier weighs the two classes equally. The paper does not say what its own did.",
    "The paper gives no sizes for its MLP and fully connected classifiers, and its text does not "
    "list the hidden sizes of Figure 3. Ours are a guess.",
    "GS follows the paper's formula and ROC AUC is taken from probabilities. The published GS has "
    "another denominator, and the published AUC was taken from yes/no forecasts.",
)
PRESETS = {
    "paper": Preset(
        {**_PAPER_RUN, "scaling": "per-instance", "sampling": "none"},
        (
            "Each series is scaled by itself, as the paper says. That removes a region's size, and "
            "is not what the authors' notebook does: see the notebook preset.",
            "The paper speaks of 1-hour windows, but its data and this preset have 12-hour ones.",
            *_PAPER_DEPARTURES,
        ),
    ),
    "notebook": Preset(
        {**_PAPER_RUN, "scaling": "whole-set", "sampling": "notebook"},
        (
            "The authors' scaled data are not shipped. Here a signed logarithm and a z-score are "
            "fitted on the training partition.",
            "The authors' training set is partly synthetic. Here real windows are repeated.",
            "The LSTM recurs over time. The notebook's recurs across the batch.",
            *_PAPER_DEPARTURES,
        ),
    ),
    "svm-study": Preset(
        {
            "parameters": TOP_FIVE,
            "imputation": "multivariate",
            "scaling": "per-instance-min-max",
            "sampling": "svm-undersample",
            "models": ("svm", "r-value", "trees"),
            "experiments": ("models", *SVM_EXPERIMENTS),
        },
        (
            "The study scores balanced samples. Here only the grid does, and all else is tested on "
            "another whole partition, at the true event rate.",
            "The grid's folds keep each HARP together, since neighbouring windows overlap.",
            "The study does not describe its imputation. Here it is iterated ridge regression.",
            "The study offers two scalings and two sampling plans, and does not say which gave its "
            "results. This preset takes the first of each.",
            "The SVM is scikit-learn's on flattened windows, not tslearn's wrapper.",
        ),
    ),
}


def make_plan(preset: str | None = None, **given: Any) -> Plan:
    """Check options as they are typed, and lay them over the preset. None means not given."""
    typed = {name: value for name, value in given.items() if value is not None}
    options = {name: _PARSERS.get(name, lambda value: value)(v) for name, v in typed.items()}
    if "window" in options:
        options["rows"] = options.pop("window")
    if options.get("exhaustive"):
        options.setdefault("learning_rate", PAPER_LEARNING_RATE)
    if "models" in options:
        experiments = options.get("experiments", ())
        options["experiments"] = tuple(dict.fromkeys(("models", *experiments)))

    departures: tuple[str, ...] = ()
    if preset is not None:
        base = PRESETS[_one_of("preset", preset, PRESETS)]
        departures = base.departures
        for name in ("parameters", "imputation", "scaling", "sampling", "window", "learning_rate"):
            if name in typed:
                departures += (f"--{name.replace('_', '-')} was set to {typed[name]}.",)
        options = base.options | options
    recipe = Recipe(**{f.name: options.pop(f.name) for f in fields(Recipe) if f.name in options})
    return Plan(recipe, preset=preset, departures=departures, **options)


def _one_of(kind: str, name: str, choices: Collection[str]) -> str:
    if (name := name.strip().lower()) not in choices:
        raise UsageError(f"Unknown {kind} {name!r}. Choose from {', '.join(choices)}.")
    return name


def _parse_models(text: str) -> tuple[str, ...]:
    names = (name.strip() for name in text.split(","))
    # A user's own model is an import path, which is checked when it is imported.
    own = re.compile(r".+[:.].+")
    return tuple(dict.fromkeys(n if own.match(n) else _one_of("model", n, MODELS) for n in names))


def _parse_experiments(text: str) -> tuple[str, ...]:
    names = [_one_of("experiment", name, (*EXPERIMENTS, "all")) for name in text.split(",")]
    return tuple(name for name in EXPERIMENTS if name in names or "all" in names)


def _parse_pairs(text: str) -> tuple[tuple[int, int], ...]:
    pairs = []
    for pair in text.split(","):
        if not (match := re.fullmatch(r"\s*(\d{1,3}):(\d{1,3})\s*", pair)):
            raise UsageError(f"{pair!r} is not a pair. Write TRAIN:TEST, like 1:2,2:3.")
        if int(match[1]) == int(match[2]):
            raise UsageError(f"The pair {pair.strip()} would test on its own training data.")
        pairs.append((int(match[1]), int(match[2])))
    return tuple(dict.fromkeys(pairs))


def _fraction(name: str, value: float) -> float:
    if not 0 < value < 1:
        raise UsageError(f"The {name} must be above 0 and below 1, and {value} is not.")
    return value


_PARSERS: dict[str, Any] = {
    "learning_rate": lambda value: _fraction("learning rate", value),
    "threshold": lambda value: _fraction("threshold", value),
    "window": lambda text: parse_window(text, ROWS),
    "parameters": parse_parameters,
    "imputation": lambda text: _one_of("imputation", text, IMPUTATIONS),
    "scaling": lambda text: _one_of("scaling", text, SCALINGS),
    "sampling": lambda text: _one_of("sampling", text, SAMPLINGS),
    "pairs": _parse_pairs,
    "models": _parse_models,
    "experiments": _parse_experiments,
}
