"""Forecasting every subject with every model."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from contrex_model.core.times import DAY, NEVER
from contrex_model.features.history import HISTORY, LINK_HISTORY, last_reported
from contrex_model.features.regions import SUMMARY_HISTORY
from contrex_model.features.subjects import RETIRE_AFTER, Subjects
from contrex_model.observations.crosscheck import found_in
from contrex_model.observations.flares import LONGEST_FLARE, Flares
from contrex_model.observations.harp_noaa_links import LINK_REACH
from contrex_model.observations.observations import Observations
from contrex_model.observations.records import Records, Series
from contrex_model.observations.xrays import CALM_FOR, is_calm
from contrex_model.serving.bundle import Bundle
from contrex_model.serving.forecast import Forecasts, forecast
from contrex_storage import goes
from contrex_storage.coverage import covered_until, load_coverage
from contrex_storage.database import Database, DatabaseKind
from contrex_storage.flares import load_flares
from contrex_storage.forecasts import open_slot, save_forecasts
from contrex_storage.records import current_records, field_records, last_usable_records, links_since
from contrex_storage.swpc import load_summaries

log = logging.getLogger(__name__)


class Issue(NamedTuple):
    """A model's forecasts: the disk first, then the patches and regions."""

    subjects: Subjects
    forecasts: Forecasts


def issue_forecasts(now: int, models: Sequence[Bundle], db: Database) -> Issue | None:
    horizons = [target.horizon_hours for model in models for target in model.manifest.targets]
    if not open_slot(db, now, horizons):
        return None
    if db.kind != DatabaseKind.REPLAYED:
        _record_watch(now, db)
    slots = max(model.manifest.window_slots for model in models)
    observations = load_observations(now, slots, db)

    def issue_by(model: Bundle) -> Issue:
        load_fields = partial(field_records, db, slots)
        return Issue(*forecast(model, observations, np.array([now]), load_fields=load_fields))

    primary, *shadows = models
    issue = issue_by(primary)
    save_forecasts(db, primary, issue.subjects, issue.forecasts, is_primary=True)
    for shadow in shadows:
        try:
            other = issue_by(shadow)
        except Exception:
            log.exception("The shadow model %s failed, and has no forecast this cycle", shadow.name)
        else:
            save_forecasts(db, shadow, other.subjects, other.forecasts, is_primary=False)
    return issue


def load_observations(now: int, window_slots: int, db: Database) -> Observations:
    """As little as gives the same forecasts as all of the database would."""
    records, coverage = current_records(db, window_slots), load_coverage(db, "regions")
    series_end = int(records.t_rec.max(initial=0)) or now
    links = links_since(db, min(series_end - RETIRE_AFTER - LINK_REACH, now - LINK_HISTORY))
    retired = last_usable_records(db, np.setdiff1d(links.harpnum, records.harpnum), NEVER)
    return Observations(
        records=Records.concat([records, retired]).sorted(),
        links=links,
        flares=_known_flares(int(last_reported(coverage, np.array([now]))[0]) - HISTORY, db),
        coverage=coverage,
        summaries=load_summaries(db, now - SUMMARY_HISTORY, now),
        series=Series(db.series),
    )


def _known_flares(since: int, db: Database) -> Flares:
    """SWPC's list runs hours behind GOES, whose flares count for the disk meanwhile."""
    listed, unlisted = load_flares(db, since), goes.load_seen_flares(db, "unlisted_flares", since)
    if not len(unlisted):
        return listed
    return Flares.concat([listed, unlisted[~found_in(unlisted, listed)]]).by_start()


def _record_watch(now: int, db: Database) -> None:
    flux = goes.load_flux(db, now - 2 * CALM_FOR)
    calm = is_calm(now, flux, goes.load_seen_flares(db, "prompt_flares", now - 2 * LONGEST_FLARE))
    unlisted_flux = goes.load_seen_flares(db, "unlisted_flares", now - DAY).flux.max(initial=0)
    goes.save_watch(db, now, covered_until(db, "watched"), calm, float(unlisted_flux))
