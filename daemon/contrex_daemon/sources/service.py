"""What the clients of all services share."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar

from contrex_daemon.sources.base import Clock, Delivery, SourceError, service_of
from contrex_daemon.sources.transport import MAX_REPLY_BYTES, Transport
from contrex_model.core.errors import InputError
from contrex_storage.database import Database


@dataclass(eq=False)
class ServiceSource(ABC):
    """A source that takes its turn on the transport, and fails only with SourceError."""

    name: ClassVar[str]
    url: str
    clock: Clock
    transport: Transport

    def __post_init__(self) -> None:  # noqa: B027
        """For what a source remembers from cycle to cycle."""

    @property
    def asked(self) -> bool:
        return self.transport.asked_in_turn

    def poll(self, now: int, db: Database) -> Iterator[Delivery]:
        self.transport.begin_turn(service_of(self.name))
        with failing_as(""):
            yield from self._deliveries(now, db)

    @abstractmethod
    def _deliveries(self, now: int, db: Database) -> Iterator[Delivery]: ...

    def _get(self, path: str, max_bytes: int = MAX_REPLY_BYTES) -> bytes:
        return self.transport.get(self.url + path, max_bytes=max_bytes).body


@contextmanager
def failing_as(prefix: str) -> Iterator[None]:
    """Turn a reply that cannot be read into a SourceError, and say what was being asked."""
    try:
        yield
    except InputError as error:
        raise SourceError(f"{prefix}{error}".rstrip(".")) from None
    except SourceError as error:
        raise type(error)(f"{prefix}{error}", pause_seconds=error.pause_seconds) from None


class Backoff:
    """When to ask again for each thing that could not be had. The wait doubles each time."""

    def __init__(self, first_seconds: int, longest_seconds: int) -> None:
        self._first, self._longest = first_seconds, longest_seconds
        self._waits: dict[Hashable, tuple[int, int]] = {}  # since when, and for how long

    def is_due(self, key: Hashable, now: int) -> bool:
        since, wait = self._waits.get(key, (now, 0))
        # A clock that has stepped back must not prolong the wait.
        return not since <= now < since + wait

    def postpone(self, key: Hashable, now: int) -> None:
        _, wait = self._waits.get(key, (now, 0))
        self._waits = {
            other: entry
            for other, entry in self._waits.items()
            if abs(now - entry[0]) < 2 * self._longest
        }
        self._waits[key] = (now, min(max(2 * wait, self._first), self._longest))
