"""The slots up to the record of a subject's field, and how the patch has changed."""

import numpy as np

from contrex_model.core.arrays import Floats, Ints, time_key
from contrex_model.core.times import DAY, HOUR, SLOT
from contrex_model.features.in_view import Columns, InView
from contrex_model.features.subjects import NO_RECORD
from contrex_model.observations.parameters import CORE, PARAMETERS, columns_of

HOUR_SLOTS = HOUR // SLOT

CHANGE_HOURS = (2, 6, 24)
# How much older than asked for the earlier record may be, so that a gap does not hide the change.
CHANGE_SLACK = 3 * HOUR

# The records whose steps measure a patch's unrest, in seconds before its window's end.
UNREST_OFFSETS = {"1h": np.arange(HOUR_SLOTS) * SLOT, "12h": np.arange(13) * HOUR}

# Less than a first start back-fills, so that a new site sees the same ages as an old one.
_MAX_AGE_DAYS = 13

_CORE = columns_of(CORE)
# About a tenth of what a flaring patch has, in the order of CORE.
_CORE_UNITS = np.array([200, 4e22, 4e12, 30, 1.5e12, 3e21])


def build_windows(view: InView, slots: int) -> Floats:
    """[subject, slot, 24], oldest slot first, with NaN where nothing usable was known."""
    end = np.where(view.has_field, view.subjects.field_t_rec, NO_RECORD)
    return _values_before(view, end, np.arange(slots - 1, -1, -1) * SLOT, columns_of(PARAMETERS))


def growth(view: InView) -> Columns:
    """Each patch's age, birth and NOAA numbers, and what each core parameter has gained."""
    subjects, offsets = view.subjects, np.array([0, *CHANGE_HOURS]) * HOUR
    values = _values_before(view, subjects.field_t_rec, offsets, _CORE, CHANGE_SLACK) / _CORE_UNITS
    born = _values_before(view, subjects.first_t_rec, offsets[:1], _CORE) / _CORE_UNITS
    age = np.where(subjects.first_t_rec == NO_RECORD, np.nan, subjects.time - subjects.first_t_rec)
    earlier = np.where((age[:, None] < offsets[1:])[:, :, None], born, values[:, 1:])
    # Gains, not ratios: a speck that doubles matters less than a giant that grows by a tenth.
    gains = np.arcsinh((values[:, :1] - earlier) * np.sqrt(DAY / offsets[1:, None]))

    days = np.minimum(age / DAY, _MAX_AGE_DAYS)
    unnumbered = subjects.region_count == 0
    # NOAA numbers reach a patch a day or two late. Until then, the large and young ones are the
    # likely owners of the regions that no patch lists.
    claim = np.nan_to_num(values[:, 0, 0] ** 2 * np.exp(-days / 1.5) * unnumbered)
    return {
        "number_count": np.minimum(subjects.region_count, 3.0),
        "number_given": np.minimum(subjects.region_count, 1.0),
        "age_days": days,
        "age_log": np.log(days + 0.1),
        "age_unnumbered": np.minimum(days, 3) * unnumbered,
        # A patch that is born large has come over the east limb, and has two weeks ahead of it.
        "birth_flux": np.log(np.abs(born[:, 0, CORE.index("USFLUX")]) + 1e-3),
        "newcomer_share": claim / (np.bincount(view.time_index, claim)[view.time_index] + 0.4),
    } | {
        f"change_{name}_{hours}h": gains[:, lag, column]
        for lag, hours in enumerate(CHANGE_HOURS)
        for column, name in enumerate(CORE)
    }


def unrest(view: InView) -> Columns:
    """Each core parameter's mean step between records, up or down, for the patch's size."""
    features: Columns = {}
    for span, offsets in UNREST_OFFSETS.items():
        values = _values_before(view, view.subjects.field_t_rec, offsets, _CORE) / _CORE_UNITS
        steps = np.abs(np.diff(values, axis=1))
        counts = np.isfinite(steps).sum(axis=1)
        means = np.nansum(steps, axis=1) / np.where(counts, counts, np.nan)
        ratios = np.log((means + 0.003) / (np.abs(values[:, 0, :1]) + 0.02))
        features |= {f"unrest_{name}_{span}": ratios[:, i] for i, name in enumerate(CORE)}
    return features


def record_offsets(window_slots: int) -> list[int]:
    """The seconds before a window's end at which it and `unrest` read a record."""
    every = np.concatenate([np.arange(window_slots) * SLOT, *UNREST_OFFSETS.values()])
    return list(np.unique(every).tolist())


def _values_before(
    view: InView, end: Ints, offsets: Ints, columns: list[int], slack: int = 0
) -> Floats:
    """[subject, offset, column], from the usable record that is so long before `end`."""
    records, subjects = view.observations.records, view.subjects
    values = np.full((len(subjects), len(offsets), len(columns)), np.nan, np.float32)
    if len(usable := view.usable):
        keys = time_key(records.harpnum[usable], records.t_rec[usable])
        wanted = time_key(subjects.field_harpnum, end)[:, None] - offsets
        index = np.searchsorted(keys, wanted, "right") - 1
        found = (index >= 0) & (end != NO_RECORD)[:, None] & (wanted - keys[index] <= slack)
        found &= records.known_at[usable[index]] <= subjects.time[:, None]
        values[found] = records.values[usable[index[found], None], columns]
    return values
