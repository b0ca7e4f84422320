from contextlib import closing

import pytest
from sites import DIALECTS, TABLE, new_site

from sqlparley.database.opening import open_engine


def pytest_generate_tests(metafunc):
    """A test that uses `site` runs on every engine, unless `only` names some."""
    marks = metafunc.definition.iter_markers("parametrize")
    if "site" in metafunc.fixturenames and not any("site" in mark.args[0] for mark in marks):
        metafunc.parametrize("site", DIALECTS, indirect=True)


@pytest.fixture
def site(request, tmp_path):
    with new_site(request.param, request, tmp_path) as site:
        site.run(TABLE)
        yield site


@pytest.fixture
def engine(site):
    with closing(open_engine(site.location)) as engine:
        yield engine
