"""Plain recomputations that share no code with the product."""

import pandas as pd

FLUX = {"A": 1e-8, "B": 1e-7, "C": 1e-6, "M": 1e-5, "X": 1e-4}
TAI_AHEAD = pd.Timedelta(seconds=37)


def reaches(goes_class, flare_class):
    return FLUX[goes_class[0]] * max(float(goes_class[1:]), 1) >= FLUX[flare_class] * 0.9999


def flare_owners(records, flares):
    """Each flare's start, class and the HARPs that list its region within 72 hours of it."""
    labels = records[["HARPNUM", "T_REC", "NOAA_ARS"]].dropna()
    labels = labels.assign(region=labels.NOAA_ARS.str.split(",")).explode("region")
    by_region = dict(list(labels.groupby(labels.region.astype(int))))
    for flare in flares.itertuples():
        listed = by_region.get(flare.noaa_ar, labels[:0])
        near = (listed.T_REC - TAI_AHEAD - flare.start).abs() <= pd.Timedelta(hours=72)
        yield flare, set(listed.HARPNUM[near])


def recompute_outcomes(forecasts, records, flares):
    """Rows with neither a HARP nor a region are the disk."""
    issued = pd.to_datetime(forecasts.issued_at)
    ends = issued + pd.to_timedelta(forecasts.horizon_hours, unit="h")
    no_patch = forecasts.harpnum.isna()
    region = pd.to_numeric(forecasts.noaa_ars.where(no_patch))
    outcome = pd.Series(False, forecasts.index)
    classes = forecasts.flare_class.astype("category")
    for flare, harps in flare_owners(
        records, flares[flares.start.between(issued.min(), ends.max())]
    ):
        owned = forecasts.harpnum.isin(harps) | (
            no_patch & (region.isna() | (region == flare.noaa_ar))
        )
        large = classes.isin([name for name in "CMX" if reaches(flare.goes_class, name)])
        outcome |= owned & large & (issued <= flare.start) & (flare.start < ends)
    return outcome.astype(int)


def assert_no_false_quiet(station):
    """Every settled outcome of the disk is what the simulated Sun really did."""
    settled = station.query(
        "SELECT unixepoch(issued_at), flare_class, horizon_hours, outcome FROM disk_forecasts "
        "WHERE outcome_state = 'final' OR outcome_state = 'provisional' AND "
        "unixepoch(issued_at) + 3600 * horizon_hours < ? - 2 * 3600",
        station.clock.now - 1,
    )
    assert settled
    for start, flare_class, hours, outcome in settled:
        flares = station.sun.flares_between(start, start + 3600 * hours)
        assert outcome == any(reaches(flare.goes_class, flare_class) for flare in flares), start
