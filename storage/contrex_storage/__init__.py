"""The SQLite database: schema, public views, and every query."""
