import pytest


@pytest.fixture(params=["sqlite", "postgresql"])
def backend(request, own_folders, monkeypatch):
    """Runs the test once with each home for the store."""
    if request.param == "postgresql":
        monkeypatch.setenv("SQLPARLEY_STORE", request.getfixturevalue("postgres_url"))
    return request.param
