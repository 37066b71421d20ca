"""CONTREX's targets: the catch22 vectors of two classes that lie farthest apart."""

from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pycatch22
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances_chunked

from contrex_model.core.arrays import Floats

FEATURES_PER_SERIES = 22
_MEGABYTES = 128  # of distances at once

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
    if not (finite := np.isfinite(windows).all(axis=(1, 2))).all():
        raise ValueError(f"Window {finite.argmin()} has a value that is not finite. Impute it.")

    def features(window: Floats) -> Floats:
        return np.ravel([pycatch22.catch22_all(series)["values"] for series in window.T.tolist()])

    # pycatch22 releases the GIL.
    with ThreadPoolExecutor(joblib.cpu_count()) as pool:
        row = (np.float64, FEATURES_PER_SERIES * windows.shape[2])
        vectors: Floats = np.fromiter(pool.map(features, windows, buffersize=256), row)
    return np.nan_to_num(vectors, copy=False, posinf=0.0, neginf=0.0)


def farthest_pair(a: Floats, b: Floats) -> tuple[int, int]:
    """The (i, j) that maximises the distance from a[i] to b[j]; the first such pair on a tie."""
    # Measured from the centre of a, no vector is more than twice as long as the farthest pair is
    # apart, so distances from a matrix product lose no digits that matter.
    centre = a.mean(axis=0, dtype=np.float64)
    blocks = pairwise_distances_chunked(
        a - centre, b - centre, working_memory=_MEGABYTES, squared=True
    )
    reach = np.concatenate([block.max(axis=1) for block in blocks])
    # They only shortlist rows, by a margin far wider than their error. Plain distances decide.
    shortlist = np.flatnonzero(reach >= reach.max() * (1 - 1e-9))
    i = max(shortlist, key=lambda i: cdist(a[i : i + 1], b).max())
    return int(i), int(cdist(a[i : i + 1], b).argmax())
