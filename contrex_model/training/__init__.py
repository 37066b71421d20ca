"""Fitting and exporting models. Needs the `train` extra."""
