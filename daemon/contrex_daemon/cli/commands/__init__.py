"""A module per command, of its name. Each imports its work lazily, so that `--help` is quick."""
