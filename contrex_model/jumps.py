"""Spotting slots in which JSOC's pipeline, not the Sun, raised the values of most patches."""

import numpy as np

from contrex_model.arrays import Bools, Ints, time_key
from contrex_model.parameters import columns_of
from contrex_model.records import Records

# TOTUSJH / USFLUX stays near 6.6e-20 over patches and years. In July 2021 it was 12 times that.
_MAX_HELICITY_PER_FLUX = 2e-19
_MAX_GROWTH = 5
_PATCHES_FOR_A_JUMP = 3

_COLUMNS = columns_of(("TOTUSJH", "USFLUX"))


def flag_jumps(records: Records) -> Bools:
    """Which records belong to such a slot.

    Growth counts from each patch's last trusted record, so a jump stays flagged while it lasts.
    """
    order = np.argsort(time_key(records.harpnum, records.t_rec))
    harpnum, usable = records.harpnum[order], records.usable()[order]
    values = records.values[:, _COLUMNS][order]
    slot = np.unique(records.t_rec[order], return_inverse=True)[1]
    twisted = values[:, 0] > _MAX_HELICITY_PER_FLUX * values[:, 1]
    suspect = records.suspect[order] | _most_of_slot(slot, twisted, usable, at_least=1)
    while True:
        trusted = np.where(usable & ~suspect, np.arange(len(records)), -1)
        before = np.append(-1, np.maximum.accumulate(trusted))[:-1]
        comparable = usable & (before >= 0) & (harpnum[before] == harpnum)
        grown = (values > _MAX_GROWTH * values[before]).any(axis=1)
        jumped = _most_of_slot(slot, grown, comparable, _PATCHES_FOR_A_JUMP) & ~suspect
        if not jumped.any():
            return suspect[np.argsort(order)]
        suspect = suspect | jumped


def _most_of_slot(slot: Ints, odd: Bools, voters: Bools, at_least: int) -> Bools:
    votes = np.bincount(slot, odd & voters)
    most: Bools = (votes >= at_least) & (2 * votes > np.bincount(slot, voters))
    return most[slot]
