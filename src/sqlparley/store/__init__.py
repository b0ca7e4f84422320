"""What users keep between runs, in one SQLite file under SQLPARLEY_HOME."""
