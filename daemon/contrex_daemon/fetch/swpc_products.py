"""SWPC's daily files, saved as they are, so that each still says what it covers."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from contrex_daemon.fetch.saving import days_between, resumable, save
from contrex_daemon.settings import Settings
from contrex_daemon.sources.swpc_products import DailyProduct
from contrex_daemon.sources.transport import NotFoundError, Transport
from contrex_model.core.errors import InputError, UsageError
from contrex_model.core.progress import OnProgress
from contrex_model.core.times import format_date

log = logging.getLogger(__name__)


def fetch_products(
    products: Sequence[DailyProduct[Any]],
    settings: Settings,
    span: tuple[int, int],
    folder: Path,
    now: int,
    on_progress: OnProgress,
) -> tuple[int, list[int]]:
    """Save the first of the products that each day has. Return their count, and the other days."""
    transport = Transport(settings.request_seconds)

    def fetch(product: DailyProduct[Any], day: int) -> bool:
        path = folder / product.path(day)
        try:
            save(path, product.fetch(settings.swpc_archive_url, day, transport)[0])
        except InputError as error:
            log.warning("%s is left out: %s", path.name, error)
        except NotFoundError:
            pass
        return path.exists()

    days, missing = days_between(*span, products[0].first_day, now), []
    for done, day in enumerate(days, 1):
        if not any(_is_final(product, folder / product.path(day)) for product in products):
            with resumable(f"SWPC's archive, {format_date(day)}"):
                if not any(fetch(product, day) for product in products):
                    missing.append(day)
        on_progress(done, len(days))
    return len(days) - len(missing), missing


def _is_final(product: DailyProduct[Any], path: Path) -> bool:
    try:
        return path.exists() and product.is_final(product.parse(path.read_bytes(), str(path))[1])
    except InputError:
        # Only whole files are saved, so this one is the user's.
        raise UsageError(f"{path} is in the way, and is no file of SWPC's. Move it away.") from None
