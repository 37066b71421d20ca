"""Regions on a disk of radius 100, with north up and east on the left."""

from dataclasses import dataclass
from itertools import product
from math import cos, radians, sin, sqrt

from contrex_daemon.reports.outlook import Outlook, SubjectOutlook

RADIUS = 100
_LABEL_WIDTH, _LABEL_HEIGHT = 42, 8
# An unnumbered patch below this probability is only a dot.
_WORTH_A_LABEL = 0.05

Box = tuple[float, float, float, float]  # centre, half width, half height


@dataclass(frozen=True)
class Marker:
    region: SubjectOutlook
    x: float
    y: float
    radius: float
    label_at: tuple[float, float] | None


def place_regions(outlook: Outlook) -> list[Marker]:
    """The likeliest regions choose first where their labels go, and the small are drawn on top."""
    circles = [
        (region, *_project(region.latitude, region.longitude), 2 + 9 * sqrt(probability))
        for region in outlook.regions
        for probability in [region.probabilities[outlook.headline]]
        if region.latitude is not None and region.longitude is not None
    ]
    taken = [(x, y, radius, radius) for _, x, y, radius in circles]
    markers = []
    for region, x, y, radius in circles:
        label = None
        if region.noaa_ars or region.probabilities[outlook.headline] >= _WORTH_A_LABEL:
            label = next((box for box in _label_boxes(x, y, radius) if _is_free(box, taken)), None)
            taken += [label] if label else []
        markers.append(Marker(region, x, y, radius, label[:2] if label else None))
    return markers


def _project(latitude: float, longitude: float) -> tuple[float, float]:
    """A region behind the limb is drawn on it."""
    west = radians(min(max(longitude, -90), 90))
    return RADIUS * cos(radians(latitude)) * sin(west), -RADIUS * sin(radians(latitude))


def _label_boxes(x: float, y: float, radius: float) -> list[Box]:
    half_width, half_height = _LABEL_WIDTH / 2, _LABEL_HEIGHT / 2
    across, down = radius + half_width + 1, radius + half_height + 1
    poleward = 1 if y > 0 else -1
    above_and_below = product((0, -half_width + 4, half_width - 4), (poleward, -poleward))
    centres = [(x + shift, y + side * down) for shift, side in above_and_below]
    centres += [(x - across, y), (x + across, y)]
    return [(*centre, half_width, half_height) for centre in centres if abs(centre[0]) < 93]


def _is_free(box: Box, taken: list[Box]) -> bool:
    x, y, half_width, half_height = box
    return all(
        abs(x - other[0]) >= half_width + other[2] or abs(y - other[1]) >= half_height + other[3]
        for other in taken
    )
