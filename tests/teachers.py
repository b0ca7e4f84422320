"""Processes that teach at once, some of which are killed. Run as a script, it is one of them."""

import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import sqlparley


@dataclass(frozen=True)
class Outcome:
    acknowledged: int
    killed: int
    lost: int
    doubled: int
    seconds: float


def lessons(teacher, count):
    """In turn: its own term, one that all teach alike, and a reading of a term that all dispute."""
    for number in range(count):
        own = teacher * count + number
        term, limit = [(f"own{own}", own), (f"common{number}", number), (f"open{number}", own)][
            number % 3
        ]
        yield f"{term} order", f"orders.total > {limit}"


def teach_together(shop, *, teachers=8, count=30, victims=3, seed=0):
    """Starts them on one signal, so that on a new store they also race to create it."""
    chance = random.Random(seed)
    fatal = {n: chance.randrange(1, count // 2) for n in chance.sample(range(teachers), victims)}
    pause = chance.uniform(0, 0.02)
    command = [sys.executable, __file__, str(shop), str(count)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([*command, str(n)], **pipes) for n in range(teachers)]

    def listen(number):
        heard = []
        with processes[number] as process:
            for line in process.stdout:
                heard.append(tuple(line.rstrip().split("\t")))
                if len(heard) == fatal.get(number):
                    time.sleep(pause)  # into the next lesson
                    process.kill()
        assert process.returncode == 0 or (process.returncode < 0 and number in fatal)
        return heard

    for process in processes:
        process.stdout.readline()
    started = time.perf_counter()
    for process in processes:
        process.stdin.close()
    with ThreadPoolExecutor(teachers) as pool:
        heard = [lesson for some in pool.map(listen, range(teachers)) for lesson in some]
    seconds = time.perf_counter() - started
    with sqlparley.connect(shop) as database:
        hints = database.hints.list()
    stored = [(hint.trigger, strategy.sql) for hint in hints for strategy in hint.strategies]
    killed = sum(process.returncode < 0 for process in processes)
    lost, doubled = len(set(heard) - set(stored)), len(stored) - len(set(stored))
    return Outcome(len(heard), killed, lost, doubled, seconds)


def main(shop, count, teacher):
    with sqlparley.connect(shop) as database:
        database.hints.list()
        print("ready", flush=True)
        sys.stdin.read()
        for term, sql in lessons(int(teacher), int(count)):
            database.teach(term=term, sql=sql)
            sys.stdout.write(f"{term}\t{sql}\n")
            sys.stdout.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
