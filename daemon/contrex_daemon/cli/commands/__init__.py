"""One module per command. Each imports its work lazily, so that `--help` is quick."""
