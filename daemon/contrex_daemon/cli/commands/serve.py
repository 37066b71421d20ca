import os
from contextlib import suppress
from typing import Annotated

from contrex_daemon.cli import options
from contrex_daemon.cli.options import option


def serve(
    db: options.DatabaseOption = None,
    port: Annotated[int | None, option("N", "0 takes any free port.", "8050")] = None,
    host: Annotated[
        str | None,
        option("ADDRESS", "There is no login: whoever reaches this address can read.", "127.0.0.1"),
    ] = None,
    config: options.Config = None,
) -> None:
    """Serve the dashboard, the JSON API, /healthz and /metrics. It only reads.

    Example: contrex serve --db contrex.db --port 8050
    """
    # A report's matrices are small: more threads would only spin, on the forecaster's cores.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    import logging

    from contrex_daemon.cli.terminal import start_logging
    from contrex_daemon.settings import load_settings
    from contrex_daemon.web import server
    from contrex_storage.database import StorageError
    from contrex_storage.opening import open_reader

    settings = load_settings(config, db=db, host=host, port=port)
    start_logging()
    with server.listen(settings.host, settings.port) as listener, suppress(KeyboardInterrupt):
        try:
            with open_reader(settings.db):
                pass
        except StorageError as error:
            logging.warning("%s The pages wait for it.", error)
        print(f"The dashboard is at {server.url_of(listener)}", flush=True)
        server.serve(settings.db, listener)
