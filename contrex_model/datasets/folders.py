"""The files that a path stands for: itself, or those of a folder or of a tar archive."""

import logging
import lzma
import os
import tarfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from contrex_model.core.errors import InputError
from contrex_model.datasets.feeds import printable
from contrex_model.datasets.unpacking import UnpackingLimit

log = logging.getLogger(__name__)

_ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")
_MAX_ARCHIVE_BYTES = 500_000_000
_HEAD_BYTES = 2000
_NAMED = 5


class OtherKindError(InputError):
    """A file is not of the kind that is being read. In a folder, it is left out."""


@dataclass(frozen=True)
class File:
    path: Path
    unpacked: bytes | None = None  # its content, if it lies in an archive
    is_named: bool = False  # by the user, and not just found in a folder

    def __str__(self) -> str:
        return str(self.path)

    def ends_in(self, *suffixes: str) -> bool:
        return self.path.name.lower().endswith(suffixes)

    @cached_property
    def head(self) -> bytes:
        """Enough of its start to tell what it is."""
        if self.unpacked is not None:
            return self.unpacked[:_HEAD_BYTES]
        with self.path.open("rb") as file:
            return file.read(_HEAD_BYTES)

    def check_size(self, max_bytes: int) -> None:
        if (self.path.stat().st_size if self.unpacked is None else len(self.unpacked)) > max_bytes:
            raise InputError(f"{self} is larger than the limit of {max_bytes / 1e6:,.0f} MB.")

    def read(self, max_bytes: int) -> bytes:
        self.check_size(max_bytes)
        return self.path.read_bytes() if self.unpacked is None else self.unpacked


def read_files[T](path: Path, read: Callable[[File], T], *, subfolders: bool = True) -> Iterator[T]:
    """Read each file, in the order of their names, and warn of those of another kind."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not (path.is_dir() or path.is_file()):
        raise InputError(f"{path} is not a file.")
    if path.is_file() and not File(path).ends_in(*_ARCHIVE_SUFFIXES):
        yield read(File(path, is_named=True))
        return
    left_out: dict[str, OtherKindError] = {}
    for file in _files(path, subfolders):
        try:
            if file.unpacked is None and not file.path.is_file():
                raise OtherKindError(f"{file} is a subfolder or a link, and is not looked into.")
            yield read(file)
        except OtherKindError as error:
            left_out[printable(file.path.relative_to(path))] = error.with_traceback(None)
    if left_out:
        first, *_ = names = list(left_out)[:_NAMED]
        more = f" and {len(left_out) - _NAMED:,} more" if len(left_out) > _NAMED else ""
        log.warning("Left out of %s: %s%s. %s", path, ", ".join(names), more, left_out[first])


def _files(path: Path, subfolders: bool) -> Iterator[File]:
    if path.is_file() and File(path).ends_in(*_ARCHIVE_SUFFIXES):
        yield from _unpacked(path)
        return
    for name in sorted(os.listdir(path)):  # noqa: PTH208 (names sort faster than paths)
        if _is_hidden(name):
            continue
        inner = path / name
        is_folder = subfolders and inner.is_dir() and not inner.is_symlink()
        if is_folder or (File(inner).ends_in(*_ARCHIVE_SUFFIXES) and inner.is_file()):
            yield from _files(inner, subfolders)
        else:
            yield File(inner)


def _unpacked(path: Path) -> list[File]:
    limit = UnpackingLimit.of(path, _MAX_ARCHIVE_BYTES)
    try:
        with path.open("rb") as stream:
            files = [
                File(path / printable(name).lstrip("/"), content)
                for name, content in limit.tar_files(stream, "r:*", _MAX_ARCHIVE_BYTES)
                if not _is_hidden(name.rpartition("/")[2])
            ]
    except (tarfile.TarError, EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path} is cut off or damaged: {printable(error)}") from None
    return sorted(files, key=str)


def _is_hidden(name: str) -> bool:
    """Desktops and spreadsheets add such files, and an unfinished download is one."""
    return name.startswith((".", "~"))
