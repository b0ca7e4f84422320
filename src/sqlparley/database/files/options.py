"""What a user may say about files that do not explain themselves."""

import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sqlparley.errors import UsageError
from sqlparley.text import clip

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}
NO_SEPARATOR = "\x1f"
NO_HEADER = 0


@dataclass(frozen=True)
class Options:
    """None means that the file's content decides."""

    encoding: str = "utf-8-sig"
    separator: str | None = None
    quotes: str = "double"
    decimal: str | None = None
    dates: str | None = None
    header: int | None = None
    footer: int | None = None
    sheet: str | None = None
    text: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()


class Choices:
    """Options as given: `NAME` for every file, `FILE:NAME` for one, `FILE:SHEET:NAME`."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._scopes: dict[str, dict[str, Any]] = {}
        for key, value in given.items():
            scope, _, name = str(key).rpartition(":")
            name = name.strip().lower()
            self._scopes.setdefault(scope.casefold(), {})[name] = _parsed(name, str(value))

    def of(self, *names: str) -> Options:
        """For a file, or for a file and one of its sheets. The narrowest choice wins."""
        options = Options()
        for depth in range(len(names) + 1):
            options = replace(options, **self._scopes.get(":".join(names[:depth]).casefold(), {}))
        return options

    def __repr__(self) -> str:
        """The same for the same choices, in whatever order they were given."""
        return repr(sorted((scope, sorted(own.items())) for scope, own in self._scopes.items()))

    def sheets_of(self, file: str) -> set[str]:
        """The sheets that have options of their own, in lower case."""
        prefix = f"{file.casefold()}:"
        return {scope.removeprefix(prefix) for scope in self._scopes if scope.startswith(prefix)}

    def check_files(self, files: Iterable[str]) -> None:
        files = list(files)
        for scope in self._scopes:
            if scope and not any(_covers(scope, file) for file in files):
                known = clip(", ".join(files), 300)
                raise UsageError(f"A file option is for {scope}, but the files are {known}.")


def _covers(scope: str, file: str) -> bool:
    return f"{scope}:".startswith(f"{file.casefold()}:")


def _parsed(name: str, value: str) -> object:
    if name not in PARSERS:
        raise UsageError(f"There is no file option {name!r}. There are: {', '.join(PARSERS)}.")
    parse, expected = PARSERS[name]
    try:
        return parse(value)
    except (ValueError, LookupError):
        raise UsageError(f"The file option {name} takes {expected}, not {value!r}.") from None


def _encoding(value: str) -> str:
    return io.TextIOWrapper(io.BytesIO(), encoding=value).encoding


def _separator(value: str) -> str:
    value = {**SEPARATORS, "none": NO_SEPARATOR}.get(value.lower(), value)
    if len(value) != 1 or value in '"\r\n\0' or not value.isascii():
        raise ValueError
    return value


def _count(value: str) -> int:
    count = 0 if value.lower() == "none" else int(value)
    if not 0 <= count <= 10_000:
        raise ValueError
    return count


def _one_of(*words: str, **aliases: str) -> Callable[[str], str]:
    known = {word: word for word in words} | aliases
    return lambda value: known[value.strip().lower()]


def _list(value: str) -> tuple[str, ...]:
    # The whole is kept too, since a column's name may hold a comma.
    return tuple(dict.fromkeys(part.strip().lower() for part in [value, *value.split(",")]))


PARSERS: dict[str, tuple[Callable[[str], object], str]] = {
    "encoding": (_encoding, "the name of an encoding, such as cp1252, utf-16 or gbk"),
    "separator": (_separator, "one ASCII character, or comma, semicolon, tab, pipe, space or none"),
    "quotes": (_one_of("double", "backslash", "none"), "double, backslash or none"),
    "decimal": (_one_of("point", "comma", **{".": "point", ",": "comma"}), "point or comma"),
    "dates": (_one_of("dmy", "mdy", "ymd", "serial"), "dmy, mdy, ymd or serial"),
    "header": (_count, "a line number up to 10000, or none"),
    "footer": (_count, "a number of rows up to 10000, or none"),
    "sheet": (str, "a sheet's name"),
    "text": (_list, "column names"),
    "missing": (_list, "values"),
}
