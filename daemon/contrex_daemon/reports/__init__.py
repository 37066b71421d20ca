"""What people ask of the database, as plain data for the terminal, the API and the pages."""
