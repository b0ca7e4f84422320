"""What users keep between runs: in one SQLite file, or in PostgreSQL for a team."""
