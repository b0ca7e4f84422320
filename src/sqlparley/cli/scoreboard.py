"""An evaluation's progress and its report."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

from tqdm import tqdm

from sqlparley.evaluation.report import Report
from sqlparley.text import counted, visible

TITLES = {
    "execution_qm": "Execution match, questions (QM)",
    "execution_im": "Execution match, conversations (IM)",
    "exact_qm": "Exact set match, questions (QM)",
    "exact_im": "Exact set match, conversations (IM)",
    "pass_rate": "Pass rate",
    "syntax_pass_rate": "Syntax pass rate",
    "syntax_pass_rate_first_try": "Syntax pass rate, first try",
    "confident": "Marked confident",
    "right_if_confident": "Right, of those",
}


@contextmanager
def turn_counter(doing: str = "Evaluating") -> Iterator[Callable[[int, int], None]]:
    with tqdm(desc=doing, unit="turn", delay=1, mininterval=1, leave=False) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield progress


def print_report(report: Report, *, as_json: bool) -> None:
    for warning in report.warnings:
        print(f"Warning: {visible(warning)}", file=sys.stderr)
    if as_json:
        print(json.dumps(asdict(report)))
        return
    size = f"{counted(report.turns, 'turn')} in {counted(report.conversations, 'conversation')}"
    print(f"{size}; model {visible(report.model)}; {report.match} match; predicted history")
    if report.match == "spider":
        print("DISTINCT is ignored, and no gold values are plugged in.")
    if report.turns_without_database:
        print(f"Left out, for want of a database: {counted(report.turns_without_database, 'turn')}")
    if report.turns_with_broken_gold:
        print(f"Not scored, as the gold fails: {counted(report.turns_with_broken_gold, 'turn')}")
    print(f"\n{'':36}{'%':>6}  {'95% interval':>13}{'of':>7}")
    for name, share in report.scores.items():
        interval = f"{share.low:.1f} to {share.high:.1f}"
        print(f"{TITLES.get(name, name):36}{share.percent:6.1f}  {interval:>13}{share.total:7,}")
    print(
        "\nA turn: {median_seconds:.2f} s (median), {mean_seconds:.2f} s (mean), "
        "{mean_replies:.2f} replies, {mean_prompt_tokens:.0f} tokens read and "
        "{mean_reply_tokens:.0f} written".format(**report.per_turn)
    )
    if report.replayed_replies:
        print(
            f"Replayed from the cache, at their first timings: {report.replayed_replies:,} replies"
        )
