"""Parsers for the files that people bring and that services publish."""
