"""Every feature: its name, what computes it, the reason it counts towards, and who is given it.

To add one, return its column from a function of an `InView`, list it in `FEATURES`, and train.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

from contrex_model.features import history, limb, windows
from contrex_model.features.basis import GRAPH_BASES, Basis
from contrex_model.features.history import DECAY_HOURS, ROOT_DECAY_HOURS, SHARED_SUMS
from contrex_model.features.in_view import Source
from contrex_model.features.returning import returning_features
from contrex_model.features.spots import SPOT_COLUMNS, spot_features
from contrex_model.features.windows import CHANGE_HOURS, UNREST_OFFSETS
from contrex_model.observations.parameters import CORE, LORENTZ, PARAMETERS
from contrex_model.observations.targets import Target


class Reason(IntEnum):
    """Inputs that rise and fall together, so that a model may split their effect in any way.

    Databases store these codes: add to them, and never renumber.
    """

    text: str

    def __new__(cls, code: int, text: str = "") -> Reason:
        reason = int.__new__(cls, code)
        reason._value_, reason.text = code, text
        return reason

    SIZE = 1, "magnetic size and free energy"
    TWIST = 2, "net current and twist"
    SHEAR = 3, "shear and field gradients"
    FORCES = 4, "Lorentz forces"
    GROWTH = 5, "growth or decay"
    OWN_FLARES = 6, "the region's recent flares"
    AGE = 7, "age and sunspot groups"
    DISK_FLARES = 8, "recent flares across the disk"
    REGIONS_IN_VIEW = 9, "the regions in view"
    UNCLAIMED_FLARES = 10, "flares of a new region that may be this patch"
    SPOTS = 11, "its sunspots"
    POSITION = 12, "its position"
    FIELD_AGE = 13, "the age of its field"
    RETURNING = 14, "regions that are due back"
    NEIGHBOURS = 15, "other regions in its patch"
    UNREST = 16, "how fast its field is changing"


type Bases = Mapping[str, Sequence[Basis]]  # by kind of subject


@dataclass(frozen=True)
class Feature:
    """A number that a graph may take beside its window."""

    name: str
    source: Source | None  # None: it is made from other subjects' forecasts
    reason: Reason
    bases: Bases  # the graphs that are trained on it
    of_disk: bool = False  # it has a value for each time, which all subjects of that time share


_MAGNETIC = (Basis.FULL, Basis.MAGNETIC_ONLY)
_HISTORY = (Basis.FULL, Basis.HISTORY_ONLY)
_CHANGES = [f"change_{name}_{hours}h" for hours in CHANGE_HOURS for name in CORE]
_UNREST = [f"unrest_{name}_{span}" for span in UNREST_OFFSETS for name in CORE]
_POSITION = ["position_unknown", "longitude", "east_of_50", "west_of_50"]
_POSITION += [f"visible_{hours}h" for hours in limb.VISIBLE_HOURS]
_SPOTS = [f"spots_{n}" for n in (*SPOT_COLUMNS, "unknown", "none", "area_change", "count_change")]
_OWN_FLARES = [f"region_{name}_{hours}h" for hours in DECAY_HOURS for name in ("C", "M", "size")]
_OWN_FLARES += [f"region_root_{hours}h" for hours in ROOT_DECAY_HOURS]
_NEWCOMER = [f"newcomer_{name}" for name in SHARED_SUMS]
_UNCLAIMED = [f"unclaimed_{name}" for name in SHARED_SUMS]


def _both(bases: Sequence[Basis]) -> Bases:
    return {"patch": bases, "region": bases}


def _each(names: Iterable[str], source: Source, reason: Reason, bases: Bases) -> list[Feature]:
    return [Feature(name, source, reason, bases) for name in names]


def _of_disk(name: str, of_others: Sequence[Basis], of_disk: Sequence[Basis] = ()) -> Feature:
    bases = {**_both(of_others), "disk": of_disk}
    return Feature(name, history.disk_history, Reason.DISK_FLARES, bases, of_disk=True)


FEATURES: tuple[Feature, ...] = (
    Feature("number_count", windows.growth, Reason.AGE, {"patch": GRAPH_BASES}),
    Feature("number_given", windows.growth, Reason.AGE, {"patch": _MAGNETIC + _HISTORY}),
    *_each(("age_days", "age_log", "birth_flux"), windows.growth, Reason.AGE, _both(_MAGNETIC)),
    *_each(("age_unnumbered", "newcomer_share"), windows.growth, Reason.AGE, {"patch": _MAGNETIC}),
    *_each(_CHANGES, windows.growth, Reason.GROWTH, _both(_MAGNETIC)),
    *_each(_UNREST, windows.unrest, Reason.UNREST, _both(_MAGNETIC)),
    Feature("field_age", limb.field_age, Reason.FIELD_AGE, _both(_MAGNETIC)),
    Feature("patch_gone", limb.field_age, Reason.FIELD_AGE, {"region": _MAGNETIC}),
    *_each(_POSITION, limb.position_features, Reason.POSITION, _both(GRAPH_BASES)),
    *_each(_SPOTS, spot_features, Reason.SPOTS, _both(GRAPH_BASES)),
    Feature("patch_share", spot_features, Reason.NEIGHBOURS, {"region": _MAGNETIC}),
    Feature("patch_regions", spot_features, Reason.NEIGHBOURS, {"region": _MAGNETIC}),
    *_each(_OWN_FLARES, history.region_history, Reason.OWN_FLARES, _both(_HISTORY)),
    *_each(_NEWCOMER, history.newcomer_history, Reason.UNCLAIMED_FLARES, {"patch": [Basis.FULL]}),
    _of_disk("disk_background", _HISTORY, _HISTORY),
    _of_disk("disk_root_3h", (), _HISTORY),
    _of_disk("disk_size_96h", (), _HISTORY),
    _of_disk("disk_rate_C", (), [Basis.CLIMATOLOGY]),
    _of_disk("disk_rate_M", (), [Basis.CLIMATOLOGY]),
    # It did not help the disk (docs/model-card.md).
    Feature("returning", returning_features, Reason.RETURNING, {}, of_disk=True),
    # No graph takes these two. They are the persistence baseline.
    Feature("region_peak_flux_24h", history.region_history, Reason.OWN_FLARES, {}),
    _of_disk("disk_peak_flux_24h", ()),
    # Bundles of format 1 take these.
    *(_of_disk(f"disk_{name}", ()) for name in ("C_24h", "M_24h", "size_24h", "C_96h", "M_96h")),
    *_each(_UNCLAIMED, history.unclaimed_history, Reason.UNCLAIMED_FLARES, {}),
)

# The reason that each parameter of a window counts towards.
PARAMETER_REASONS = (
    dict.fromkeys(PARAMETERS, Reason.SHEAR)
    | dict.fromkeys(("USFLUX", "TOTUSJH", "TOTUSJZ", "TOTPOT"), Reason.SIZE)
    | dict.fromkeys(("ABSNJZH", "SAVNCPP", "MEANJZH", "MEANJZD", "MEANALP"), Reason.TWIST)
    | dict.fromkeys(LORENTZ, Reason.FORCES)
)


@cache
def expected_feature(target: Target) -> Feature:
    """The logit of 1 − Π(1 − p) over the patches' forecasts for a target."""
    return Feature(f"expected_{target.key}", None, Reason.REGIONS_IN_VIEW, {}, of_disk=True)


