"""Storing each account of the flares, and finding those that GOES shows and the lists lack."""

import numpy as np

from contrex_model.core.spans import Spans
from contrex_model.core.times import DAY, HOUR
from contrex_model.datasets import hek_replies, swpc_events
from contrex_model.observations.crosscheck import found_in, unlisted_flares
from contrex_model.observations.flares import LONGEST_FLARE, FlareReport, Flares
from contrex_model.observations.positions import PLACING_REACH, place_flares, unplaced
from contrex_model.observations.swpc import PromptFlares
from contrex_model.observations.xrays import NOTICED_AFTER
from contrex_storage import flares, goes
from contrex_storage.coverage import add_coverage, add_flare_coverage, covered_until, load_coverage
from contrex_storage.database import Database
from contrex_storage.outcomes import reopen_periods
from contrex_storage.records import positions_between

_PROMPT_FEED_SPAN = 7 * DAY - HOUR
# The flux is read again for this long, so a hole in it may yet close.
_FLUX_OVERLAP = 6 * HOUR


def store_report(report: FlareReport, now: int, db: Database) -> tuple[list[int], list[int]]:
    """Make the report the truth for its span.

    Return the starts of the flares that it changed, and the times at which it says anything new.
    """
    new, lacking = flares.compare_report(db, report)
    changed = [flares.withdraw_flare(db, flare_id, now)[0] for flare_id in lacking]
    flares.add_flares(db, _placed(new, db), report.source)
    changed += new.start.tolist()

    span = report.start, report.end
    add_flare_coverage(db, span, report.source, now, report.names_regions, report.least_flux)
    if report.revised_until > report.start:
        add_coverage(db, "revised", report.start, report.revised_until)
    news = goes.save_seen_flares(db, "unchosen_flares", report.unchosen)
    if report.finished and add_coverage(db, "finished", *span):
        news += span
    return changed, changed + news


def place_again(first_t_rec: int, last_t_rec: int, now: int, db: Database) -> list[int]:
    """Late records may show a nearer patch. Return the starts of the flares that moved."""
    held, ids = flares.load_flares_and_ids(db, first_t_rec, last_t_rec + PLACING_REACH + 1)
    placed = _placed(held.learnt_at(now), db)
    moved = np.flatnonzero(placed.harpnum != held.harpnum)
    for row in moved:
        _, source = flares.withdraw_flare(db, int(ids[row]), now)
        flares.add_flares(db, placed[row : row + 1], source)
    starts: list[int] = placed.start[moved].tolist()
    return starts


def store_prompt_flares(prompt: PromptFlares, now: int, db: Database) -> list[int]:
    """With this feed, the minutes that have flux were watched. Return the starts that are new."""
    since = max(covered_until(db, "watched") - _FLUX_OVERLAP, now - _PROMPT_FEED_SPAN)
    for span in goes.load_flux(db, since, now - NOTICED_AFTER).spans().rows():
        add_coverage(db, "watched", *span)
        add_flare_coverage(db, span, "GOES", now)
    return goes.save_seen_flares(db, "prompt_flares", prompt)


def find_unlisted_flares(news: list[int], db: Database) -> None:
    """Compare the accounts again around these times. A period with an unlisted flare waits."""
    for start, end in Spans.union((t - LONGEST_FLARE, t + LONGEST_FLARE) for t in news).rows():
        around = start - LONGEST_FLARE, end + LONGEST_FLARE
        prompt = goes.load_seen_flares(db, "prompt_flares", *around)
        rises = goes.load_flux(db, *around).flares()
        if not len(prompt) and not len(rises):
            continue
        listed = flares.flares_by_source(db, swpc_events.SOURCE, *around)
        unchosen = goes.load_seen_flares(db, "unchosen_flares", *around)
        found = unlisted_flares(prompt, rises, Flares.concat([listed, unchosen]))
        decided = load_coverage(db, "finished").cover(found.start, found.start + 1)
        found = found[(found.start >= start) & (found.start < end) & ~decided]
        relayed = flares.flares_by_source(db, hek_replies.SOURCE, *around)
        new = goes.replace_unlisted_flares(db, start, end, found, found_in(found, relayed))
        for time, in_hek in new:
            reopen_periods(db, time, disk_too=not in_hek)


def _placed(reported: Flares, db: Database) -> Flares:
    harpnum = reported.harpnum.copy()
    for row in unplaced(reported).tolist():
        start = int(reported.start[row])
        positions = positions_between(db, start - PLACING_REACH, start + 1)
        (harpnum[row],) = place_flares(reported[row : row + 1], positions).harpnum
    return reported.replace(harpnum=harpnum)
