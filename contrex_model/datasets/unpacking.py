"""How much a compressed file may unpack to."""

import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from contrex_model.core.errors import InputError

# Measurements pack to a tenth or so. Only one value repeated without end packs this well.
_MAX_RATIO = 200
_ALWAYS_ALLOWED_BYTES = 20_000_000


@dataclass(frozen=True)
class UnpackingLimit:
    path: Path
    max_bytes: int

    @classmethod
    def of(cls, path: Path, max_bytes: int = 2**63) -> Self:
        by_size = max(_MAX_RATIO * path.stat().st_size, _ALWAYS_ALLOWED_BYTES)
        return cls(path, min(by_size, max_bytes))

    def check(self, unpacked_bytes: int) -> None:
        if unpacked_bytes > self.max_bytes:
            raise InputError(
                f"{self.path} unpacks to more than the limit of {self.max_bytes / 1e6:,.0f} MB"
                " for a file of its size."
            )

    def tar_files(
        self, stream: Any, mode: Literal["r:*", "r:"], most_bytes: int
    ) -> Iterator[tuple[str, bytes]]:
        """The name and the first bytes of each file in a tar archive, which must be whole."""
        check = self.check

        class Member(tarfile.TarInfo):
            # tarfile's hook for subclasses. It comes before a long name is read into memory.
            def _proc_member(self, archive: tarfile.TarFile) -> Any:
                check(self.offset + self.size)
                return super()._proc_member(archive)  # type: ignore[misc]

        with tarfile.open(fileobj=stream, mode=mode, tarinfo=Member) as archive:
            for member in archive:
                check(member.offset_data + member.size)
                if member.isfile():
                    # The stream stands at its first byte. extractfile() would copy twice more.
                    yield member.name, archive.fileobj.read(min(member.size, most_bytes))
            # tarfile takes a cut or damaged header for the end. A whole archive ends in zeros, and
            # reading on to its last byte also checks gzip's checksum.
            if not (tail := archive.fileobj.read(2**20)) or any(tail):
                raise tarfile.ReadError("it does not end as a tar archive does")
