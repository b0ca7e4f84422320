"""The metrics against the verdicts of Spider's official test-suite evaluator.

SQLPARLEY_EVAL_DATA names a folder with metric_parity.jsonl and databases/NAME/NAME.sqlite.
"""

import json
import os
from functools import cache
from pathlib import Path

import pytest

from sqlparley.database.engine import Limits
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.errors import QueryError
from sqlparley.evaluation.exact_match import exact_match
from sqlparley.evaluation.execution_match import execution_match

DATA = os.environ.get("SQLPARLEY_EVAL_DATA", "")
LIMITS = Limits(seconds=60, rows=1_000_000)

pytestmark = pytest.mark.skipif(not DATA, reason="SQLPARLEY_EVAL_DATA is not set")


@pytest.fixture(scope="module")
def cases():
    @cache
    def engine(name):
        return SqliteEngine(Path(DATA, "databases", name, f"{name}.sqlite"), quoted_strings=True)

    lines = Path(DATA, "metric_parity.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(lines) == 300
    return [(case, engine(case["db_id"])) for case in map(json.loads, lines)]


def executor(engine):
    return lambda sql: engine.execute(sql, LIMITS).rows


def test_execution_match_agrees_on_every_line(cases):
    disagreements = [
        case
        for case, engine in cases
        if execution_match(case["gold"], case["predicted"], "spider", executor(engine))
        != case["execution_match"]
    ]
    assert disagreements == []


def test_exact_match_differs_only_where_the_official_one_accepts_broken_sql(cases):
    disagreements = [
        (case, engine)
        for case, engine in cases
        if exact_match(case["gold"], case["predicted"], engine.catalog()) != case["exact_match"]
    ]
    for case, engine in disagreements:
        assert case["exact_match"], case
        with pytest.raises(QueryError):
            engine.execute(case["predicted"], LIMITS)
    assert len(disagreements) == 9
