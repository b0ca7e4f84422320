"""The embedded model beside llama.cpp and transformers: the same weights, prompts and threads.

usage: python benchmarks/speed.py QUESTIONS.jsonl DATABASE [--every K] [--adapter DIR] [--json]

It needs Linux, the `train` extra and `pip install llama-cpp-python`, which compiles llama.cpp for
this CPU. conda-forge's llama.cpp has no AVX2, and would flatter us.

All take each turn one after another, in an order that rotates. Our warm times are of the whole
turn; the peers only reply to its first prompt. A cold time is of that reply alone, for all.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from player import player

from sqlparley.evaluation.datasets import Dialogue, read_dialogues
from sqlparley.models.embedded.adapter import SHIPPED, read_adapter

FIRST_QUESTION = "how many rows are there?"
FURTHER_CANDIDATES = ["repair", "rivals"]
EVERY = 2
TRANSFORMERS_EVERY = 5
COLD_PROMPTS = 6
RESAMPLES = 2000
ONE, DEFAULT, LLAMA, TRANSFORMERS = "one candidate", "default settings", "llama.cpp", "transformers"
HEADING = (
    "| | Turns | Median | One candidate, same turns | Ratio (95% interval) | Same reply |",
    "|---|---:|---:|---:|---:|---:|",
)


def measure(
    questions: Path,
    database: Path,
    *,
    every: int = EVERY,
    adapter: Path | None = None,
    threads: int = 2,
    cold_prompts: int = COLD_PROMPTS,
    flash_attention: bool = False,
) -> dict:
    from peers import LlamaCpp, Transformers  # PyTorch is slow to import

    started, dialogues = time.perf_counter(), read_dialogues(questions)[::every]
    weights = read_adapter(adapter or SHIPPED)
    peers = {
        LLAMA: LlamaCpp(weights, threads, flash_attention=flash_attention),
        TRANSFORMERS: Transformers(weights, threads),
    }
    with tempfile.TemporaryDirectory() as homes, player(Path(homes, "one"), threads) as one:
        # This builds the model if need be, so that the other's first answer only loads it.
        opening = one.first_answer(
            database, FIRST_QUESTION, adapter=adapter, without=FURTHER_CANDIDATES
        )
        with player(Path(homes, "default"), threads) as default:
            first = default.first_answer(database, FIRST_QUESTION, adapter=adapter)
            warm = warm_turns(dialogues, one, default, peers, opening.request)
            peak = default.peak_bytes()
        requests = [turn[ONE].request for turn in warm]
        chosen = random.Random(0).sample(requests, min(cold_prompts, len(requests)))
        runtimes = {ONE: one, **peers}
        cold = [
            in_rotation({name: partial(runtimes[name].cold_reply, request) for name in runtimes}, n)
            for n, request in enumerate(chosen)
        ]
    usages = [turn[ONE].usage for turn in warm]
    return {
        "adapter": weights.digest,
        "threads": threads,
        "without": FURTHER_CANDIDATES,
        "peers": {name: peer.description for name, peer in peers.items()},
        "prompt_tokens": median(usage.prompt_tokens for usage in usages),
        "reply_tokens": median(usage.reply_tokens for usage in usages),
        "outside_model_seconds": median(usage.seconds - usage.model_seconds for usage in usages),
        "warm": {name: compared(warm, name) for name in (DEFAULT, *peers)},
        "cold": {name: compared(cold, name) for name in peers},
        "first_answer_seconds": first.seconds,
        "peak_bytes": peak,
        "run_seconds": time.perf_counter() - started,
    }


def warm_turns(dialogues: list[Dialogue], one, default, peers: dict, previous) -> list[dict]:
    """What each did on each turn that reached the model. `previous` is the request before them."""
    peers[LLAMA].reply(previous)
    turns = []
    for dialogue in dialogues:
        one.start()
        default.start()
        for turn in dialogue.turns:
            played = one.ask(turn.question)  # first, since its prompt is the peers'
            calls = {DEFAULT: partial(default.ask, turn.question)}
            if not played.request:
                calls[DEFAULT]()
                continue
            calls[LLAMA] = partial(peers[LLAMA].reply, played.request)
            if len(turns) % TRANSFORMERS_EVERY == 0:
                peers[TRANSFORMERS].read(previous)  # as warm as if it had taken every turn
                calls[TRANSFORMERS] = partial(peers[TRANSFORMERS].reply, played.request)
            turns.append({ONE: played} | in_rotation(calls, len(turns)))
            previous = played.request
    return turns


def in_rotation(calls: dict[str, Callable], number: int) -> dict:
    names = list(calls)
    first = number % len(names)
    return {name: calls[name]() for name in names[first:] + names[:first]}


def compared(turns: list[dict], name: str) -> dict:
    """The ratio is the median over turns of its time over ours; the interval resamples turns."""
    pairs = [(turn[ONE], turn[name]) for turn in turns if name in turn]
    ratios = [theirs.seconds / ours.seconds for ours, theirs in pairs]
    chance = random.Random(0)
    medians = [median(chance.choices(ratios, k=len(ratios))) for _ in range(RESAMPLES)]
    low, *_, high = quantiles(medians, n=40)
    return {
        "turns": len(pairs),
        "seconds": median(theirs.seconds for _, theirs in pairs),
        "one_candidate_seconds": median(ours.seconds for ours, _ in pairs),
        "ratio": median(ratios),
        "low": low,
        "high": high,
        "same_replies": sum(ours.text == theirs.text for ours, theirs in pairs),
    }


def rows(result: dict) -> list[str]:
    """A Markdown table, with its heading."""
    lines = list(HEADING)
    for kind, label in (("warm", "Warm turn"), ("cold", "Cold prompt")):
        for name, row in result[kind].items():
            same = "" if name == DEFAULT else f"{row['same_replies']} of {row['turns']}"
            lines.append(
                f"| {label}, {name} | {row['turns']} | {row['seconds']:.2f} s "
                f"| {row['one_candidate_seconds']:.2f} s "
                f"| {row['ratio']:.2f} ({row['low']:.2f} to {row['high']:.2f}) | {same} |"
            )
    return [
        *lines,
        f"| First answer of a new process | 1 | {result['first_answer_seconds']:.2f} s | | | |",
        f"| Peak resident memory, default settings | | {result['peak_bytes'] / 1e9:.2f} GB | | | |",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("database", type=Path)
    parser.add_argument("--every", type=int, default=EVERY, help="each Kth conversation")
    parser.add_argument("--adapter", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--cold-prompts", type=int, default=COLD_PROMPTS)
    parser.add_argument("--flash-attention", action="store_true", help="in llama.cpp")
    parser.add_argument("--json", action="store_true")
    options = vars(parser.parse_args())
    as_json, result = options.pop("json"), measure(**options)
    lines = [*rows(result), "", *result["peers"].values()]
    print(json.dumps(result, indent=2) if as_json else "\n".join(lines))


if __name__ == "__main__":
    main()
