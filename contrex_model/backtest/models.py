"""The models of a backtest. Each takes prepared [n, time, parameter] windows.

All built-in models weigh the two classes equally, so that each says "yes" from 0.5.
"""

import pkgutil
import sys
from types import ModuleType
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, QuantileTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from torch import Tensor, nn

from contrex_model.arrays import Bools, Floats
from contrex_model.backtest.plan import MODELS, Recipe
from contrex_model.errors import UsageError
from contrex_model.scores import best_tss_threshold
from contrex_model.training.contrex import ContrexClassifier, rows_by_class
from contrex_model.training.encoder import SequenceEncoder, embed, minimise

# What stands in for the paper's passes over every window, unless a run is exhaustive.
WINDOWS_PER_EPOCH = 256
CANDIDATES = 1000
PER_CLASS = 2000
ROCKET_KERNELS = 500
_PAPER_ROCKET_KERNELS = 10_000


def make_model(name: str, recipe: Recipe, **options: Any) -> Any:
    """A new, unfitted model. `options` are CONTREX's, with `classifier` given by name."""
    seed, exhaustive = recipe.seed, recipe.exhaustive
    per_class = None if exhaustive else PER_CLASS
    draws = None if exhaustive else WINDOWS_PER_EPOCH
    match name:
        case "contrex":
            options["classifier"] = _downstream(options.get("classifier", "lr"), seed)
            return ContrexClassifier(
                windows_per_epoch=draws,
                learning_rate=recipe.learning_rate,
                decay=not exhaustive,
                max_candidates=None if exhaustive else CANDIDATES,
                max_downstream=per_class,
                random_state=seed,
                **options,
            )
        case "vmvts":
            return Sampled(_on(flatten, _logistic()), per_class, seed)
        case "ltv":
            return _on(_last_row, _logistic())
        case "lstm":
            return PlainLstm(draws, recipe.learning_rate, seed)
        case "rocket":
            from aeon.transformations.collection.convolution_based import Rocket

            kernels = _PAPER_ROCKET_KERNELS if exhaustive else ROCKET_KERNELS
            # ROCKET would scale each series by itself, whatever scaling was asked for.
            rocket = Rocket(kernels, normalise=False, random_state=seed)
            steps = _on(_time_last, rocket, StandardScaler(), _logistic())
            return Sampled(steps, per_class, seed)
        case "svm":
            return Sampled(_on(flatten, RbfSvm(penalty=10, gamma=0.1)), per_class, seed)
        case "r-value":
            return LastValueThreshold()
        case "trees":
            # Shallow and few: a partition's flaring windows come from a few dozen regions.
            trees = HistGradientBoostingClassifier(
                learning_rate=0.05,
                max_iter=60,
                max_depth=3,
                max_features=0.3,
                early_stopping=False,
                class_weight="balanced",
                random_state=seed,
            )
            # With weights, the trees' own binning takes many times longer than the boosting.
            ranks = QuantileTransformer(n_quantiles=20, random_state=seed)
            bins = FunctionTransformer(np.round, kw_args={"decimals": 2})
            return _on(_summaries, ranks, bins, trees)
    return _import_model(name, seed)


def _import_model(path: str, seed: int) -> Any:
    try:
        found = pkgutil.resolve_name(path)
        model = found() if callable(found) else clone(found, safe=False)
    except (ImportError, AttributeError, ValueError, TypeError, SyntaxError) as error:
        raise UsageError(
            f"Cannot make a model from {path!r}: {error}. Write module:name, where name is a model "
            f"or takes no arguments and returns one, or choose from {', '.join(MODELS)}."
        ) from None
    for method in ("fit", "predict_proba"):
        if not callable(getattr(model, method, None)):
            raise UsageError(f"The model {path!r} has no {method} method.")
    if isinstance(model, BaseEstimator):
        settings = model.get_params().items()
        unseeded = [k for k, value in settings if k.endswith("random_state") and value is None]
        model.set_params(**dict.fromkeys(unseeded, seed))
    return model


def defining_module(path: str) -> ModuleType:
    """The module that the import path of a model, already imported, points into."""
    name = path.partition(":")[0]
    while name and name not in sys.modules:
        name = name.rpartition(".")[0]
    return sys.modules[name]


def _downstream(name: str, seed: int) -> Any:
    """The classifiers of the paper's Table I."""

    def network(*layers: int) -> Any:
        centred = StandardScaler(with_std=False)
        return make_pipeline(centred, MLPClassifier(layers, max_iter=50, random_state=seed))

    return {
        "lr": _logistic(),
        "svm": RbfSvm(),
        "knn": Sampled(KNeighborsClassifier(), "rarest", seed),
        "tree": DecisionTreeClassifier(class_weight="balanced", random_state=seed),
        "mlp": Sampled(network(100), "rarest", seed),
        "fc": Sampled(network(128, 64, 32), "rarest", seed),
    }[name]


