"""Where the store is. This is quick to import, which SQLAlchemy is not."""

import os

from sqlparley.folders import store_path


def store_url() -> str:
    """Of a team's PostgreSQL; empty if the store is a file."""
    return os.environ.get("SQLPARLEY_STORE", "").strip()


def store_may_exist() -> bool:
    """False means that nothing was ever stored."""
    return bool(store_url()) or os.path.exists(store_path())  # noqa: PTH110
