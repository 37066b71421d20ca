"""The child of `server.serving`. Its arguments are the database and a listening descriptor."""

import os
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

from contrex_daemon.cli.terminal import start_logging
from contrex_daemon.web.server import serve


def _end_with_parent() -> None:
    """The kernel closes the parent's end of the pipe, however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    # The cycle comes before any reader. A service's system call filter may forbid this.
    with suppress(PermissionError):
        os.nice(10)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    start_logging()
    serve(Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2])))
