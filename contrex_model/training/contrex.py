"""CONTREX (Vural, Hamdi and Boubrahimi 2024) as a scikit-learn classifier."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from contrex_model.core.arrays import Floats, Ints
from contrex_model.training.encoder import Loss, Schedule, SequenceEncoder, embed, train_encoder
from contrex_model.training.extremes import find_extremes

_PREDICTION_BLOCK = 8192
_FLOATS = (np.float64, np.float32)


@dataclass(kw_only=True, eq=False, repr=False)
class ContrexClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """CONTREX: a recurrent encoder trained towards two catch22 extremes, then a classifier.

    `X` is scaled, finite windows, shaped [n, time, parameter], or [n, time] for one parameter, and
    `y` has two classes. Both count the same, so 0.5 is the natural threshold, and `predict_proba`
    is no probability at the true event rate until it is calibrated. The defaults are the paper's.

    Parameters
    ----------
    cell, hidden_size, dropout
        The encoder: "lstm", "gru" or "rnn", and its size.
    learning_rate, decay, epochs, batch_size
        Adam's schedule. With `decay` the rate falls to zero.
    windows_per_epoch
        So many class-balanced draws make an epoch. By default it is every window.
    max_candidates
        The extremes are sought among so many windows of each class. By default, all.
    max_downstream
        So many windows of each class fit the classifier. By default, all.
    normalise_extremes
        Centre the extremes, at distance 1 from the origin. That keeps their geometry, and a few
        units cannot span the raw distance: they saturate.
    classifier
        What is fitted on the embeddings. By default, a class-balanced logistic regression.
    random_state
        The seed of the weights and of every sample.

    Attributes
    ----------
    extremes_
        [2, 22 × parameters], negative first.
    encoder_
        The torch module, on the CPU and in eval mode.
    classifier_
        A fitted clone of `classifier`.
    """

    cell: str = "lstm"
    hidden_size: int = 128
    dropout: float = 0.5
    learning_rate: float = 0.01
    decay: bool = False
    epochs: int = 20
    batch_size: int = 64
    windows_per_epoch: int | None = None
    max_candidates: int | None = None
    max_downstream: int | None = None
    normalise_extremes: bool = False
    classifier: Any = None
    random_state: int = 0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.classifier_tags.multi_class = False
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        windows, y = validate_data(self, X, y, allow_nd=True, dtype=_FLOATS)
        windows = _three_d(windows)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        if (count := len(self.classes_)) != 2:
            raise ValueError(
                "Only binary classification is supported. CONTREX needs two classes, and was "
                f"given {count} class{'es' * (count > 1)}."
            )
        random = np.random.default_rng(self.random_state)

        negative, positive = rows_by_class(classes, self.max_candidates, random)
        self.extremes_ = find_extremes(windows[negative], windows[positive])
        self.encoder_ = self.fit_encoder(windows, classes, self.extremes_)

        rows = np.concatenate(rows_by_class(classes, self.max_downstream, random))
        self.classifier_ = (
            balanced_logistic() if self.classifier is None else clone(self.classifier)
        )
        # In float32 the solver stops early on embeddings that lie so nearly on one line.
        self.classifier_.fit(embed(self.encoder_, windows[rows]).astype(float), classes[rows])
        return self

    def fit_encoder(
        self, windows: Floats, classes: Ints, extremes: Floats, extra_loss: Loss | None = None
    ) -> SequenceEncoder:
        """A new encoder, trained to map each window of class k to extremes[k]."""
        if self.normalise_extremes:
            extremes = extremes - extremes.mean(axis=0)
            extremes /= np.linalg.norm(extremes, axis=1).max() + 1e-9
        sizes = windows.shape[2], extremes.shape[1], self.hidden_size
        encoder = SequenceEncoder(*sizes, self.cell, self.dropout, self.random_state)
        steps = self.epochs, self.windows_per_epoch, self.batch_size
        schedule = Schedule(*steps, self.learning_rate, self.decay, self.random_state)
        train_encoder(encoder, windows, classes, extremes, schedule, extra_loss)
        return encoder

    def transform(self, X: Any) -> Floats:
        """The embeddings, [n, 22 N]."""
        windows = self._windows(X)
        return embed(self.encoder_, windows)

    def predict_proba(self, X: Any) -> Floats:
        """[n, 2], in the order of `classes_`."""
        windows = self._windows(X)
        blocks = np.array_split(windows, 1 + len(windows) // _PREDICTION_BLOCK)
        embeddings = (embed(self.encoder_, block).astype(float) for block in blocks)
        return np.concatenate([self.classifier_.predict_proba(each) for each in embeddings])

    def predict(self, X: Any) -> Any:
        positive = self.predict_proba(X)[:, 1] > 0.5
        return self.classes_[positive.astype(int)]

    def _windows(self, X: Any) -> Floats:
        check_is_fitted(self)
        windows = _three_d(validate_data(self, X, reset=False, allow_nd=True, dtype=_FLOATS))
        if windows.shape[2] != (expected := self.encoder_.recurrent.input_size):
            raise ValueError(f"Fitted on {expected} parameters, but given {windows.shape[2]}.")
        return windows


def shipped_classifier(window_count: int, *, plain: bool = False) -> ContrexClassifier:
    """CONTREX as `contrex train` fits it to so many windows.

    `plain` is the paper's network. The other is narrow enough to be run again for every reason.
    """
    contrex = ContrexClassifier(
        decay=True,
        windows_per_epoch=min(window_count // 4 + 1, 4096),
        max_candidates=min(window_count // 20 + 1, 2000),
        max_downstream=4000,
    )
    if not plain:
        contrex.set_params(hidden_size=16, dropout=0.1, batch_size=256, normalise_extremes=True)
    return contrex


def balanced_logistic() -> LogisticRegression:
    return LogisticRegression(class_weight="balanced", max_iter=1000)


def rows_by_class(classes: Any, limit: int | None, random: np.random.Generator) -> list[Ints]:
    """The rows of each class in order: all of them, or a random `limit` of them."""
    members = (np.flatnonzero(classes == label) for label in np.unique(classes))
    return [np.sort(random.permutation(rows)[:limit]) for rows in members]


def _three_d(windows: Floats) -> Floats:
    if windows.ndim > 3 or 0 in windows.shape:
        raise ValueError(f"Windows must be shaped [n, time, parameter], not {windows.shape}.")
    return np.atleast_3d(windows)
