"""What followed each forecast of a table."""

import numpy as np
import pandas as pd

from contrex_model.core.errors import UsageError
from contrex_model.core.spans import Spans
from contrex_model.core.times import HOUR, NEVER
from contrex_model.datasets.pooling import beside_records
from contrex_model.datasets.sharp_tables import read_sharp
from contrex_model.datasets.tables import Sources
from contrex_model.features.subjects import SubjectKind
from contrex_model.library.frames import SubjectColumns, column, target_columns, to_seconds
from contrex_model.library.readers import flare_reports
from contrex_model.observations.flares import NEARLY, Flares
from contrex_model.observations.harp_noaa_links import HarpNoaaLinks
from contrex_model.observations.positions import HarpPositions, place_flares
from contrex_model.observations.records import Records
from contrex_model.verification.outcomes import attribute_flares, peak_fluxes


def verify(forecasts: pd.DataFrame, flares: Sources, sharp: Sources | None = None) -> pd.DataFrame:
    """Find out whether each forecast's flare came.

    Parameters
    ----------
    forecasts
        Has `issued_at`, `flare_class` and `horizon_hours`, and `noaa_ar` or `harpnum` unless it is
        of the whole disk. A period begins at `valid_from`, if there is such a column.
    flares
        A flare list, or SWPC's event files.
    sharp
        The records, which say what regions each patch held. Only patches need them.

    Returns
    -------
    DataFrame
        A copy with the column `observed`. It is missing where the reports do not cover the whole
        period, or do not hold such small flares, or their regions; and for a patch without records.
    """
    least_fluxes, horizons = target_columns(forecasts)
    begins = "valid_from" if "valid_from" in forecasts else "issued_at"
    start = to_seconds(column(forecasts, begins), begins)
    end, subjects = start + horizons * HOUR, SubjectColumns.of(forecasts, start)
    of_disk, of_patch = (subjects.kind == kind for kind in (SubjectKind.DISK, SubjectKind.PATCH))
    if sharp is None and of_patch.any():
        raise UsageError("Patches are verified by the regions that they held: give sharp= too.")
    records = Records.empty() if sharp is None else read_sharp(sharp).records
    reports = beside_records(flare_reports(flares), records)
    listed = Flares.concat([report.flares for report in reports])
    placed = place_flares(listed.learnt_at(NEVER), HarpPositions.of(records))
    attributed = attribute_flares(placed, HarpNoaaLinks.of(records), np.unique(records.t_rec))
    observed = peak_fluxes(attributed, subjects.kind, subjects.number, start, end) >= least_fluxes

    known = np.zeros(len(forecasts), bool)
    for flux in pd.unique(least_fluxes):
        holding = [report for report in reports if report.least_flux * NEARLY <= flux]
        for rows, enough in (
            (of_disk, holding),
            (~of_disk, [report for report in holding if report.names_regions]),
        ):
            rows = rows & (least_fluxes == flux)
            known[rows] = Spans.union((r.start, r.end) for r in enough).cover(
                start[rows], end[rows]
            )
    known[of_patch] &= np.isin(subjects.number[of_patch], records.harpnum)
    return forecasts.assign(observed=pd.arrays.BooleanArray(observed, ~known))
