"""Seeded properties of windows, attribution and scores, against plain loops."""

import numpy as np
import pytest
import scores
import xarray
from hypothesis import given, settings
from hypothesis import strategies as st

from contrex_model.core.spans import Spans
from contrex_model.core.times import DAY, HOUR, SLOT, parse_time, tai_to_utc
from contrex_model.features.in_view import regions_in_view
from contrex_model.features.windows import build_windows
from contrex_model.observations.flares import Flares
from contrex_model.observations.harp_noaa_links import HarpNoaaLinks
from contrex_model.observations.jumps import flag_jumps
from contrex_model.observations.observations import Observations
from contrex_model.observations.parameters import PARAMETERS
from contrex_model.observations.records import Records
from contrex_model.observations.revisions import merge_revisions
from contrex_model.verification.outcomes import attribute_flares
from contrex_model.verification.scores import Contingency, best_tss_threshold, resampled_interval
from tests.support import T0, flares_of, patch_records

seeded = settings(max_examples=100, derandomize=True, deadline=None)
USFLUX = PARAMETERS.index("USFLUX")
ECLIPSE = 0x600


def one_record(harpnum, t_rec, noaa_ars="", **columns):
    record = patch_records(harpnum, t_rec, t_rec + 1, noaa_ars, size=1 + (t_rec - T0) / DAY)
    return record.replace(**{name: np.array([value]) for name, value in columns.items()})


@seeded
@given(
    st.dictionaries(
        st.tuples(st.integers(1, 3), st.integers(0, 30)),
        st.tuples(st.integers(1, 20), st.booleans()),
        min_size=1,
    ),
    st.integers(0, 50),
)
def test_patches_and_windows_hold_just_what_was_known_and_usable(cells, now):
    records = Records.concat(
        [
            one_record(
                harp,
                T0 + slot * SLOT,
                known_at=T0 + (slot + delay) * SLOT,
                quality=ECLIPSE if bad else 0x400,
            )
            for (harp, slot), (delay, bad) in cells.items()
        ]
    ).sorted()
    known = {key: bad for key, (delay, bad) in cells.items() if key[1] + delay <= now}
    newest = max((slot for _, slot in known), default=0)
    current = sorted({harp for harp, slot in known if (newest - slot) * SLOT < 3 * HOUR})

    seen = Observations(records, HarpNoaaLinks.empty(), Flares.empty(), Spans.empty())
    view = regions_in_view(seen, np.array([T0 + now * SLOT]))
    assert view.subjects.number.tolist() == current
    for harp, window in zip(current, build_windows(view, 5), strict=True):
        good = [slot for (h, slot), bad in known.items() if h == harp and not bad]
        slots = range(max(good, default=0) - 4, max(good, default=0) + 1)
        expected = [3e22 * (1 + slot * SLOT / DAY) if slot in good else np.nan for slot in slots]
        np.testing.assert_allclose(window[:, USFLUX], expected, rtol=1e-6)


@seeded
@given(
    st.dictionaries(
        st.tuples(st.integers(1, 3), st.integers(0, 300)),
        st.sampled_from(["", "11", "12", "11,12"]),
        min_size=1,
    ),
    st.lists(st.tuples(st.integers(-80, 380), st.sampled_from([0, 11, 12])), unique=True),
)
def test_flare_belongs_to_each_patch_that_lists_its_region_within_72_hours(cells, listed):
    records = Records.concat([one_record(h, T0 + t * HOUR, ars) for (h, t), ars in cells.items()])
    flares = flares_of(*((T0 + hour * HOUR - 37, "M1.0", region) for hour, region in listed))
    no_outage = np.arange(T0, T0 + 20 * DAY, SLOT)
    attributed = attribute_flares(flares, HarpNoaaLinks.of(records), no_outage)
    for index, (hour, region) in enumerate(sorted(listed)):
        harps = {
            h
            for (h, t), ars in cells.items()
            if str(region) in ars.split(",") and abs(t - hour) <= 72
        }
        owners = [row[:2] for row in attributed[attributed.flare_id == index].rows()]
        patches = [("patch", harp) for harp in sorted(harps)]
        assert sorted(owners) == [("disk", 0), *patches, *[("region", region)] * (region > 0)]


