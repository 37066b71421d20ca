"""GOES X-ray flux. Unlike any list of flares, it shows that the Sun was being watched."""

import numpy as np

from contrex_model.core.arrays import Floats, Ints, Table
from contrex_model.core.spans import Spans
from contrex_model.core.times import HOUR, MINUTE
from contrex_model.observations.flares import (
    CLASS_FLUX,
    LONGEST_FLARE,
    NEARLY,
    NO_REGION,
    NO_TIME,
    Flares,
)

# No flare fits between readings this close.
_LONGEST_GAP = 4 * MINUTE
# The flux and the prompt feed need this long to show that a flare has started.
NOTICED_AFTER = 15 * MINUTE
# Twice the flux of a little earlier is well over SWPC's own criterion, so SWPC lists such a rise.
_RISE, _RISE_MINUTES = 2, 20
# The hour after a flare, and the time from its flux falling below M to its end.
CALM_FOR = 2 * HOUR
# Longer than an eclipse of GOES.
FLUX_STALE_AFTER = 90 * MINUTE


class XRayFlux(Table):
    """A row for each minute that was measured, in order."""

    time: Ints
    flux: Floats  # W/m² at 0.1 to 0.8 nm
    known_at: Ints

    def spans(self) -> Spans:
        return Spans.joining(self.time, _LONGEST_GAP)

    def flares(self) -> Flares:
        """The plain rises to C or more: a check on the prompt feed, which may be stale unseen."""
        if not len(self):
            return Flares.empty()
        padded = np.pad(self.flux, (_RISE_MINUTES, 0), "edge")
        recent = np.lib.stride_tricks.sliding_window_view(padded, _RISE_MINUTES + 1)[:, ::-1]
        risen = self.flux >= _RISE * recent.min(axis=1)
        rows = []
        for first, last in np.flatnonzero(np.diff(risen, prepend=0, append=0)).reshape(-1, 2):
            start, peak = first - recent[first].argmin(), first + self.flux[first:last].argmax()
            # One high minute is a glitch.
            if last - first > 1 and (flux := self.flux[peak]) >= CLASS_FLUX["C"]:
                times = self.time[start], self.time[peak], NO_TIME, self.known_at[peak]
                rows.append((*times, class_of(flux), flux, NO_REGION, None, None, NO_REGION))
        return Flares.from_rows(rows)


def class_of(flux: float) -> str:
    letter = max((name for name, least in CLASS_FLUX.items() if flux >= least), default="A")
    return f"{letter}{int(flux / CLASS_FLUX[letter] * 10) / 10:.1f}"


def is_calm(now: int, flux: XRayFlux, prompt: Flares) -> bool:
    """Whether GOES shows no flare in progress, and no M flare or blind spell in the last hours."""
    recent = flux[flux.time >= now - CALM_FOR - _LONGEST_GAP]
    large = CLASS_FLUX["M"] * NEARLY
    going = (prompt.end[-1:] == NO_TIME) & (prompt.start[-1:] > now - LONGEST_FLARE)
    return not (
        recent.spans().gaps(now - CALM_FOR, now - 10 * MINUTE)
        or (recent.flux >= large).any()
        or going.any()
        or ((prompt.flux >= large) & (prompt.end >= now - HOUR)).any()
    )
