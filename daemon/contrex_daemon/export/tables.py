"""Tables as CSV, Parquet or JSON, a batch at a time."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from typing import Any, BinaryIO

from pydantic_core import to_json

from contrex_storage.exports import Export

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(export: Export, out: BinaryIO) -> None:
    texts = [index for index, kind in enumerate(export.columns.values()) if kind == "text"]
    out.write(_csv([list(export.columns)]))
    for batch in export.batches:
        columns = list(zip(*batch, strict=True))
        for index in texts:
            safe = {text: _as_text(text) for text in set(columns[index])}
            columns[index] = tuple(map(safe.__getitem__, columns[index]))
        out.write(_csv(zip(*columns, strict=True)))


def write_json(export: Export, out: BinaryIO) -> None:
    out.write(b"[")
    for index, batch in enumerate(export.batches):
        rows = to_json([dict(zip(export.columns, row, strict=True)) for row in batch])
        out.write(b",\n" * (index > 0) + rows[1:-1])
    out.write(b"]\n")


def write_parquet(export: Export, out: BinaryIO) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    read = {"text": pa.string(), "time": pa.string(), "integer": pa.int64(), "real": pa.float64()}
    written = read | {"time": pa.timestamp("s")}
    schema = pa.schema({name: written[kind] for name, kind in export.columns.items()})
    with pq.ParquetWriter(out, schema, compression="zstd") as writer:
        for batch in export.batches:
            columns = zip(zip(*batch, strict=True), export.columns.values(), strict=True)
            arrays = [pa.array(column, read[kind]).cast(written[kind]) for column, kind in columns]
            writer.write_batch(pa.record_batch(arrays, schema=schema))


WRITERS: dict[str, Callable[[Export, BinaryIO], None]] = {
    "csv": write_csv,
    "json": write_json,
    "parquet": write_parquet,
}


def _as_text(text: str | None) -> str | None:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text and text.startswith(_FORMULA_STARTS) else text


def _csv(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
