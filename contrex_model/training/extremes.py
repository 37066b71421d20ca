"""CONTREX's targets: the catch22 vectors of two classes that lie farthest apart."""

from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pycatch22
from scipy.spatial.distance import cdist

from contrex_model.core.arrays import Floats

FEATURES_PER_SERIES = 22
_WINDOWS_PER_TASK = 64
_BLOCK = 2048

# A sweep over networks and classifiers asks for the same extremes dozens of times.
_found: dict[str, Floats] = {}


def find_extremes(negative: Floats, positive: Floats) -> Floats:
    """[2, 22 N]: the vectors of the negative and the positive window that lie farthest apart."""
    key = joblib.hash((negative, positive))
    if key not in _found:
        negative, positive = catch22_vectors(negative), catch22_vectors(positive)
        i, j = farthest_pair(positive, negative)
        _found[key] = np.stack([negative[j], positive[i]])
    return _found[key].copy()


def catch22_vectors(windows: Floats) -> Floats:
    """Map finite [n, time, N] windows to [n, 22 N]: the features of each series in turn."""
    vectors = np.empty((len(windows), FEATURES_PER_SERIES * windows.shape[2]))

    def fill(start: int) -> None:
        for row in range(start, min(start + _WINDOWS_PER_TASK, len(windows))):
            if not np.isfinite(windows[row]).all():
                raise ValueError(f"Window {row} has a missing or infinite value. Impute it first.")
            features = [pycatch22.catch22_all(s)["values"] for s in windows[row].T.tolist()]
            vectors[row] = np.ravel(features)

    # pycatch22 releases the GIL.
    with ThreadPoolExecutor(joblib.cpu_count()) as pool:
        list(pool.map(fill, range(0, len(windows), _WINDOWS_PER_TASK)))
    return np.nan_to_num(vectors, copy=False, posinf=0.0, neginf=0.0)


def farthest_pair(a: Floats, b: Floats) -> tuple[int, int]:
    """The (i, j) that maximises the distance from a[i] to b[j]; the first such pair on a tie."""
    if not len(a) or not len(b):
        raise ValueError("The farthest pair needs at least one vector on each side.")
    reach = _approximate_reach(a, b)
    # A matrix product rounds differently from a sum of squared differences, so it only
    # shortlists rows, by a margin far wider than its error. Plain distances decide.
    shortlist = np.flatnonzero(reach >= reach.max() * (1 - 1e-9))
    partners, distances = [], []
    for i in shortlist:
        row = np.concatenate(
            [
                cdist(a[i : i + 1], b[start : start + _BLOCK])[0]
                for start in range(0, len(b), _BLOCK)
            ]
        )
        partners.append(int(row.argmax()))
        distances.append(row.max())
    best = int(np.argmax(distances))
    return int(shortlist[best]), partners[best]


def _approximate_reach(a: Floats, b: Floats) -> Floats:
    """For each row of a, the squared distance to the farthest row of b."""
    # Measured from the centre of a, no vector is more than twice as long as the farthest pair is
    # apart, so the expansion of the square loses no digits that matter.
    centre = a.mean(axis=0, dtype=np.float64)
    reach = np.zeros(len(a))
    for j in range(0, len(b), _BLOCK):
        right = b[j : j + _BLOCK] - centre
        right_norms = np.square(right).sum(axis=1)
        for i in range(0, len(a), _BLOCK):
            left = a[i : i + _BLOCK] - centre
            farthest = (right_norms - (2 * left) @ right.T).max(axis=1)
            block = reach[i : i + _BLOCK]
            np.maximum(block, farthest + np.square(left).sum(axis=1), out=block)
    return reach