@seeded
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30))))
def test_spans_and_their_gaps_share_out_the_time(pairs):
    spans = Spans.union(pairs)
    covered = {second for start, end in pairs for second in range(start, end)}
    assert spans.seconds_within(np.array([5]), np.array([25])) == len(covered & set(range(5, 25)))
    gaps = {second for start, end in spans.gaps(5, 25) for second in range(start, end)}
    assert gaps == set(range(5, 25)) - covered


@settings(seeded, max_examples=30)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_categorical_scores_agree_with_the_scores_package(pairs):
    predicted, observed = np.array(pairs).T
    ours = Contingency.of(predicted, observed)
    theirs = scores.categorical.BinaryContingencyManager(
        xarray.DataArray(predicted * 1.0), xarray.DataArray(observed * 1.0)
    )
    names = {
        "tss": "peirce_skill_score",
        "hss": "heidke_skill_score",
        "gilbert": "gilberts_skill_score",
        "far": "false_alarm_ratio",
        "f1": "f1_score",
    }
    for name, method in names.items():
        assert getattr(ours, name) == pytest.approx(float(getattr(theirs, method)()), nan_ok=True)


@seeded
@given(st.lists(st.tuples(st.integers(1, 9), st.booleans())))
def test_best_threshold_is_as_good_as_any(pairs):
    tenths, observed = np.array([*pairs, (5, True), (5, False)]).T
    tss = {t: Contingency.of(tenths / 10 >= t, observed).tss for t in set(tenths / 10)}
    assert tss[best_tss_threshold(tenths / 10, observed)] == pytest.approx(max(tss.values()))


def test_repeating_the_rows_of_a_group_does_not_narrow_an_interval():
    values = np.column_stack([np.random.default_rng(0).normal(size=40), np.ones(40)])
    once = resampled_interval(np.arange(40), values, np.divide)
    often = resampled_interval(np.arange(40).repeat(50), values.repeat(50, axis=0), np.divide)
    assert once == pytest.approx(often)
    assert once[1] - once[0] == pytest.approx(2 * 1.96 * values[:, 0].std() / 40**0.5, rel=0.15)


def test_tai_is_ahead_by_the_leap_seconds_of_its_day():
    readings = np.array([parse_time(day) for day in ("2011-01-01", "2016-12-31", "2024-05-10")])
    assert (readings - tai_to_utc(readings)).tolist() == [34, 36, 37]


@pytest.mark.parametrize(("jumping", "flagged"), [(3, True), (1, False)])
def test_tenfold_jump_is_flagged_while_it_lasts_if_most_patches_share_it(jumping, flagged):
    records = Records.concat(
        [
            patch_records(harp, T0 + hour * HOUR, T0 + (hour + 1) * HOUR, size=size)
            for harp in range(4)
            for hour, size in enumerate([1, 10 if harp < jumping else 1, 1])
        ]
    )
    assert (flag_jumps(records) == flagged * ((records.t_rec - T0) // HOUR == 1)).all()


def test_record_read_again_takes_new_values_and_keeps_the_rest():
    held = Records.concat([one_record(1, T0, "11"), one_record(2, T0)])
    values = np.full((1, len(PARAMETERS)), np.nan)
    values[0, USFLUX] = 5
    again = one_record(1, T0, known_at=T0 + DAY).replace(values=values)
    changed, stays = merge_revisions(held, Records.concat([again, one_record(2, T0)]))
    assert (changed.harpnum.tolist(), stays.harpnum.tolist()) == ([1], [2])
    assert (changed.noaa_ars[0], changed.known_at[0]) == ("11", held.known_at[0])
    assert changed.values[0, [0, USFLUX]].tolist() == [held.values[0, 0], 5]
