"""Where a subject is and how old its field is, as inputs. Both matter most at the west limb."""

import numpy as np

from contrex_model.core.arrays import Floats
from contrex_model.core.times import DAY, HOUR, multiples
from contrex_model.features.in_view import Columns, InView
from contrex_model.features.subjects import NO_PATCH, NO_RECORD
from contrex_model.observations.positions import LIMB_DEGREES
from contrex_model.observations.records import RECORD_DELAY

VISIBLE_HOURS = (6, 24, 72)

# No field is fresher in training, which issues on the slot. Live, half of them are.
_FRESHEST = multiples(RECORD_DELAY, DAY)[0]
_DEGREES_AN_HOUR = 0.55
# The share of a region's flares that are seen falls from all to none over about this many degrees.
_FADE_DEGREES = 4


def position_features(view: InView) -> Columns:
    """Where there is no position, these are as at the disk's centre.

    The archives have no position for a patch without a region, so no model knows what one says of
    such a patch. It is told only of the west limb.
    """
    longitude = np.nan_to_num(view.subjects.longitude)
    known = np.isfinite(view.subjects.longitude) & (view.subjects.region_count > 0)
    features = {
        "position_unknown": ~known * 1.0,
        "longitude": longitude * known,
        "east_of_50": np.maximum(-50 - longitude, 0) * known,
        "west_of_50": np.maximum(longitude - 50, 0),
    }
    for hours in VISIBLE_HOURS:
        features[f"visible_{hours}h"] = np.log(_visible_share(longitude, hours))
    return features


def field_age(view: InView) -> Columns:
    subjects = view.subjects
    has_field = subjects.field_t_rec != NO_RECORD
    hours = np.where(has_field, subjects.time - subjects.field_t_rec, np.nan).clip(_FRESHEST) / HOUR
    return {"field_age": np.log1p(hours / 12), "patch_gone": (subjects.harpnum == NO_PATCH) * 1.0}


def _visible_share(longitude: Floats, hours: int) -> Floats:
    """The mean over these hours of a logistic fade, which is half done just behind the limb."""
    start = (LIMB_DEGREES + _FADE_DEGREES - longitude) / _FADE_DEGREES
    turn = hours * _DEGREES_AN_HOUR / _FADE_DEGREES
    return np.asarray((np.logaddexp(0, start) - np.logaddexp(0, start - turn)) / turn + 0.01)
