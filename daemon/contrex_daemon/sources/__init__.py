"""Where records and reports come from: JSOC, SWPC, HEK, or files."""
