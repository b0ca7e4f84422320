import pytest

from sqlparley.hint_book import HintBook
from sqlparley.store.hints import HintStore


@pytest.fixture(params=["sqlite", "postgresql"])
def backend(request, own_folders, monkeypatch):
    """Runs the test once with each home for the store."""
    if request.param == "postgresql":
        monkeypatch.setenv("SQLPARLEY_STORE", request.getfixturevalue("postgres_url"))
    return request.param


@pytest.fixture
def book_for(catalog):
    def book(user=None, database="shop", catalog=catalog):
        return HintBook(HintStore(database, user), lambda: catalog)

    return book


@pytest.fixture
def book(book_for):
    return book_for()
