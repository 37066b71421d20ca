"""systemd's notification protocol: one datagram to the socket in NOTIFY_SOCKET."""

import logging
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)

_EXTENSION_SECONDS = 60


def notify(**fields: object) -> None:
    """Send fields such as READY=1. Outside systemd this does nothing."""
    address = os.getenv("NOTIFY_SOCKET")
    if not address:
        return
    # A line break in a service's message would start a field of its own.
    message = "\n".join(f"{name}={' '.join(str(value).split())}" for name, value in fields.items())
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.settimeout(5)
            channel.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)
    except OSError as error:
        log.warning("Cannot notify systemd: %s", error)


@contextmanager
def extending_start_timeout() -> Iterator[None]:
    """Keep systemd waiting for as long as a backup and a migration take."""
    finished = threading.Event()

    def extend() -> None:
        while True:
            notify(EXTEND_TIMEOUT_USEC=_EXTENSION_SECONDS * 1_000_000)
            if finished.wait(_EXTENSION_SECONDS / 3):
                return

    thread = threading.Thread(target=extend)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
