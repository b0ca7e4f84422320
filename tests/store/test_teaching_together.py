"""Several processes on one store, and processes that die."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from made_up_hints import hint, put
from teachers import teach_together

from sqlparley.store.hints import HintStore

pytestmark = pytest.mark.usefixtures("backend")

DIES_BEFORE_COMMIT = """
import os, signal, sqlalchemy as sa
from made_up_hints import hint, put
from sqlparley.store.hints import HintStore

sa.event.listen(sa.Engine, "commit", lambda _: os.kill(os.getpid(), signal.SIGKILL))
# More than SQLite's cache holds, so that the file itself is left half written.
put(HintStore("db", None), hint("kept", means="lost"), hint("big", means="x" * 5_000_000))
"""


def test_eight_teachers_lose_and_double_nothing_though_three_are_killed(shop):
    outcome = teach_together(shop, count=12)
    assert (outcome.lost, outcome.doubled) == (0, 0)
    assert outcome.acknowledged > 5 * 12


def test_a_kill_in_mid_change_leaves_no_part_of_it_and_no_lock():
    put(HintStore("db", None), kept := hint("kept"))
    done = subprocess.run([sys.executable, "-c", DIES_BEFORE_COMMIT], cwd=Path(__file__).parents[1])
    assert done.returncode == -signal.SIGKILL
    assert HintStore("db", None).visible() == {kept.id: kept}
    assert put(HintStore("db", None), hint("next")).number == 2
