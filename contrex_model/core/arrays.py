"""Array types, and tables held as one array per column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Texts = NDArray[Any]
_DTYPES = {Ints: np.int64, Floats: np.float64, Bools: np.bool_, Texts: object}
_BLANKS = {np.int64: 0, np.float64: np.nan, np.bool_: False, object: ""}


@dataclass_transform(frozen_default=True, eq_default=False)
class Table:
    """Columns of equal length. A pandas frame would cost more than a whole cycle may.

    A subclass is a frozen dataclass, whose fields are its columns.
    """

    dtypes: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)
        cls.dtypes = {name: _DTYPES[kind] for name, kind in cls.__annotations__.items()}

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[Any]]) -> Self:
        """Build from tuples in field order. None becomes NaN in a float column."""
        columns = zip(*rows, strict=True) if rows else [()] * len(cls.dtypes)
        return cls(*map(np.array, columns, cls.dtypes.values(), strict=True))

    @classmethod
    def empty(cls) -> Self:
        return cls.from_rows([])

    @classmethod
    def blank(cls, count: int, **columns: Any) -> Self:
        """With these columns. The others hold 0, NaN, False or no text."""
        others = ((name, kind) for name, kind in cls.dtypes.items() if name not in columns)
        return cls(**columns | {name: np.full(count, _BLANKS[kind], kind) for name, kind in others})

    @classmethod
    def concat(cls, tables: Sequence[Self]) -> Self:
        columns = zip(*(vars(table).values() for table in tables or [cls.empty()]), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(*[column[rows] for column in vars(self).values()])

    def rows(self) -> list[tuple[Any, ...]]:
        return list(zip(*(column.tolist() for column in vars(self).values()), strict=True))

    def dicts(self, **constants: Any) -> list[dict[str, Any]]:
        """Each row by column name, with these further columns."""
        return [dict(zip(vars(self), row, strict=True), **constants) for row in self.rows()]

    def replace(self, **columns: Any) -> Self:
        return type(self)(**vars(self) | columns)

    def learnt_at(self, time: int) -> Self:
        """With this `known_at` in every row."""
        return self.replace(known_at=np.full(len(self), time))


def expand_ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Return every (i, j) with starts[i] <= j < stops[i], in order, as two arrays."""
    counts = np.maximum(stops - starts, 0)
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - counts.cumsum() + counts)[owners]


def time_key(number: Ints, seconds: Ints) -> Ints:
    """One sortable integer for (number, time), so that a binary search finds a region's time."""
    return (number << 34) + seconds


def thinned(rows: NDArray[Any], limit: int) -> NDArray[Any]:
    """At most `limit` rows, evenly spaced."""
    return rows[:: math.ceil(len(rows) / limit)]


def newest_known(number: Ints, known_at: Ints, wanted: Ints, time: Ints) -> Ints:
    """The index of each wanted number's last row that is known at its time, or -1.

    The rows are in order of number, and then of the time that they describe.
    """
    # A back-filled row is known later than its successors; the running minimum restores order.
    keys = np.minimum.accumulate(time_key(number, known_at)[::-1])[::-1]
    index = np.searchsorted(keys, time_key(wanted, time), "right") - 1
    return np.where(take(number, index, -1) == wanted, index, -1)


def take(column: NDArray[Any], index: Ints, default: Any = np.nan) -> NDArray[Any]:
    """The values at these indices, with `default` at -1."""
    return np.asarray(np.concatenate([column, [default]])[index])


def first_of_each(group: Ints, *rank: NDArray[Any]) -> Ints:
    """The index of each group's row that sorts first by the `rank` columns."""
    order = np.lexsort((*rank[::-1], group))
    return order[np.diff(group[order], prepend=-1) != 0]
