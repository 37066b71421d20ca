"""The baselines and wrappers that scikit-learn does not have."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from torch import Tensor, nn

from contrex_model.core.arrays import Bools, Floats
from contrex_model.training.contrex import balanced_logistic, rows_by_class, shipped_classifier
from contrex_model.training.encoder import Schedule, SequenceEncoder, embed, minimise
from contrex_model.verification.scores import best_tss_threshold

_LARGEST_KERNEL = 6000


def last_row(windows: Floats) -> Floats:
    return windows[:, -1].astype(float)


class LogOddsModel(BaseEstimator):  # type: ignore[misc]
    """A model whose `decision_function` is read as log-odds."""

    def predict_proba(self, inputs: Floats) -> Floats:
        probability = expit(np.asarray(self.decision_function(inputs), float))
        return np.stack([1 - probability, probability], axis=1)


@dataclass(eq=False, repr=False)
class Sampled(BaseEstimator):  # type: ignore[misc]
    """Fits a model on at most `limit` rows of each class: a number, "rarest", or None for all."""

    model: Any
    limit: int | str | None
    seed: int

    def fit(self, inputs: Floats, labels: Bools) -> Self:
        limit = int(np.bincount(labels).min()) if isinstance(self.limit, str) else self.limit
        rows = np.concatenate(rows_by_class(labels, limit, np.random.default_rng(self.seed)))
        self.model_ = clone(self.model).fit(inputs[rows], labels[rows])
        return self

    def predict_proba(self, inputs: Floats) -> Any:
        return self.model_.predict_proba(inputs)


@dataclass(eq=False, repr=False)
class ShippedContrex(BaseEstimator):  # type: ignore[misc]
    """CONTREX exactly as `contrex train` fits it for the primary model."""

    seed: int

    def fit(self, windows: Floats, labels: Bools) -> Self:
        contrex = shipped_classifier(len(windows)).set_params(random_state=self.seed)
        self.model_ = contrex.fit(windows, labels)
        return self

    def predict_proba(self, windows: Floats) -> Any:
        return self.model_.predict_proba(windows)


@dataclass(eq=False, repr=False)
class RbfSvm(LogOddsModel):
    """scikit-learn's SVC, with kernels from matrix products, which are far faster than libsvm's."""

    penalty: float = 1
    gamma: float | None = None

    def fit(self, vectors: Floats, labels: Bools) -> Self:
        vectors = vectors.astype(float)
        self.gamma_ = self.gamma or 1 / (vectors.var(axis=0).sum() or 1)
        # A precomputed kernel grows with the square of the sample.
        small = len(vectors) <= _LARGEST_KERNEL
        kernel = "precomputed" if small else "rbf"
        svc = SVC(C=self.penalty, kernel=kernel, gamma=self.gamma_, class_weight="balanced")
        svc.fit(rbf_kernel(vectors, gamma=self.gamma_) if small else vectors, labels)
        self.support_ = vectors[svc.support_]
        self.weights_, self.intercept_ = svc.dual_coef_[0], svc.intercept_[0]
        return self

    def decision_function(self, vectors: Floats) -> Any:
        kernel = rbf_kernel(vectors.astype(float), self.support_, gamma=self.gamma_)
        return kernel @ self.weights_ + self.intercept_


class LastValueThreshold(LogOddsModel):
    """Says "yes" from the value of the last parameter that has the best TSS in training."""

    def fit(self, windows: Floats, labels: Bools) -> Self:
        last = last_row(windows)[:, -1:]
        self.threshold_ = best_tss_threshold(last[:, 0], labels)
        # The slope only turns the distance from the threshold into a probability.
        self.slope_ = max(balanced_logistic().fit(last, labels).coef_.item(), 1e-3)
        return self

    def decision_function(self, windows: Floats) -> Any:
        return self.slope_ * (last_row(windows)[:, -1] - self.threshold_)


@dataclass(eq=False, repr=False)
class PlainLstm(LogOddsModel):
    """CONTREX's network with one output, trained on cross-entropy."""

    schedule: Schedule

    def fit(self, windows: Floats, labels: Bools) -> Self:
        def loss(logits: Tensor, classes: Tensor, weights: Tensor) -> Tensor:
            cross_entropy = nn.functional.binary_cross_entropy_with_logits
            return cross_entropy(logits[:, 0], classes.float(), weights)

        self.network_ = SequenceEncoder(windows.shape[2], 1, seed=self.schedule.seed)
        minimise(loss, self.network_, windows, labels.astype(np.int64), self.schedule)
        return self

    def decision_function(self, windows: Floats) -> Any:
        return embed(self.network_, windows)[:, 0]
