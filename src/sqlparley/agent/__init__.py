"""TRUST-SQL's protocol: Explore, Propose, Generate, Confirm."""
