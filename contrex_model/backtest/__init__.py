"""Offline experiments on SWAN-SF. Needs the `train` extra."""
