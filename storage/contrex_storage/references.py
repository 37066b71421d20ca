"""What tallies are set beside: the flares that they rest on, and SWPC's forecasts."""

from collections.abc import Sequence
from typing import Any

from contrex_model.outcomes import Ownership
from contrex_model.swpc import SwpcForecasts
from contrex_model.times import DAY, SLOT
from contrex_storage.database import Database
from contrex_storage.selection import SELECTED, Selection


def owned_flares(db: Database, selection: Selection, margin: int) -> Ownership:
    """The flares that are large enough, in the selection's days and `margin` seconds around."""
    source = f"""
        flare_owners WHERE start >= :start - :margin AND start < :end + :margin
            AND level >= :level {"AND subject = 0" if selection.disk else ""}
    """
    return db.load(Ownership, source, selection.parameters() | {"margin": margin})


def comparable_swpc_forecasts(db: Database, selection: Selection) -> SwpcForecasts:
    """Those of the selection's class and kind of subject, issued in its days or for them."""
    source = f"""
        swpc_probabilities WHERE valid_from >= :start AND valid_from < :end + {DAY}
            AND flare_class = :flare_class AND (noaa_ar = 0) = :disk
    """
    return db.load(SwpcForecasts, source, selection.parameters())


def last_issue_times(db: Database, times: Sequence[int], selection: Selection) -> dict[int, int]:
    """For each time, our last selected issue in the day up to it, if there was one."""
    sql = f"""
        SELECT value, (
            SELECT issued_at FROM tally_terms
            WHERE slot BETWEEN max(value - {DAY}, :start) AND min(value, :end - 1)
                AND issued_at <= value AND at_midnight >= :daily
            ORDER BY slot DESC LIMIT 1
        ) FROM json_each(:times)
    """
    rows = db.rows(sql, selection.parameters() | {"times": str(list(times))})
    return {time: issued_at for time, issued_at in rows if issued_at is not None}


def numbered_forecasts(db: Database, times: Sequence[int], selection: Selection) -> Sequence[Any]:
    """(issued_at, noaa_ars, probability) of the disk or of numbered regions at those times."""
    sql = f"""
        SELECT issued_at, noaa_ars, probability / 1e6
        FROM json_each(:times) CROSS JOIN tally_terms ON slot = value / {SLOT} * {SLOT}
        WHERE {"subject = 0" if selection.disk else "noaa_ars <> ''"}
            AND flare_class = :flare_class AND {SELECTED}
    """
    return db.rows(sql, selection.parameters() | {"times": str(list(times))})
