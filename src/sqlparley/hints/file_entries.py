"""The tables of a hints file, checked for their shape."""

import re
import tomllib
from collections.abc import Collection
from typing import Any, TypeVar

from sqlparley.errors import UsageError
from sqlparley.hints.file import FORMAT, MAX_LENGTH
from sqlparley.text import clip

T = TypeVar("T")
# The parser's time and memory grow with the square of a key's parts.
ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}""")
WANTED = {
    "str": "text in quotes",
    "int": "a whole number",
    "datetime": "a date and time such as 2025-01-31T09:00:00Z, without quotes",
}


class Entry:
    """One table. Each value is taken once, so that what is left over is a mistake."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def take(self, key: str, default: T) -> T:
        value: T = self._values.pop(key, default)
        if type(value) is not type(default):
            raise UsageError(f"`{key}` must be {WANTED[type(default).__name__]}.")
        return value

    def text(self, key: str, limit: int) -> str:
        if len(text := self.take(key, "")) > limit:
            raise UsageError(f"`{key}` has {len(text):,} characters; the limit is {limit:,}.")
        return text

    def count(self, key: str) -> int:
        if not 0 <= (count := self.take(key, 0)) < 2**63:
            raise UsageError(f"`{key}` must be a count, from 0.")
        return count

    def choice(self, key: str, choices: Collection[T], default: T) -> T:
        if (value := self._values.pop(key, default)) not in (*choices, default):
            raise UsageError(f"`{key}` must be one of: {', '.join(map(str, choices))}.")
        chosen: T = value
        return chosen

    def tables(self, heading: str) -> list["Entry"]:
        found = self._values.pop(heading.rpartition(".")[2], [])
        if not isinstance(found, list) or not all(isinstance(one, dict) for one in found):
            raise UsageError(f"Write [[{heading}]], with two brackets, above each of them.")
        return list(map(Entry, found))

    def finish(self) -> None:
        if self._values:
            raise UsageError(f"`{clip(next(iter(self._values)), 40)}` is not expected here.")


def hint_entries(text: str) -> list[Entry]:
    if len(text) > MAX_LENGTH:
        raise UsageError(f"A hints file may have {MAX_LENGTH:,} characters at most. Split it.")
    too_deep = UsageError("The hints file is nested too deeply.")
    if ENDLESS_KEY.search(text):
        raise too_deep
    try:
        # With a final newline, an error on the last line is reported with its number.
        top = Entry(tomllib.loads(text.removeprefix("\ufeff") + "\n"))
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise UsageError(f"The hints file is not valid TOML: {clip(str(error), 200)}.") from None
    if top.take("format", FORMAT) > FORMAT:
        raise UsageError("The hints file was written by a newer sqlparley. Upgrade.")
    entries = top.tables("hint")
    top.finish()
    return entries
