"""The cycle on the real clients: what `run` repeats, and the demo drives with its own clock."""

from collections.abc import Iterator
from contextlib import contextmanager

from contrex_daemon.alerts.delivery import check_urls, deliver_outbox, find_endpoints
from contrex_daemon.alerts.queueing import queue_alerts
from contrex_daemon.alerts.rules import SUGGESTED_RULE
from contrex_daemon.cycle import Cycle, run_cycle
from contrex_daemon.cycle.ingest import poll_sources
from contrex_daemon.model_loading import load_models
from contrex_daemon.settings import Settings
from contrex_daemon.sources.base import Clock, Source
from contrex_daemon.sources.live import live_sources
from contrex_daemon.sources.segments import JsocSegments
from contrex_daemon.sources.transport import Transport
from contrex_model.core.errors import UsageError
from contrex_model.observations.parameters import JSOC_KEYWORDS, PARAMETERS
from contrex_model.observations.records import Series
from contrex_model.serving.bundle import Bundle
from contrex_storage.database import Database, DatabaseKind
from contrex_storage.opening import open_writer


class Forecaster:
    def __init__(
        self, settings: Settings, clock: Clock, models: list[Bundle], db: Database
    ) -> None:
        self.settings, self.clock, self.models, self.db = settings, clock, models, db
        self.transport = Transport(settings.request_seconds, clock)
        self.endpoints = find_endpoints(settings.alert_urls, db)
        self.sources = live_sources(settings, clock, self.transport)
        self.late_sources: list[Source] = []
        if settings.lorentz:
            # Magnetograms are slow to fetch, so only a primary that requires them waits for them.
            turn = self.sources if models[0].lacks(JSOC_KEYWORDS) else self.late_sources
            turn.append(JsocSegments(settings.jsoc_url, clock, self.transport))

    def cycle(self) -> Cycle:
        self.transport.begin_cycle(self.settings.cycle_seconds)
        with self.db.transaction():
            clocks = self.transport.service_clocks
            cycle = run_cycle(self.clock, self.sources, self.models, self.db, clocks)
            if self.endpoints and cycle.issue:
                queue_alerts(cycle.time, self.settings.alerts, self.endpoints, self.db)
        if problems := deliver_outbox(self.endpoints, self.clock, self.db):
            cycle.intake.errors["Alerts"] = "; ".join(problems)
        if self.late_sources:
            with self.db.transaction():
                cycle.intake.errors |= poll_sources(self.clock, self.late_sources, self.db).errors
        return cycle


def check_alerts(settings: Settings, primary: Bundle) -> None:
    check_urls(settings.alert_urls)
    # The suggested rule is nobody's wish until there is somewhere to send it.
    if not settings.alert_urls and settings.alerts == [SUGGESTED_RULE]:
        return
    for rule in settings.alerts:
        if rule.target not in primary.manifest.targets:
            raise UsageError(
                f"{primary.name} does not forecast what this alert needs: {rule.name}."
            )


def live_models(settings: Settings) -> list[Bundle]:
    available = PARAMETERS if settings.lorentz else JSOC_KEYWORDS
    return load_models(settings.models, available, "JSOC with --no-lorentz")


@contextmanager
def open_forecaster(settings: Settings, clock: Clock, kind: DatabaseKind) -> Iterator[Forecaster]:
    models = live_models(settings)
    check_alerts(settings, models[0])
    with open_writer(settings.db, kind, Series.LIVE) as db:
        yield Forecaster(settings, clock, models, db)
