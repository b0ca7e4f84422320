"""Some drivers heed neither a clock nor Ctrl-C: they work in a thread, and the caller waits."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from sqlparley.database.engine import timed_out

T = TypeVar("T")


def within(seconds: float, work: Callable[[], T], stop: Callable[[Future[Any]], None]) -> T:
    """At the time limit or on Ctrl-C, `stop` is given the unfinished work."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:  # noqa: BLE001
            outcome.set_exception(error)

    # Not an executor's thread, which would hold up the program's exit if it cannot be stopped.
    threading.Thread(target=run, daemon=True).start()
    try:
        if not wait([outcome], min(seconds, threading.TIMEOUT_MAX)).done:
            raise timed_out(seconds)
    except BaseException:
        stop(outcome)
        raise
    return outcome.result()
