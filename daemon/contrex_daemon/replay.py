"""A hindcast: the cycle over files, with a virtual clock."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from contrex_daemon.cycle import run_cycle
from contrex_daemon.sources.archive import Archive
from contrex_model.core.errors import UsageError
from contrex_model.core.progress import OnProgress, unreported
from contrex_model.core.times import DAY, HOUR, SLOT, format_duration, format_time
from contrex_model.datasets.pooling import beside_records
from contrex_model.datasets.sharp_tables import SharpTable
from contrex_model.observations.flares import FlareReport, Flares
from contrex_model.observations.summaries import RegionSummaries
from contrex_model.observations.swpc import SwpcForecasts
from contrex_model.serving.bundle import Bundle
from contrex_storage.daily_sums import update_daily_sums
from contrex_storage.database import Database, DatabaseKind
from contrex_storage.forecasts import last_issue_time
from contrex_storage.opening import claim_for_replay, open_writer
from contrex_storage.outcomes import FINAL_AFTER

# A batch is scored at once, and holds most horizons of its forecasts, which are then read once.
_CYCLES_PER_COMMIT = 600
_MAX_CYCLES = 2_000_000


def issue_times(start: int, end: int, every: int) -> range:
    times = range(start, end, every)
    if not times:
        raise UsageError("--end must be later than --start.")
    if every < SLOT:
        raise UsageError("--every must be 12m or more: there is one forecast a slot.")
    if len(times) > _MAX_CYCLES:
        raise UsageError(f"That is {len(times):,} cycles; the limit is {_MAX_CYCLES:,}.")
    return times


@dataclass(frozen=True)
class Replay:
    sharp: SharpTable
    reports: Sequence[FlareReport]
    swpc_forecasts: SwpcForecasts
    models: Sequence[Bundle]
    times: range
    summaries: RegionSummaries = field(default_factory=RegionSummaries.empty)

    def run(self, path: Path, on_progress: OnProgress = unreported) -> None:
        """Issue forecasts at each time that the database lacks, then verify them."""
        self._check_span()
        reports = beside_records(self.reports, self.sharp.records)
        archive = Archive(
            self.sharp.records, reports, self.summaries, self.swpc_forecasts, self.times.start
        )
        with open_writer(path, DatabaseKind.REPLAYED, self.sharp.series) as db:
            claim_for_replay(db, self._settings())
            last = last_issue_time(db)
            done = 0 if last is None else self.times.index(last) + 1
            # The last batch commits together with the verifying, so a finished replay is scored.
            for first in range(done, len(self.times), _CYCLES_PER_COMMIT):
                batch = self.times[first : first + _CYCLES_PER_COMMIT]
                with db.transaction():
                    for count, time in enumerate(batch, first + 1):
                        _run_cycle(time, archive, self.models, db)
                        on_progress(count, len(self.times))
                    if batch[-1] == self.times[-1]:
                        for time in self._verifying_times():
                            _run_cycle(time, archive, [], db)
                    update_daily_sums(db)

    def _verifying_times(self) -> range:
        hours = max(t.horizon_hours for model in self.models for t in model.manifest.targets)
        last = self.times[-1]
        return range(last + DAY, last + hours * HOUR + FINAL_AFTER + 3 * DAY, DAY)

    def _check_span(self) -> None:
        t_rec = self.sharp.records.t_rec
        has_records = (
            len(t_rec) and t_rec.min() < self.times.stop and t_rec.max() > self.times.start
        )
        if not has_records and not any(
            report.start < self.times.stop and report.end > self.times.start
            for report in self.reports
        ):
            raise UsageError("The files hold neither records nor flares from --start to --end.")

    def _settings(self) -> dict[str, str]:
        records = self.sharp.records
        columns = [records.harpnum, records.t_rec, records.values, self.swpc_forecasts.probability]
        columns += [np.array((report.start, report.end)) for report in self.reports]
        flares = Flares.concat([report.flares for report in self.reports])
        columns += [flares.start, flares.flux, flares.noaa_ar]
        *numbers, mcintosh, mount_wilson = vars(self.summaries).values()
        columns += numbers
        checksum = zlib.crc32(";".join([*records.noaa_ars, *mcintosh, *mount_wilson]).encode())
        for column in columns:
            checksum = zlib.crc32(np.ascontiguousarray(column).data, checksum)
        return {
            "times": f"{format_time(self.times[0])} to {format_time(self.times[-1])} "
            f"every {format_duration(self.times.step)}",
            "models": ", ".join(model.name for model in self.models),
            "files": f"checksum {checksum:08x}",
        }


def _run_cycle(time: int, archive: Archive, models: Sequence[Bundle], db: Database) -> None:
    if run_cycle(lambda: time, [archive], models, db, score=False).intake.errors:
        raise RuntimeError(f"The files failed at {format_time(time)}; nothing of it was kept.")
