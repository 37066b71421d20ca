"""The real clients against the simulated services, one source at a time."""

from contextlib import contextmanager

from contrex_daemon.cycle.ingest import Intake, store_delivery
from contrex_daemon.settings import Settings
from contrex_daemon.simulator import SimulatedServices
from contrex_daemon.sources.base import SourceError
from contrex_daemon.sources.live import live_sources
from contrex_daemon.sources.segments import JsocSegments
from contrex_daemon.sources.transport import Transport
from contrex_model.core.times import parse_time
from contrex_model.observations.records import Series
from contrex_storage.coverage import load_coverage
from contrex_storage.database import DatabaseKind
from contrex_storage.flares import load_flares
from contrex_storage.forecasts import open_slot
from contrex_storage.opening import open_writer
from contrex_storage.records import records_between

START = parse_time("2025-03-10T06:05")


class Rig:
    def __init__(self, db):
        self.db, self.now = db, START
        self.services = SimulatedServices(lambda: self.now)
        self.sun, self.faults = self.services.sun, self.services.faults
        self.requests = self.services.requests
        self.restart()

    def restart(self, request_seconds=30):
        self.transport = Transport(request_seconds)
        settings = Settings(**self.services.urls)
        shared = (lambda: self.now, self.transport)
        sources = [*live_sources(settings, *shared), JsocSegments(settings.jsoc_url, *shared)]
        self.sources = {source.name: source for source in sources}

    def poll(self, name):
        """Store what a source delivers. Return that, and the error it ended with, if any."""
        open_slot(self.db, self.now, [])
        self.requests.clear()
        delivered = []
        try:
            for delivery in self.sources[name].poll(self.now, self.db):
                delivered.append(delivery)
                self.store(delivery)
        except SourceError as error:
            return delivered, error
        return delivered, None

    def take(self, name):
        delivered, error = self.poll(name)
        assert error is None
        return delivered

    def store(self, delivery):
        with self.db.transaction():
            store_delivery(delivery, self.now, self.db, Intake())

    def flares(self):
        return load_flares(self.db, 0)

    def record_coverage(self):
        return load_coverage(self.db, "records")

    def flare_coverage(self, *, names_regions=True):
        return load_coverage(self.db, "regions" if names_regions else "disk")

    def records_between(self, start_tai, end_tai):
        return records_between(self.db, start_tai, end_tai)


@contextmanager
def open_rig(folder):
    with open_writer(folder / "rig.db", DatabaseKind.LIVE, Series.LIVE) as db:
        rig = Rig(db)
        with rig.services:
            yield rig
