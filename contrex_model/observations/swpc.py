"""What NOAA SWPC publishes beside its flare reports."""

from contrex_model.core.arrays import Floats, Ints, Table, Texts


class SwpcForecasts(Table):
    """The forecasters' own probabilities, each for the one day that begins at `valid_from`."""

    issued_at: Ints
    valid_from: Ints
    known_at: Ints
    noaa_ar: Ints  # NO_REGION for the whole disk
    flare_class: Texts  # "C", "M" or "X"
    probability: Floats  # 0 to 1


class PromptFlares(Table):
    """The GOES feed that is minutes behind the Sun. It has no regions."""

    start: Ints
    peak: Ints  # NO_TIME until it has peaked
    end: Ints  # NO_TIME while it lasts
    known_at: Ints
    goes_class: Texts  # the largest so far
