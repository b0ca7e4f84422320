"""Times warm turns with the embedded model, against the model's own reading and writing time.

usage: python benchmarks/warm_turn.py QUESTIONS.jsonl DATABASE [--every K]
"""

import argparse
import resource
import sys
from pathlib import Path
from statistics import median, quantiles

import sqlparley
from sqlparley.evaluation.datasets import read_dialogues


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("database", type=Path)
    parser.add_argument("--every", type=int, default=1)
    arguments = parser.parse_args()

    database = sqlparley.connect(arguments.database)
    first = database.ask("how many rows are there?").usage
    usages = []
    for dialogue in read_dialogues(arguments.questions)[:: arguments.every]:
        talk = database.conversation()
        usages += [talk.ask(turn.question).usage for turn in dialogue.turns]
    usages = [usage for usage in usages if usage.replies]
    ratios = [usage.seconds / usage.model_seconds for usage in usages]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"first question, with loading: {first.seconds:.2f} s")
    print(f"{len(usages)} warm turns: median {median(usage.seconds for usage in usages):.2f} s")
    print(f"the model alone: median {median(usage.model_seconds for usage in usages):.2f} s")
    worst_tenth = quantiles(ratios, n=10)[-1]
    print(f"turn / model: median {median(ratios):.3f}, 90th percentile {worst_tenth:.3f}")
    print(f"peak resident: {peak * (1 if sys.platform == 'darwin' else 1024) / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
