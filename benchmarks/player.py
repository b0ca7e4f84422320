"""The product in a fresh process of its own, so that its start, memory and caches are its own.

The benchmark holds a `Player`, which runs this file and sends it calls through a pipe.
"""

import os
import pickle
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import sqlparley
from sqlparley.models.embedded import EmbeddedModel

SETTLE_SECONDS = 0.05  # a runtime's threads spin for a while after its work


class Player:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process, self._started = process, time.perf_counter()

    def first_answer(self, database: Path, question: str, **options) -> SimpleNamespace:
        """Its seconds count from the start of the process."""
        played = self.connect_and_ask(database, question, **options)
        played.seconds = time.perf_counter() - self._started
        return played

    def __getattr__(self, name: str):
        """Any method of `Product`."""

        def call(*arguments, **options):
            time.sleep(SETTLE_SECONDS)
            pickle.dump((name, arguments, options), self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)

        return call


@contextmanager
def player(home: Path, threads: int, **environment: str) -> Iterator[Player]:
    """`home` stands in for the user's own store, which a benchmark must not touch."""
    variables = os.environ | environment | {"SQLPARLEY_HOME": str(home)}
    variables["SQLPARLEY_THREADS"] = str(threads)
    variables.pop("SQLPARLEY_STORE", None)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, __file__], env=variables, **pipes) as process:
        yield Player(process)


class RecordingModel(EmbeddedModel):
    first = None
    """The first request since this was cleared, and the text of its reply."""

    def generate(self, request):
        replies = super().generate(request)
        self.first = self.first or (request, replies[0].text)
        return replies


class Product:
    def connect_and_ask(self, database, question, *, adapter=None, without=(), conversation=None):
        self._model = RecordingModel(adapter)
        self._database = sqlparley.connect(database, model=self._model, without=without)
        self.start(conversation)
        return self.ask(question)

    def start(self, conversation: str | None = None) -> None:
        self._talk = self._database.conversation(conversation)

    def ask(self, question: str) -> SimpleNamespace:
        self._model.first = None
        started = time.perf_counter()
        answer = self._talk.ask(question)
        seconds = time.perf_counter() - started
        request, text = self._model.first or (None, None)
        return SimpleNamespace(
            seconds=seconds, usage=answer.usage, outcome=answer.outcome, request=request, text=text
        )

    def cold_reply(self, request) -> SimpleNamespace:
        runtime = self._model.load()
        runtime.log_probabilities([runtime.end])  # no prompt starts so, so the cache is of no use
        started = time.perf_counter()
        [reply] = self._model.generate(request)
        return SimpleNamespace(seconds=time.perf_counter() - started, text=reply.text)

    def peak_bytes(self) -> int:
        """Linux only. `getrusage` would count the parent's memory from before the `exec`."""
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def serve() -> None:
    product, results, sys.stdout = Product(), sys.stdout.buffer, sys.stderr
    while sys.stdin.buffer.peek():
        name, arguments, options = pickle.load(sys.stdin.buffer)
        pickle.dump(getattr(product, name)(*arguments, **options), results)
        results.flush()


if __name__ == "__main__":
    serve()
