"""Talk to your database."""
