"""Finds the tables, columns and stored values that a question may be about."""
