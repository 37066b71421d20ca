"""SWPC's region list, its own forecasts, and the prompt flare feed."""

from contrex_model.regions import LISTED_FOR
from contrex_model.swpc import ListedRegions, PromptFlares, SwpcForecasts
from contrex_storage.database import Database


def save_listed_regions(db: Database, regions: ListedRegions) -> None:
    db.add("listed_regions", regions)


def save_swpc_forecasts(db: Database, forecasts: SwpcForecasts) -> None:
    db.add("swpc_probabilities", forecasts)


def save_prompt_flares(db: Database, flares: PromptFlares) -> None:
    db.add("prompt_flares", flares)


def latest_listed_regions(db: Database, now: int) -> ListedRegions:
    """The newest list known at `now`, or none if it is too old to go by."""
    source = """
        listed_regions WHERE known_at <= :now AND position_at = (
            SELECT max(position_at) FROM listed_regions
            WHERE position_at >= :oldest AND known_at <= :now
        )
    """
    return db.load(ListedRegions, source, {"now": now, "oldest": now - LISTED_FOR})


def load_swpc_forecasts(db: Database, start: int, end: int) -> SwpcForecasts:
    """Those whose day begins in [start, end)."""
    source = "swpc_probabilities WHERE valid_from >= ? AND valid_from < ?"
    return db.load(SwpcForecasts, source, (start, end))


def load_prompt_flares(db: Database, since: int, as_of: int) -> PromptFlares:
    """The latest known state of each flare that started from `since` on, in order."""
    sql = """
        SELECT start, peak, "end", max(known_at), goes_class FROM prompt_flares
        WHERE start BETWEEN ?1 AND ?2 AND known_at <= ?2 GROUP BY start ORDER BY start
    """
    return PromptFlares.from_rows(db.rows(sql, (since, as_of)))
