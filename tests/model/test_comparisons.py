import numpy as np
import pytest

from contrex_model import comparisons, verification
from contrex_model.outcomes import Ownership
from contrex_model.spans import Spans
from contrex_model.swpc import SwpcForecasts
from contrex_model.times import DAY, HOUR
from contrex_model.verification import BIN_EDGES, Tallies


def tallies(*rows):
    """From (subject, probability, flared) and, optionally, what persistence said."""
    return Tallies.from_rows(
        [
            (
                *(0, subject, 1, 0, "full", 1, 0, *(persistence or [0])),
                *(
                    np.searchsorted(BIN_EDGES, p, "right") - 1,
                    p >= 0.5,
                    1,
                    flared,
                    p,
                    (p - flared) ** 2,
                ),
            )
            for subject, p, flared, *persistence in rows
        ]
    )


def test_tss_is_undefined_without_events():
    scores = verification.summarise(tallies((1, 0.9, 0), (2, 0.1, 0)))
    assert np.isnan([scores.tss, scores.bss]).all()
    assert scores.far == 1


def test_reliability_roc_and_economic_value_by_hand():
    ours = tallies((1, 0.6, 1), (2, 0.6, 0), (3, 0.1, 1), *((n, 0.1, 0) for n in range(4, 11)))
    low, high = verification.reliability(ours)
    assert (low.forecasts, low.event_rate, low.pod, low.pofd) == (8, 1 / 8, 1, 1)
    assert (high.mean_probability, high.event_rate, high.pod, high.pofd) == (0.6, 0.5, 0.5, 1 / 8)
    values = {row.cost_loss_ratio: row.value for row in verification.economic_value(ours)}
    # Never protecting costs 2, perfection 0.6, and we protect twice and lose once.
    assert values[0.3] == pytest.approx((2 - 1.6) / (2 - 0.6))
    assert values[0.1] == 0


@pytest.mark.parametrize(
    ("regions", "theirs", "verdict"),
    [
        (40, 0.3, "better"),
        (40, 0.05, "worse"),
        (40, 0.1, "not shown to differ"),
        (8, 0.3, "too few events"),
    ],
)
def test_verdict_needs_an_interval_that_excludes_zero_and_enough_events(regions, theirs, verdict):
    def model(error):
        return tallies(*((n, abs(n % 2 - error), n % 2) for n in range(1, regions + 1)))

    shadow = Tallies.concat([model(theirs), tallies((99, 0.5, 1))])
    brier = comparisons.against_shadow("shadow", model(0.1), shadow)[1]
    assert (brier.verdict, brier.forecasts, brier.unmatched) == (verdict, regions, 1)
    assert (brier.ours, brier.theirs) == pytest.approx((0.01, theirs**2))


def test_persistence_is_compared_only_where_it_is_known():
    row = comparisons.against_persistence(tallies((1, 0.9, 1, 0), (2, 0.1, 0, 0), (3, 0.1, 1, -1)))
    assert (row.ours, row.theirs, row.forecasts, row.unmatched) == (1, 0, 2, 1)


def test_trailing_rate_uses_only_the_120_days_that_had_ended():
    day = np.arange(200)
    events = ((day < 29) | (day >= 148)).astype(int)
    rate = comparisons.trailing_rate(day, np.ones(200, int), events, np.array([5, 149, 150]), 1)
    np.testing.assert_allclose(rate, [np.nan, 1 / 120, 1 / 120])


def test_patch_is_divided_so_that_its_regions_add_up_to_it():
    shares = comparisons.divide_among_regions([(0, "11,12", 0.75), (0, "12", 0.5)])
    assert shares == pytest.approx({(0, 11): 0.5, (0, 12): 0.75})


def test_swpc_and_we_are_each_verified_on_our_own_period():
    issued = DAY - 2 * HOUR
    theirs = SwpcForecasts.from_rows(
        [(issued, DAY, issued, region, "M", 0.2) for region in (11, 12)]
    )
    before_their_day = Ownership.from_rows([(-11, DAY - HOUR, 2, 1)])
    row = comparisons.against_swpc(
        theirs,
        np.full(2, issued),
        np.array([0.7, np.nan]),
        before_their_day,
        Spans.union([(0, 2 * DAY)]),
        2,
    )
    assert (row.ours, row.theirs) == pytest.approx((0.09, 0.04))
    assert (row.forecasts, row.unmatched) == (1, 1)
