"""Tables as CSV, Parquet or JSON, a batch at a time."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

import pyarrow as pa
from pyarrow import compute, csv, parquet
from pydantic_core import to_json

from contrex_storage.exports import Export

_READ = {"text": pa.string(), "time": pa.string(), "integer": pa.int64(), "real": pa.float64()}
_WRITTEN = _READ | {"time": pa.timestamp("s")}


def write_csv(export: Export, out: BinaryIO) -> None:
    with csv.CSVWriter(out, _schema(export)) as writer:
        for batch in _batches(export):
            writer.write_batch(
                pa.record_batch(list(map(_as_text, batch.columns)), schema=batch.schema)
            )


def write_parquet(export: Export, out: BinaryIO) -> None:
    with parquet.ParquetWriter(out, _schema(export), compression="zstd") as writer:
        for batch in _batches(export):
            writer.write_batch(batch)


def write_json(export: Export, out: BinaryIO) -> None:
    out.write(b"[")
    for index, batch in enumerate(export.batches):
        rows = to_json([dict(zip(export.columns, row, strict=True)) for row in batch])
        out.write(b",\n" * (index > 0) + rows[1:-1])
    out.write(b"]\n")


WRITERS: dict[str, Callable[[Export, BinaryIO], None]] = {
    "csv": write_csv,
    "json": write_json,
    "parquet": write_parquet,
}


def _schema(export: Export) -> pa.Schema:
    return pa.schema({name: _WRITTEN[kind] for name, kind in export.columns.items()})


def _batches(export: Export) -> Iterator[pa.RecordBatch]:
    for rows in export.batches:
        columns = zip(zip(*rows, strict=True), export.columns.values(), strict=True)
        arrays = [pa.array(column, _READ[kind]).cast(_WRITTEN[kind]) for column, kind in columns]
        yield pa.record_batch(arrays, schema=_schema(export))


def _as_text(column: pa.Array) -> pa.Array:
    """A spreadsheet would run a cell that starts like a formula."""
    if column.type != pa.string():
        return column
    return compute.replace_substring_regex(column, r"^([=+\-@\t\r])", r"'\1")
