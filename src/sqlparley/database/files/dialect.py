"""How a text file splits into cells.

DuckDB's sniffer is not asked: a title or a footnote leads it to the wrong separator, an apostrophe
to the wrong quote, and it then skips or joins rows without a word.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sqlparley.database.files import numbers
from sqlparley.database.files.options import NO_SEPARATOR, Options
from sqlparley.database.files.staging import MAX_RECORD_BYTES

USUAL_SEPARATORS = "\t;|,"
SEPARATOR_LINE = re.compile(r'(?i)"?sep=([\t -~])"?\s*')
"""A first line that tells Excel the separator."""


@dataclass(frozen=True)
class Record:
    first_line: int
    last_line: int
    cells: list[str]


@dataclass(frozen=True)
class Dialect:
    separator: str
    quotes: str = "double"

    def records(self, lines: Iterable[str]) -> Iterator[Record]:
        """For a look at the first lines, and to find the line that a message should name."""
        csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_NONE if self.quotes == "none" else csv.QUOTE_MINIMAL,
            escapechar="\\" if self.quotes == "backslash" else None,
            skipinitialspace=self.separator != " ",
        )
        start = 1
        for cells in reader:
            yield Record(start, reader.line_num, cells)
            start = reader.line_num + 1

    def reader_arguments(self, size: int) -> dict[str, object]:
        """For DuckDB's read_csv. Only its strict mode loses nothing."""
        longest = min(size + 1000, MAX_RECORD_BYTES)
        return {
            "delim": self.separator,
            "quote": "" if self.quotes == "none" else '"',
            "escape": {"double": '"', "backslash": "\\", "none": ""}[self.quotes],
            "new_line": "\\n",
            "auto_detect": False,
            "header": False,
            "strict_mode": True,
            "hive_partitioning": False,
            # So an empty cell is '', and only one that a short row lacks is NULL.
            "nullstr": "\ufdd1",
            "null_padding": True,
            "parallel": False,  # padding needs it, if a cell has a line break
            "max_line_size": longest,
            "buffer_size": 2 * longest,
        }


def choose_dialect(lines: list[str], options: Options) -> Dialect:
    """The separator is the one that splits the most rows alike."""
    if options.separator:
        return Dialect(options.separator, options.quotes)
    scores = {}
    for separator in () if _is_one_column_of_numbers(lines) else USUAL_SEPARATORS:
        records = Dialect(separator, options.quotes).records(lines)
        widths = [len(record.cells) for record in records if record.cells]
        count = max(Counter(width for width in widths if width > 1).values(), default=0)
        if count and (widths[0] > 1 or (count > 1 and 4 * count > len(widths))):
            scores[separator] = count
    best = max(scores, key=lambda separator: scores[separator], default=NO_SEPARATOR)
    return Dialect(best, options.quotes)


def _is_one_column_of_numbers(lines: list[str]) -> bool:
    """Under a header with no separator, a comma is part of its number."""
    header, *values = [line.strip().strip('"')[:100] for line in lines if line.strip()] or [""]
    return not set(header) & set(USUAL_SEPARATORS) and all(
        numbers.LOOKS_LIKE.fullmatch(value) and "\t" not in value for value in values
    )
