"""The slots up to a patch's newest usable record, and how the patch has changed."""

import numpy as np

from contrex_model.arrays import Floats, time_key
from contrex_model.parameters import CORE, PARAMETERS, columns_of
from contrex_model.records import Records
from contrex_model.subjects import Subjects
from contrex_model.times import HOUR, SLOT

HOUR_SLOTS = HOUR // SLOT

CHANGE_HOURS = (6, 24, 72)
# How much older than asked for the earlier record may be, so that a gap does not hide the change.
CHANGE_SLACK = 3 * HOUR

_CORE = columns_of(CORE)


def build_windows(records: Records, subjects: Subjects, slots: int) -> Floats:
    """[subject, slot, 24], oldest slot first, with NaN where nothing usable was known."""
    offsets = np.arange(slots - 1, -1, -1) * SLOT
    return _values_before(records, subjects, offsets, slack=0)


def change_features(records: Records, subjects: Subjects) -> dict[str, Floats]:
    """The logarithm of each core parameter now over its value some hours before."""
    offsets = np.array([0, *CHANGE_HOURS]) * HOUR
    values = _values_before(records, subjects, offsets, CHANGE_SLACK)[:, :, _CORE]
    logs = np.log1p(np.abs(values))
    changes = logs[:, :1] - logs[:, 1:]
    return {
        f"change_{name}_{hours}h": changes[:, lag, column]
        for lag, hours in enumerate(CHANGE_HOURS)
        for column, name in enumerate(CORE)
    }


def _values_before(records: Records, subjects: Subjects, offsets: np.ndarray, slack: int) -> Floats:
    usable = np.flatnonzero(records.usable())
    values = np.full((len(subjects), len(offsets), len(PARAMETERS)), np.nan, np.float32)
    if len(usable):
        keys = time_key(records.harpnum[usable], records.t_rec[usable])
        wanted = time_key(subjects.subject, subjects.usable_t_rec)[:, None] - offsets
        index = np.searchsorted(keys, wanted, "right") - 1
        found = (index >= 0) & (wanted - keys[index] <= slack)
        found &= records.known_at[usable[index]] <= subjects.time[:, None]
        values[found] = records.values[usable[index[found]]]
    return values
