"""The TOML file in which a user describes a database's tables and columns."""

import hashlib
import json
import re
import tomllib
from pathlib import Path

from sqlparley.errors import UsageError
from sqlparley.folders import home_folder
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.comments import comment_text
from sqlparley.text import clip, visible

Notes = dict[str, dict[str, str]]
"""For each table, a comment for each column."""

TABLE_ITSELF = "*"
NO_COMMENT = "-"
BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
HEADING = f"""\
# Describe any table or column in a few words, between the quotes. "{TABLE_ITSELF}" is the table.
# An empty text keeps the database's own comment, and "{NO_COMMENT}" hides it.
"""


def comment_path(identity: str) -> Path:
    return home_folder() / "comments" / f"{file_stem(identity)}.toml"


def file_stem(identity: str) -> str:
    """The name is for people; the digest keeps two databases of one name apart."""
    digest = hashlib.sha256(identity.encode(errors="backslashreplace")).hexdigest()[:16]
    return f"{'_'.join(BARE_KEY.findall(Path(identity).stem))[:40] or 'database'}-{digest}"


def write_template(path: Path, catalog: Catalog) -> None:
    """A file that exists is left as it is."""
    lines = [HEADING.rstrip()]
    for table in catalog.tables:
        lines += ["", f"[{_key(table.name)}]", _entry(TABLE_ITSELF, table.comment)]
        lines += [_entry(c.name, c.comment) for c in table.columns if c.name != TABLE_ITSELF]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error


def read_notes(path: Path) -> Notes:
    """Names as the file spells them, without the entries that were left empty."""
    notes: Notes = {}
    for table, entries in _parse(path).items():
        if not isinstance(entries, dict):
            raise UsageError(f"{path}: {_shown(table)} must come under a [table] heading.")
        for name, text in entries.items():
            if not isinstance(text, str):
                raise UsageError(
                    f"{path}: {_shown(table)}.{_shown(name)} must be one text, in quotes. "
                    "A name that has a dot needs quotes too."
                )
            if comment := comment_text(text):
                notes.setdefault(table, {})[name] = comment
    return notes


def _parse(path: Path) -> dict[str, object]:
    try:
        # With a final newline, an error on the last line is reported with its number.
        return tomllib.loads(path.read_text(encoding="utf-8-sig") + "\n")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f'{path} is not valid TOML: {visible(str(error))}. Write [table] or column = "text".'
        ) from error


def _entry(name: str, own_comment: str) -> str:
    return f'{_key(name)} = ""' + (f"  # {own_comment}" if own_comment else "")


def _key(name: str) -> str:
    quoted = json.dumps(name, ensure_ascii=False).replace("\x7f", "\\u007f")
    return name if BARE_KEY.fullmatch(name) else quoted


def _shown(name: str) -> str:
    return visible(clip(name, 80))
