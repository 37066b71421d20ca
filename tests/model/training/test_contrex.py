import numpy as np
import pycatch22
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from contrex_model.training import extremes
from contrex_model.training.contrex import ContrexClassifier
from contrex_model.training.encoder import Schedule, SequenceEncoder, embed, minimise, train_encoder
from contrex_model.training.extremes import catch22_vectors, farthest_pair


def windows_with_early_signal(count=200, steps=5, parameters=3, seed=0):
    """Only the first row tells the classes apart, so a model must recur over time to see it."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 5 == 0
    windows = random.normal(size=(count, steps, parameters)).astype(np.float32)
    windows[labels, 0] += 4
    return windows, labels


def brute_force(a, b):
    return np.unravel_index(cdist(a, b).argmax(), (len(a), len(b)))


def small_model(**options):
    return ContrexClassifier(**{"hidden_size": 16, "epochs": 15, **options})


@pytest.mark.parametrize("offset", [0, 1e7])
@pytest.mark.parametrize("ties", [False, True])
def test_farthest_pair_equals_brute_force(monkeypatch, offset, ties):
    monkeypatch.setattr(extremes, "_BLOCK", 16)
    for seed in range(10):
        a, b = np.split(np.random.default_rng(seed).normal(size=(130, 4)), [50])
        a, b = ((np.sign(side) if ties else side) + offset for side in (a, b))
        assert farthest_pair(a, b) == brute_force(a, b)


@pytest.mark.parametrize(("left", "right"), [(0, 3), (3, 0)])
def test_farthest_pair_refuses_an_empty_side(left, right):
    with pytest.raises(ValueError, match="at least one vector on each side"):
        farthest_pair(np.zeros((left, 4)), np.zeros((right, 4)))


@pytest.mark.parametrize("steps", [1, 5, 60])
def test_catch22_vectors_are_finite_and_in_order_of_series(steps):
    windows, _ = windows_with_early_signal(70, steps)
    windows[3, :, 0] = 1
    vectors = catch22_vectors(windows)
    assert np.isfinite(vectors).all()
    assert (
        vectors[69, 22:44].tolist() == pycatch22.catch22_all(windows[69, :, 1].tolist())["values"]
    )


def test_extremes_are_the_farthest_vectors_of_the_two_classes():
    windows, labels = windows_with_early_signal(60, steps=20)
    negative, positive = catch22_vectors(windows[~labels]), catch22_vectors(windows[labels])
    i, j = brute_force(negative, positive)
    model = small_model(epochs=1).fit(windows, labels)
    np.testing.assert_array_equal(model.extremes_, [negative[i], positive[j]])


@pytest.mark.parametrize("cell", ["lstm", "gru", "rnn"])
def test_learns_from_early_rows_whatever_the_batch(cell):
    model = small_model(cell=cell).fit(*windows_with_early_signal())
    windows, labels = windows_with_early_signal(seed=1)
    assert (model.predict(windows) == labels).mean() > 0.95
    alone = model.transform(windows[7:8])
    np.testing.assert_allclose(alone, model.transform(windows)[7:8], atol=1e-5)


def test_seed_decides_the_model_and_global_state_is_untouched():
    windows, labels = windows_with_early_signal()
    model = small_model(epochs=2, windows_per_epoch=64, max_candidates=20, max_downstream=30)
    before = torch.get_rng_state(), np.random.get_state()[1].copy()
    first = model.fit(windows, labels).predict_proba(windows)
    assert torch.equal(torch.get_rng_state(), before[0])
    assert np.array_equal(np.random.get_state()[1], before[1])
    torch.rand(1)
    assert np.array_equal(clone(model).fit(windows, labels).predict_proba(windows), first)
    other = clone(model).set_params(random_state=1).fit(windows, labels)
    assert not np.array_equal(other.predict_proba(windows), first)


def test_loss_is_the_sum_of_each_class_s_mean_squared_distance():
    windows, _ = windows_with_early_signal(60)
    classes = np.repeat([0, 1, 2], [45, 10, 5])
    targets = np.random.default_rng(0).normal(size=(3, 4))
    encoder = SequenceEncoder(3, 4, 8, dropout=0)
    loss = train_encoder(
        encoder,
        windows,
        classes,
        targets,
        Schedule(epochs=1, learning_rate=0),
        extra_loss=lambda embeddings, classes: torch.tensor(100.0),
    )
    distances = np.square(embed(encoder, windows) - targets[classes]).sum(axis=1)
    assert loss == pytest.approx(100 + sum(distances[classes == k].mean() for k in range(3)))


def test_balanced_draws_show_each_class_equally():
    windows, labels = windows_with_early_signal()
    seen = []

    def loss(outputs, classes, weights):
        seen.extend(classes.tolist())
        return outputs.sum()

    encoder = SequenceEncoder(3, 1, 2)
    minimise(
        loss, encoder, windows, labels, Schedule(epochs=1, windows_per_epoch=2000, learning_rate=0)
    )
    assert np.mean(seen) == pytest.approx(0.5, abs=0.05)


def test_unusable_input_is_refused():
    windows, labels = windows_with_early_signal(20)
    with pytest.raises(NotFittedError):
        small_model().predict_proba(windows)
    with pytest.raises(ValueError, match="two classes"):
        small_model().fit(windows, np.zeros(20))
    with pytest.raises(ValueError, match="shaped"):
        small_model().fit(windows[..., None], labels)
    with pytest.raises(ValueError, match="Fitted on 3 parameters"):
        small_model(epochs=1).fit(windows, labels).predict_proba(windows[..., :2])
    windows[0, 0, 0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        small_model().fit(windows, labels)


@parametrize_with_checks([small_model(epochs=3)])
def test_passes_scikit_learn_s_estimator_checks(estimator, check):
    check(estimator)
