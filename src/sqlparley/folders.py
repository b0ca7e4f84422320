"""Where sqlparley keeps its own files."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """For what can be made again: built models, the demo database, cached replies."""
    chosen = os.environ.get("SQLPARLEY_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("sqlparley")


def home_folder() -> Path:
    """For what the user made."""
    chosen = os.environ.get("SQLPARLEY_HOME")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("sqlparley")


def store_path() -> Path:
    return home_folder() / "store.sqlite"
