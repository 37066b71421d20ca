"""The sources of a running daemon."""

from contrex_daemon.settings import Settings
from contrex_daemon.sources import swpc
from contrex_daemon.sources.base import Clock, Source
from contrex_daemon.sources.hek import HekFlares
from contrex_daemon.sources.jsoc import JsocRecords
from contrex_daemon.sources.swpc_archive import SwpcArchive
from contrex_daemon.sources.swpc_summaries import SwpcLatestSummary, SwpcSummaryArchive
from contrex_daemon.sources.transport import Transport


def live_sources(settings: Settings, clock: Clock, transport: Transport) -> list[Source]:
    """In the order of polling. Keep them: they remember what is not worth asking again yet."""
    return [
        JsocRecords(settings.jsoc_url, clock, transport),
        swpc.SwpcEvents(settings.swpc_url, clock, transport),
        swpc.SwpcRegions(settings.swpc_url, clock, transport),
        SwpcLatestSummary(settings.swpc_url, clock, transport),
        swpc.SwpcDiskForecasts(settings.swpc_url, clock, transport),
        swpc.SwpcFlux(settings.swpc_url, clock, transport),
        swpc.SwpcXRays(settings.swpc_url, clock, transport),
        SwpcArchive(settings.swpc_archive_url, clock, transport),
        SwpcSummaryArchive(settings.swpc_archive_url, clock, transport),
        HekFlares(settings.hek_url, clock, transport),
    ]
