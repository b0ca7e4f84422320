"""Many people at once on `sqlparley serve`, with the embedded model.

Each holds a different conversation: first alone, then all together. The answers must not differ.

usage: python benchmarks/crowd.py QUESTIONS.jsonl DATABASE [--users N] [--turns N]
"""

import argparse
import os
import resource
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import httpx2

from sqlparley.evaluation.datasets import read_dialogues


@contextmanager
def server(database: Path, tokens: list[str]) -> Iterator[httpx2.Client]:
    with tempfile.TemporaryDirectory() as home:
        path = Path(home, "tokens")
        path.write_text("".join(f"user{n} {token}\n" for n, token in enumerate(tokens)))
        # What the first round learned could change the second round's answers.
        options = ["--port", "0", "--tokens", str(path), "--without", "learning"]
        command = [sys.executable, "-m", "sqlparley", "serve", str(database), *options]
        environment = os.environ | {"SQLPARLEY_HOME": home}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as child:
            try:
                url = child.stdout.readline().strip()
                with httpx2.Client(base_url=f"{url}/api/", timeout=None, trust_env=False) as client:
                    yield client
            finally:
                child.send_signal(signal.SIGINT)


def timed(client: httpx2.Client, token: str, path: str, **body: str) -> tuple[float, tuple]:
    started = time.perf_counter()
    response = client.post(path, json=body, headers={"authorization": f"Bearer {token}"})
    answer = response.raise_for_status().json()["answer"]
    return time.perf_counter() - started, (answer["outcome"], answer["sql"], answer["rows"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("database", type=Path)
    parser.add_argument("--users", type=int, default=20)
    parser.add_argument("--turns", type=int, default=2)
    arguments = parser.parse_args()

    dialogues = read_dialogues(arguments.questions)[: arguments.users]
    onlooker, *tokens = [secrets.token_urlsafe() for _ in range(len(dialogues) + 1)]
    with server(arguments.database, [onlooker, *tokens]) as client:

        def talk(person: int, name: str) -> list[tuple[float, tuple]]:
            return [
                timed(client, tokens[person], "ask", question=turn.question, conversation=name)
                for turn in dialogues[person].turns[: arguments.turns]
            ]

        timed(client, onlooker, "ask", question="how many rows are there?")
        alone = [turn for person in range(len(tokens)) for turn in talk(person, "alone")]
        started, own_sql = time.perf_counter(), []
        with ThreadPoolExecutor(len(tokens)) as pool:
            talks = [pool.submit(talk, person, "together") for person in range(len(tokens))]
            while not all(one.done() for one in talks):
                own_sql.append(timed(client, onlooker, "run", sql="select 1")[0])
                time.sleep(0.25)
        seconds = time.perf_counter() - started
        together = [turn for one in talks for turn in one.result()]

    same = sum(first[1] == second[1] for first, second in zip(alone, together, strict=True))
    waits, peak = [wait for wait, _ in together], resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{len(tokens)} users: {same} of {len(together)} answers are the same as when alone")
    print(f"alone: median {median(wait for wait, _ in alone):.2f} s a question")
    print(f"together: median {median(waits):.1f} s, longest {max(waits):.1f} s")
    print(f"questions a minute: {60 * len(together) / seconds:.0f}")
    print(f"own SQL meanwhile: median {median(own_sql):.3f} s, longest {max(own_sql):.3f} s")
    scale = 1 if sys.platform == "darwin" else 1024
    print(f"server's peak resident: {peak.ru_maxrss * scale / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
