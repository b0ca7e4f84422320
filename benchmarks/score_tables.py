"""Markdown tables from the conversations that `sqlparley eval --predictions` writes."""

from collections.abc import Callable
from statistics import fmean

from sqlparley.evaluation.statistics import Share, share

Talks = list[dict]
TITLES = {
    "chinook_chat": "`chinook_chat`",
    "everyday_tuning": "Everyday, tuning",
    "everyday_held_out": "Everyday, held out",
    "spider": "Spider dev",
    "sparc": "SParC dev",
    "cosql": "CoSQL dev",
    "spider_syn": "Spider-Syn dev",
}


def accuracy(played: dict[str, dict[str, Talks]], every: dict[str, int]) -> list[str]:
    rows = []
    for name, halves in played.items():
        talks = [talk for half in halves.values() for talk in half]
        right, exact = (_share(talks, lambda t, key=key: t[key]) for key in ("execution", "exact"))
        whole = share([[all(turn["execution"] for turn in _turns([talk]))] for talk in talks])
        sample = f", 1 in {every[name]}" if every.get(name, 1) > 1 else ""
        apart = [_share(halves.get(h, []), lambda t: t["execution"]) for h in ("tuning", "other")]
        rows.append(
            [
                *(TITLES[name] + sample, f"{right.total:,}", f"**{right.percent:.1f}**"),
                *(_range(right), *(f"{h.percent:.1f}" if h.total else "" for h in apart)),
                f"{whole.percent:.1f}" if whole.total < right.total else "",
                f"{exact.percent:.1f}" if len(halves) > 1 else "",
            ]
        )
    return _table("Set|Turns|Execution QM|95% interval|Tuning half|Other half|IM|Exact QM", rows)


def confidence(played: dict[str, dict[str, Talks]]) -> list[str]:
    rows = []
    for name, halves in played.items():
        for half, talks in halves.items():
            sure = _share(talks, lambda t: bool(t["confident"]))
            right = _share(talks, lambda t: t["execution"] if t["confident"] else None)
            rest = _share(talks, lambda t: None if t["confident"] else t["execution"])
            saved = _share(talks, lambda t: None if t["execution"] else bool(t["rival_is_right"]))
            error = fmean((t["confidence"] or 0) - t["execution"] for t in _turns(talks))
            rows.append(
                [
                    TITLES[name] + (f", {half} half" if len(halves) > 1 else ""),
                    *(f"{sure.percent:.1f}", f"**{right.percent:.1f}**", _range(right)),
                    *(f"{rest.percent:.1f}", f"{100 * error:+.1f}", f"{saved.percent:.1f}"),
                ]
            )
    heading = "Set|Confident|Right, of those|95% interval|Right, of the rest|Bias|Rival right"
    return _table(heading, rows)


def stages(default: Talks, switched: dict[str, Talks]) -> list[str]:
    base, rows = _turns(default), []
    for label, talks in {"default settings": default, **switched}.items():
        pairs = [
            (old["execution"], new["execution"])
            for old, new in zip(base, _turns(talks), strict=True)
        ]
        won, lost = pairs.count((False, True)), pairs.count((True, False))
        costs = [
            fmean(turn["usage"][key] for turn in _turns(talks))
            for key in ("replies", "reply_tokens")
        ]
        time = sum(t["usage"]["seconds"] for t in _turns(talks)) / sum(
            t["usage"]["seconds"] for t in base
        )
        right = _share(talks, lambda t: t["execution"]).percent
        rows.append(
            [
                label,
                f"{right:.1f}",
                f"{won}, {lost}",
                f"{costs[0]:.2f}",
                f"{costs[1]:.0f}",
                f"{time:.2f}",
            ]
        )
    return _table("Setting|Right|Won, lost|Replies a turn|Tokens written|Time", rows)


def _turns(talks: Talks) -> list[dict]:
    """Those whose gold query runs."""
    return [turn for talk in talks for turn in talk["turns"] if turn["execution"] is not None]


def _share(talks: Talks, score: Callable[[dict], bool | None]) -> Share:
    return share([[s for s in map(score, _turns([talk])) if s is not None] for talk in talks])


def _range(found: Share) -> str:
    return f"{found.low:.1f} to {found.high:.1f}"


def _table(heading: str, rows: list[list[str]]) -> list[str]:
    names = heading.split("|")
    lines = [f"| {' | '.join(cells)} |" for cells in (names, *rows)]
    return [lines[0], "|---|" + "---:|" * (len(names) - 1), *lines[1:]]
