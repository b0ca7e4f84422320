"""Trains sqlparley's own models. Nothing else imports PyTorch."""
