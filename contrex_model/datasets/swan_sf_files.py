"""Where a SWAN-SF partition lies on disk, and its files as a stream of names and bytes."""

import hashlib
import os
import re
import tarfile
from collections.abc import Iterator
from gzip import BadGzipFile
from pathlib import Path

from isal.igzip import IGzipFile
from isal.isal_zlib import IsalError

from contrex_model.core.errors import InputError
from contrex_model.datasets.unpacking import UnpackingLimit

# An instance is about 40 kB.
MAX_FILE_BYTES = 1 << 20
_SOURCE = re.compile(r"partition(\d+)(?:_instances)?(\.tar\.gz|\.tgz|\.tar)?")


def find_sources(folder: Path) -> dict[int, Path]:
    """Each partition's archive or, failing that, its unpacked folder."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the folder that holds the partitions.")
    sources = {}
    for path in sorted(folder.iterdir(), key=lambda path: (path.is_file(), path.name)):
        if (match := _SOURCE.fullmatch(path.name)) and bool(match[2]) == path.is_file():
            sources[int(match[1])] = path
    if not sources:
        raise InputError(
            f"{folder} has no partitionN_instances.tar.gz and no partitionN folder. "
            "`contrex fetch swan-sf DIR` downloads them."
        )
    return dict(sorted(sources.items()))


def fingerprint(source: Path) -> str:
    """Changes whenever a file of the source is written, added, renamed or removed."""
    digest = hashlib.sha256()
    for path in _paths(source):
        status = os.stat(path)  # noqa: PTH116 (a Path for each file would triple the time)
        digest.update(
            ascii((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode()
        )
    return digest.hexdigest()


def checksum(source: Path) -> str:
    """SHA-256 of an archive, or of a folder's instances joined in order of their paths."""
    digest = hashlib.sha256()
    for path in _paths(source):
        with Path(path).open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def instance_files(source: Path) -> Iterator[tuple[str, bytes]]:
    """Yield each instance's name and text, cut one byte past MAX_FILE_BYTES."""
    if source.is_dir():
        for path in map(Path, _paths(source)):
            with path.open("rb") as file:
                yield path.name, file.read(MAX_FILE_BYTES + 1)
        return
    limit = UnpackingLimit.of(source)
    try:
        with source.open("rb") if source.suffix == ".tar" else IGzipFile(source) as stream:  # type: ignore[no-untyped-call]
            for place, text in limit.tar_files(stream, "r:", MAX_FILE_BYTES + 1):
                if _is_instance(name := place.rpartition("/")[2]):
                    yield name, text
    except (EOFError, BadGzipFile, IsalError, tarfile.TarError) as error:  # type: ignore[misc]
        raise InputError(f"{source} is truncated or damaged ({error}). Fetch it again.") from None


def _paths(source: Path) -> list[str]:
    if source.is_file():
        return [str(source)]
    return sorted(
        f"{folder}/{name}"
        for folder, _, names in os.walk(source, followlinks=True)
        for name in names
        if _is_instance(name)
    )


def _is_instance(name: str) -> bool:
    # macOS writes a "._" companion beside every file.
    return name.lower().endswith(".csv") and not name.startswith(".")
