"""Compares two runs of `sqlparley eval --predictions` turn by turn.

usage: python benchmarks/compare.py BASE.jsonl OTHER.jsonl...
"""

import json
import sys
from math import comb
from pathlib import Path
from statistics import fmean


def turns(path: str) -> dict[tuple[str, tuple[str, ...], int], dict]:
    """By conversation and place, so that a run on part of a set pairs with one on all of it."""
    dialogues = map(json.loads, Path(path).read_text("utf-8").splitlines())
    return {
        (one["db_id"], tuple(turn["question"] for turn in one["turns"]), place): turn
        for one in dialogues
        for place, turn in enumerate(one["turns"])
        if turn["execution"] is not None
    }


def sign_test(won: int, lost: int) -> float:
    """Two-sided. Turns of one conversation are not independent, so it errs on the small side."""
    tail = sum(comb(won + lost, count) for count in range(min(won, lost) + 1))
    return min(1.0, 2 * tail / 2 ** (won + lost))


def main() -> None:
    base_path, *others = sys.argv[1:]
    base = turns(base_path)
    for path in others:
        pairs = [(base[key], turn) for key, turn in turns(path).items() if key in base]
        won = sum(new["execution"] > old["execution"] for old, new in pairs)
        lost = sum(new["execution"] < old["execution"] for old, new in pairs)
        before, after = (100 * fmean(pair[side]["execution"] for pair in pairs) for side in (0, 1))
        old_time, new_time = (sum(p[side]["usage"]["seconds"] for p in pairs) for side in (0, 1))
        print(
            f"{path}: {len(pairs)} turns, {before:.1f} -> {after:.1f}, won {won}, lost {lost}, "
            f"p {sign_test(won, lost):.2f}, time x{new_time / old_time:.2f}"
        )


if __name__ == "__main__":
    main()