@cache
def in_view_feature(target: Target) -> Feature:
    """The same over patches and regions, in which a patch and its regions count half each."""
    bases = {"disk": _MAGNETIC + _HISTORY}
    return Feature(f"in_view_{target.key}", None, Reason.REGIONS_IN_VIEW, bases, of_disk=True)


@cache
def regions_feature(target: Target) -> Feature:
    """The same over the regions alone. Set against the last, it shows the unnumbered patches."""
    bases = {"disk": _MAGNETIC}
    return Feature(f"regions_{target.key}", None, Reason.REGIONS_IN_VIEW, bases, of_disk=True)


def available_features(kind: str, targets: Sequence[Target] = ()) -> dict[str, Feature]:
    """What a graph for this kind of subject and these targets can be given, by name."""
    features = FEATURES
    if kind == "disk":
        makers = (expected_feature, in_view_feature, regions_feature)
        sums = [make(target) for make in makers for target in targets]
        features = (*sums, *(each for each in FEATURES if each.of_disk))
    return {feature.name: feature for feature in features}


def features_of(kind: str, basis: Basis, targets: Sequence[Target] = ()) -> list[str]:
    """The names of the features that a graph is trained on."""
    features = available_features(kind, targets).values()
    return [feature.name for feature in features if basis in feature.bases.get(kind, ())]
