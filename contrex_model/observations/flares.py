"""GOES flares, and reports that list all the flares of a span of time."""

from dataclasses import dataclass, field, replace

import numpy as np

from contrex_model.core.arrays import Floats, Ints, Table, Texts
from contrex_model.core.times import DAY, HOUR, NEVER

# Flares read from files become known this long after their end.
FLARE_DELAY = HOUR

# The prompt feed leaves a flare without an end when the next one rises out of it. This ends it.
LONGEST_FLARE = 12 * HOUR

# From the start of a day until SWPC's last change to its events.
LAST_REVISION = 3 * DAY + 3 * HOUR

NO_TIME = 0
NO_REGION = 0

CLASS_FLUX = {"A": 1e-8, "B": 1e-7, "C": 1e-6, "M": 1e-5, "X": 1e-4}

# GOES 8 to 15 fluxes were published times 0.7. SWPC's reports come from GOES 16 from 2019-12-09.
_OLD_SCALE_FACTOR = 0.7
OLD_SCALE_END = 1_575_849_600
# A flux reaches a class from this share of it: "C10" times 1e-6 and "M1" differ in the last bit.
NEARLY = 1 - 1e-9
_LEVEL_FLUXES = np.array([CLASS_FLUX[name] for name in "CMX"]) * NEARLY


class Flares(Table):
    start: Ints
    peak: Ints  # NO_TIME where not reported
    end: Ints  # NO_TIME where not reported, or while the flare lasts
    known_at: Ints
    goes_class: Texts  # "M1.6"
    flux: Floats  # W/m² at the peak
    noaa_ar: Ints  # in full (13664), or NO_REGION
    latitude: Floats  # degrees; NaN where unknown
    longitude: Floats  # west positive
    harpnum: Ints  # the patch at its position if it has no region; readers leave this NO_REGION

    def levels(self) -> Ints:
        """0 below C, then 1, 2 and 3 for C, M and X."""
        return np.searchsorted(_LEVEL_FLUXES, self.flux)

    def by_start(self) -> Flares:
        return self[np.argsort(self.start, kind="stable")]


@dataclass(frozen=True)
class FlareReport:
    """Every flare that starts in [start, end), each once. It replaces earlier reports there."""

    source: str
    start: int
    end: int
    flares: Flares
    # False for HEK, which lacks the region of most flares: it can verify the disk alone.
    names_regions: bool = True
    # A list of M and X flares alone says nothing of smaller ones, and is no flare history.
    least_flux: float = CLASS_FLUX["C"]
    # How new the list is known to be. Nothing is still to come for a user's own file.
    edited_at: int = NEVER
    # SWPC's file of a day that is well over has the last word against GOES.
    finished: bool = False
    # Events that SWPC has seen, and has chosen not to list.
    unchosen: Flares = field(default_factory=Flares.empty)
    # The start and flux of each old flare that its source has on today's scale already.
    unscaled: frozenset[tuple[int, float]] = frozenset()

    def on_todays_scale(self) -> FlareReport:
        start, flux = self.flares.start, self.flares.flux
        pairs = zip(start.tolist(), flux.tolist(), strict=True)
        old = (start < OLD_SCALE_END) & np.array([p not in self.unscaled for p in pairs], bool)
        flares = self.flares.replace(flux=np.where(old, flux / _OLD_SCALE_FACTOR, flux))
        return replace(self, flares=flares)

    @property
    def revised_until(self) -> int:
        """The end of the days whose late reports and revisions this one has."""
        return min(self.end, (self.edited_at - LAST_REVISION) // DAY * DAY + DAY)
