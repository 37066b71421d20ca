"""Spans of time that reports have covered. No report is not the same as no flare."""

from collections.abc import Iterable

import numpy as np

from contrex_model.core.arrays import Bools, Ints, Table
from contrex_model.core.times import MINUTE


class Spans(Table):
    """Half-open spans, in order and apart from each other."""

    start: Ints
    end: Ints

    @classmethod
    def union(cls, spans: Iterable[tuple[int, int]]) -> Spans:
        merged: list[list[int]] = []
        for start, end in sorted(spans):
            if merged and start <= merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], end)
            elif start < end:
                merged.append([start, end])
        return cls.from_rows(merged)

    @classmethod
    def joining(cls, times: Ints, longest_gap: int) -> Spans:
        """The minutes of these ascending times, and the gaps between them that are no longer."""
        breaks = np.flatnonzero(np.diff(times) > longest_gap)
        first, last = np.append(times[:1], times[breaks + 1]), np.append(times[breaks], times[-1:])
        return cls(first, last + MINUTE)

    def between(self, start: int, end: int) -> Spans:
        first, last = self.start.clip(start), self.end.clip(max=end)
        return Spans(first, last)[first < last]

    def without(self, other: Spans) -> Spans:
        return Spans.from_rows([part for span in self.rows() for part in other.gaps(*span)])

    def seconds_within(self, start: Ints, end: Ints) -> Ints:
        """How much of each [start, end) is covered."""
        return (self._seconds_before(end) - self._seconds_before(start)).clip(0)

    def cover(self, start: Ints, end: Ints) -> Bools:
        """Whether all of each [start, end) is covered."""
        whole: Bools = self.seconds_within(start, end) == end - start
        return whole

    def gaps(self, start: int, end: int) -> list[tuple[int, int]]:
        """The parts of [start, end) that are not covered, oldest first."""
        edges = zip([start, *self.end.tolist()], [*self.start.tolist(), end], strict=True)
        clipped = ((max(first, start), min(last, end)) for first, last in edges)
        return [(first, last) for first, last in clipped if first < last]

    def _seconds_before(self, times: Ints) -> Ints:
        begun = np.searchsorted(self.start, times)
        whole = np.append(0, np.cumsum(self.end - self.start))[begun]
        still_to_come = (np.append(0, self.end)[begun] - times.clip(0)).clip(0)
        seconds: Ints = whole - still_to_come
        return seconds
