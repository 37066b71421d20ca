"""Which NOAA regions a patch listed, and when. Numbers arrive late, change, and come in groups."""

from contrex_model.core.arrays import Ints, Table
from contrex_model.core.times import DAY, HOUR
from contrex_model.observations.records import Records, region_numbers

# A label says something about flares this long before and after the record that carries it.
LINK_REACH = 72 * HOUR


class HarpNoaaLinks(Table):
    """One row per patch, region and day. A gap inside a day is far below LINK_REACH."""

    harpnum: Ints
    noaa_ar: Ints
    first_t_rec: Ints
    last_t_rec: Ints
    known_at: Ints  # of the first record to carry it that day

    @classmethod
    def of(cls, records: Records) -> HarpNoaaLinks:
        spans: dict[tuple[int, int, int], tuple[int, int, int]] = {}
        columns = (records.harpnum, records.t_rec, records.known_at, records.noaa_ars)
        for harpnum, t_rec, known_at, noaa_ars in zip(*(c.tolist() for c in columns), strict=True):
            for number in region_numbers(noaa_ars):
                key = (harpnum, number, t_rec // DAY)
                first, last, known = spans.get(key, (t_rec, t_rec, known_at))
                spans[key] = (min(first, t_rec), max(last, t_rec), min(known, known_at))
        return cls.from_rows([(*key[:2], *span) for key, span in spans.items()])
