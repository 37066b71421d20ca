"""The record, out of the database and into files."""
