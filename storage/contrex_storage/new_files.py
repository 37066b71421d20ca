"""Writing a file so that it is either whole or absent, and nothing is overwritten."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from contrex_model.errors import UsageError


@contextmanager
def new_file(destination: Path) -> Iterator[Path]:
    """Yield a path to write to, which becomes `destination` if the block succeeds."""
    if destination.exists():
        raise UsageError(f"{destination} exists already. Name a new file.")
    if not destination.parent.is_dir():
        raise UsageError(f"There is no folder {destination.parent}.")
    with TemporaryDirectory(prefix=".partial-", dir=destination.parent) as folder:
        partial = Path(folder) / destination.name
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(destination)
