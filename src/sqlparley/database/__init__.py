"""All contact with a user's database, one module for each engine."""
