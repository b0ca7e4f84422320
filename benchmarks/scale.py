"""Time and memory at ten times the usual tables, rows, turns and hints, with the embedded model.

usage: python benchmarks/scale.py [tables] [rows] [turns] [hints] [--adapter DIR] [--json]

Each size has a fresh process, and a database of which nothing is cached. The two sizes then take
the same questions in alternation. It needs Linux.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from unittest import mock

import grown_shops
from player import Player, player

from sqlparley.demo import write_shop
from sqlparley.folders import cache_folder
from sqlparley.models.embedded.files import BASE
from sqlparley.models.embedder import MINILM

USUAL = {
    "tables": (20, grown_shops.with_tables),
    "rows": (100_000, grown_shops.with_rows),
    "turns": (10, grown_shops.with_turns),
    "hints": (100, grown_shops.with_hints),
}
FIRST_QUESTION = "how many customers do we have?"
QUESTIONS = (
    "just germany",
    "top 3 countries by order total",
    "only 2024",
    "which 3 products sold the most units?",
    "how many big orders are there?",
)
HEADING = (
    "| Size | First answer | Median warm turn | Of which outside the model | Peak resident |",
    "|---|---:|---:|---:|---:|",
)


def measure(
    kinds: Iterable[str] = USUAL, *, adapter: Path | None = None, threads: int = 2
) -> list[dict]:
    with tempfile.TemporaryDirectory() as folder, player(Path(folder), threads) as builder:
        shop = write_shop(Path(folder, "shop.db"))
        builder.first_answer(shop, FIRST_QUESTION, adapter=adapter)  # so no timed one builds
    return [case for kind in kinds for case in both_sizes(kind, adapter, threads)]


def both_sizes(kind: str, adapter: Path | None, threads: int) -> list[dict]:
    usual = USUAL[kind][0]
    conversation = grown_shops.CONVERSATION if kind == "turns" else None
    players, firsts, turns = {}, {}, {usual: [], 10 * usual: []}
    with ExitStack() as stack:
        for size in turns:
            shop, players[size] = stack.enter_context(grown(kind, size, threads))
            firsts[size] = players[size].first_answer(
                shop, FIRST_QUESTION, adapter=adapter, conversation=conversation
            )
        for question in QUESTIONS:
            for size, played in turns.items():
                played.append(players[size].ask(question))
        return [
            {
                "kind": kind,
                "size": size,
                "first_answer_seconds": firsts[size].seconds,
                "turns": len(played),
                "answered": sum(turn.outcome == "answered" for turn in played),
                "turn_seconds": median(turn.seconds for turn in played),
                "outside_model_seconds": median(t.seconds - t.usage.model_seconds for t in played),
                "prompt_tokens": median(turn.usage.prompt_tokens for turn in played),
                "peak_bytes": players[size].peak_bytes(),
            }
            for size, played in turns.items()
        ]


@contextmanager
def grown(kind: str, size: int, threads: int) -> Iterator[tuple[Path, Player]]:
    with tempfile.TemporaryDirectory() as folder:
        home, cache = Path(folder, "home"), Path(folder, "cache")
        shop = write_shop(Path(folder, "shop.db"))
        with mock.patch.dict(os.environ, SQLPARLEY_HOME=str(home)):
            os.environ.pop("SQLPARLEY_STORE", None)
            USUAL[kind][1](shop, size)
        cache.mkdir()
        for name in ("models", BASE.name, MINILM.name):
            (cache / name).symlink_to(cache_folder().resolve() / name)
        with player(home, threads, SQLPARLEY_CACHE=str(cache)) as playing:
            yield shop, playing


def rows(result: list[dict]) -> list[str]:
    """A Markdown table, with its heading."""
    lines = (
        f"| {case['size']:,} {case['kind']} | {case['first_answer_seconds']:.1f} s "
        f"| {case['turn_seconds']:.2f} s | {case['outside_model_seconds']:.2f} s "
        f"| {case['peak_bytes'] / 1e9:.2f} GB |"
        for case in result
    )
    return [*HEADING, *lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(USUAL))
    parser.add_argument("--adapter", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--json", action="store_true")
    options = vars(parser.parse_args())
    if unknown := set(options["kinds"]) - set(USUAL):
        parser.error(f"{min(unknown)} is not one of {', '.join(USUAL)}")
    as_json, result = options.pop("json"), measure(**options)
    print(json.dumps(result, indent=2) if as_json else "\n".join(rows(result)))


if __name__ == "__main__":
    main()
