"""TAHOE: what a team has taught, how it is learned, and how it reaches a query."""