def _logistic() -> Any:
    return LogisticRegression(class_weight="balanced", max_iter=1000)


def _on(view: Any, *steps: Any) -> Any:
    return make_pipeline(FunctionTransformer(view), *steps)


def flatten(windows: Floats) -> Floats:
    return windows.reshape(len(windows), -1)


def _last_row(windows: Floats) -> Floats:
    return windows[:, -1].astype(float)


def _time_last(windows: Floats) -> Floats:
    return np.ascontiguousarray(windows.transpose(0, 2, 1))


def _summaries(windows: Floats) -> Floats:
    def summarise(block: Floats) -> Floats:
        change = block[:, -1] - block[:, 0]
        return np.hstack([block[:, -1], change, block.mean(1), block.std(1), block.max(1)])

    return np.vstack([summarise(windows[i : i + 1024]) for i in range(0, len(windows), 1024)])


class Scorer(BaseEstimator):  # type: ignore[misc]
    """A model whose `decision_function` is read as log-odds."""

    def predict_proba(self, inputs: Floats) -> Floats:
        probability = expit(np.asarray(self.decision_function(inputs), float))
        return np.stack([1 - probability, probability], axis=1)


class Sampled(BaseEstimator):  # type: ignore[misc]
    """Fits a model on at most `limit` rows of each class: a number, "rarest", or None for all."""

    def __init__(self, model: Any, limit: int | str | None, seed: int) -> None:
        self.model = model
        self.limit = limit
        self.seed = seed

    def fit(self, inputs: Floats, labels: Bools) -> Self:
        limit = np.bincount(labels).min() if isinstance(self.limit, str) else self.limit
        rows = np.concatenate(rows_by_class(labels, limit, np.random.default_rng(self.seed)))
        self.model_ = clone(self.model).fit(inputs[rows], labels[rows])
        return self

    def predict_proba(self, inputs: Floats) -> Any:
        return self.model_.predict_proba(inputs)


class RbfSvm(Scorer):
    """scikit-learn's SVC, with kernels from matrix products, which are far faster than libsvm's."""

    def __init__(self, penalty: float = 1, gamma: float | None = None) -> None:
        self.penalty = penalty
        self.gamma = gamma

    def fit(self, vectors: Floats, labels: Bools) -> Self:
        vectors = vectors.astype(float)
        self.gamma_ = self.gamma or 1 / (vectors.var(axis=0).sum() or 1)
        # A precomputed kernel grows with the square of the sample.
        small = len(vectors) <= 3 * PER_CLASS
        kernel = "precomputed" if small else "rbf"
        svc = SVC(C=self.penalty, kernel=kernel, gamma=self.gamma_, class_weight="balanced")
        svc.fit(rbf_kernel(vectors, gamma=self.gamma_) if small else vectors, labels)
        self.support_ = vectors[svc.support_]
        self.weights_, self.intercept_ = svc.dual_coef_[0], svc.intercept_[0]
        return self

    def decision_function(self, vectors: Floats) -> Any:
        kernel = rbf_kernel(vectors.astype(float), self.support_, gamma=self.gamma_)
        return kernel @ self.weights_ + self.intercept_


class LastValueThreshold(Scorer):
    """Says "yes" from the value of the last parameter that has the best TSS in training."""

    def fit(self, windows: Floats, labels: Bools) -> Self:
        last = _last_row(windows)[:, -1:]
        self.threshold_ = best_tss_threshold(last[:, 0], labels)
        # The slope only turns the distance from the threshold into a probability.
        self.slope_ = max(_logistic().fit(last, labels).coef_.item(), 1e-3)
        return self

    def decision_function(self, windows: Floats) -> Any:
        return self.slope_ * (_last_row(windows)[:, -1] - self.threshold_)


class PlainLstm(Scorer):
    """CONTREX's network with one output, trained on cross-entropy."""

    def __init__(self, windows_per_epoch: int | None, learning_rate: float, seed: int) -> None:
        self.windows_per_epoch = windows_per_epoch
        self.learning_rate = learning_rate
        self.seed = seed

    def fit(self, windows: Floats, labels: Bools) -> Self:
        def loss(logits: Tensor, classes: Tensor, weights: Tensor) -> Tensor:
            cross_entropy = nn.functional.binary_cross_entropy_with_logits
            return cross_entropy(logits[:, 0], classes.float(), weights)

        self.network_ = SequenceEncoder(windows.shape[2], 1, seed=self.seed)
        minimise(
            loss,
            self.network_,
            windows,
            labels.astype(np.int64),
            epochs=20,
            windows_per_epoch=self.windows_per_epoch,
            batch_size=64,
            learning_rate=self.learning_rate,
            decay=self.windows_per_epoch is not None,
            seed=self.seed,
        )
        return self

    def decision_function(self, windows: Floats) -> Any:
        return embed(self.network_, windows)[:, 0]
