"""Hints as a TOML file that a team can review. It names no database, path or user."""

import codecs
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from secrets import token_hex

from sqlparley.errors import UsageError
from sqlparley.hints.bank import SCOPES, Hint
from sqlparley.text import ACTIVE_CHARACTERS, encodable

FORMAT = 1
HEADING = "# Hints for sqlparley. Load them with: sqlparley hints import DB FILE"
MAX_LENGTH = 20_000_000
LINE_WIDTH = 80
BEFORE_CLAUSE = re.compile(
    r" (?=(?:from|(?:left|inner) join|(?<!left )(?<!inner )join|where|(?:group|order) by|having"
    r"|and|or|when|else|union|except|intersect) )",
    re.IGNORECASE,
)


def as_toml(hints: Iterable[Hint]) -> str:
    tables = (table for hint in in_order(hints) for table in _tables(hint))
    text = "\n".join([f"{HEADING}\nformat = {FORMAT}\n", *tables])
    return encodable(text)


def in_order(hints: Iterable[Hint]) -> list[Hint]:
    """The same on every machine, which an order by id is not. Terms come first."""
    kinds = ("term", "question", "syntax")
    return sorted(
        hints,
        key=lambda h: (kinds.index(h.kind), h.trigger.lower(), -SCOPES.index(h.scope), h.dialect),
    )


def save(text: str, path: Path) -> None:
    """Replaces an earlier export in one step, and no other file."""
    try:
        target = path.resolve()
        if target.exists() and not _is_export(target):
            raise UsageError(f"{path} exists and is not an export of hints. Choose another name.")
        draft = target.with_name(f".hints-{token_hex(4)}")
        try:
            draft.write_bytes(text.encode())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def load(path: Path) -> str:
    """Enough of a file to tell whether it is too long."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(MAX_LENGTH + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _is_export(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return HEADING.encode() in file.read(len(codecs.BOM_UTF8) + len(HEADING))


def _tables(hint: Hint) -> Iterator[str]:
    yield _table("hint", {hint.kind: hint.trigger, "scope": hint.scope, "dialect": hint.dialect})
    for strategy in hint.strategies:
        texts = {"kind": strategy.kind, "means": strategy.means, "sql": strategy.sql}
        counts = "".join(f"{name} = {n}\n" for name, n in vars(strategy.statistics).items() if n)
        recency = f"learned_at = {strategy.learned_at.isoformat()}\n"
        yield _table("hint.strategy", texts) + recency + counts
        for example in strategy.examples:
            yield _table("hint.strategy.example", vars(example))


def _table(name: str, texts: dict[str, str]) -> str:
    lines = (
        f"{key} = {_string(text, key.endswith('sql'))}\n" for key, text in texts.items() if text
    )
    return f"[[{name}]]\n" + "".join(lines)


def _string(text: str, is_sql: bool) -> str:
    """A long query gets a line for each clause. TOML joins lines that end in a backslash."""
    escaped = ACTIVE_CHARACTERS.sub(lambda c: f"\\u{ord(c[0]):04x}", text.replace("\\", "\\\\"))
    if is_sql and len(text) > LINE_WIDTH and "\n" not in text:
        escaped = BEFORE_CLAUSE.sub(lambda _: " \\\n", escaped)
    if "\n" not in escaped and '"' not in escaped:
        return f'"{escaped}"'
    return '"""\n' + re.sub(r'"(?=""|"?\Z)', r'\\"', escaped) + '"""'
