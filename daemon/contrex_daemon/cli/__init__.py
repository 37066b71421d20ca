"""The `contrex` command line."""
