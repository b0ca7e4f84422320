"""Hints as lines of a general model's prompt."""

from sqlparley.hints.briefing import Briefing
from sqlparley.hints.recall import Use
from sqlparley.text import clip, one_line

LONGEST_TEXT = 600
MOST_RULES = 20


def hint_lines(briefing: Briefing, *, with_examples: bool) -> list[str]:
    """The plan is made in code, so the model sees only the strategy chosen for each term."""
    lines = []
    if briefing.uses:
        lines.append("The team's terms. Where one has SQL, the query must hold that SQL:")
        lines += [line for use in briefing.uses for line in _term_lines(use, with_examples)]
    if rules := briefing.syntax[:MOST_RULES]:
        lines += ["In this dialect:", *(f"- {_text(str(use))}" for use in rules)]
    return lines


def _term_lines(use: Use, with_examples: bool) -> list[str]:
    strategy = use.strategy
    sql = strategy.sql and f"SQL: {strategy.sql}"
    lines = [" ".join(filter(None, (f"- {_text(use.hint.trigger)}:", _text(strategy.means), sql)))]
    for example in strategy.examples[-1:] if with_examples else ():
        lines.append(f"  Asked: {_text(example.question)}")
        lines += [f"  Wrong: {_text(example.wrong_sql)}"] if example.wrong_sql else []
        lines.append(f"  Right: {_text(example.sql)}")
    return lines


def _text(text: str) -> str:
    return clip(one_line(text), LONGEST_TEXT)
