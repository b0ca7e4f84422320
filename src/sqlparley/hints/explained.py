"""Which parts of a query the words of its question account for."""

import calendar
import re
from collections.abc import Mapping
from datetime import date
from functools import cached_property

from rapidfuzz import fuzz
from sqlglot import exp

from sqlparley.database.short_forms import initials, other_forms, spelling_key
from sqlparley.hints.wording import split
from sqlparley.text import fold, words
from sqlparley.vocabulary import FILLERS, singular, stems

NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
DATE = re.compile(r"((?:1[5-9]|20)\d\d)(?:-(\d\d)(?:-(\d\d))?.*)?%?")
MODIFIER = re.compile(r"start of \w+|[+-]?(\d+) (?:year|month|week|day|hour|minute)s?|weekday \d")
COUNTING = """zero one two three four five six seven eight nine ten eleven twelve""".split()  # noqa: SIM905
NUMBER_WORDS = dict(zip(COUNTING, range(13), strict=True)) | {
    **{"once": 1, "twice": 2, "half": 0.5, "dozen": 12, "fifteen": 15, "twenty": 20, "thirty": 30},
    **{"fifty": 50, "hundred": 100, "thousand": 1000, "grand": 1000, "million": 10**6},
    **{"minute": 60, "hour": 60, "week": 7, "month": 30, "year": 365, "noon": 12},
}
UNITS = (1, 0.01, 7, 12, 60, 100, 1000, 1024, 3600, 60_000, 10**6, 1024**2, 3_600_000, 10**9)
CONVERSIONS = {0, 1, 2, 24, 60, 100, 365, 365.25, 1000, 1024, 1440, 3600, 60_000, 86_400, 10**6}
RELATIVE_TIME = frozenset(
    """ago current last latest next past prev previous prior this today tomorrow upcoming yesterday
    ytd mtd now""".split()  # noqa: SIM905
)
SEASONS = frozenset({"q", "h", "quarter", "half"})
WEEKDAYS = frozenset({"weekend", "weekday", *(day.lower() for day in calendar.day_name)})
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
COMPARING = frozenset(
    """against compare compared fraction pct percent percentage proportion ratio share split versus
    vs whether""".split()  # noqa: SIM905
)
DENYING = frozenset({"never", "no", "none", "not", "t", "without", "zero"})
AGGREGATE_WORDS: dict[type, set[str]] = {
    exp.Avg: {"avg", "average", "mean", "typical"},
    exp.Max: {"max", "maximum", "highest", "longest", "biggest", "largest", "latest"},
    exp.Min: {"min", "minimum", "lowest", "shortest", "smallest", "earliest"},
    exp.Count: {"many", "count", "number"},
}
ROOT = 4
ALIKE = 82


class Said:
    """`values` maps stored values to the words that were typed for them."""

    def __init__(self, question: str, values: Mapping[str, str]) -> None:
        self.question, self.words, self._values = question, split(question), values
        self._stems = {word.stem for word in self.words}
        self._typed = {float(n.replace(",", "")) for n in NUMBER.findall(question)}
        self.has_numbers = bool(self._typed)
        self.compares = "%" in question or not COMPARING.isdisjoint(self._stems)
        """It sets a part against the whole, or against the rest."""
        self.denies = not DENYING.isdisjoint(self._stems)

    def asks_for(self, aggregate: exp.Expr) -> bool:
        return not self._stems.isdisjoint(AGGREGATE_WORDS.get(type(aggregate), ()))

    def explains(self, node: exp.Expr) -> bool:
        """By its constants or, if it has none that tell, by the names in it."""
        if telling := [n for n in node.find_all(exp.Literal) if not _is_neutral(n)]:
            return all(map(self.says, telling))
        names = [n.name for n in node.find_all(exp.Table)] or [
            column.name for column in node.find_all(exp.Column)
        ]
        return any(map(self.names, names))

    def unsaid(self, node: exp.Expr) -> list[exp.Literal]:
        return [n for n in node.find_all(exp.Literal) if not _is_neutral(n) and not self.says(n)]

    def names(self, name: str) -> bool:
        """Loosely, so that "unpaid" names paid_on."""
        roots = [stem[:ROOT] for stem in stems(name) if len(stem) > 2 and stem != "date"]
        return any(root in stem for root in roots for stem in self._stems)

    def says(self, literal: exp.Literal) -> bool:
        text = literal.name
        if day := DATE.fullmatch(text):
            is_date = self._says_date(int(day[1]), int(day[2] or 0), int(day[3] or 0))
            return is_date or (literal.is_number and self._says_number(float(text)))
        if text == "now" or (modifier := MODIFIER.fullmatch(text)):
            amount = text != "now" and modifier and modifier[1]
            is_known = not amount or amount == "1" or self._says_number(float(amount))
            return is_known and bool(self._stems & RELATIVE_TIME or (amount and amount != "1"))
        if NUMBER.fullmatch(text):
            return self._says_number(float(text.replace(",", ""))) or self._says_unit(literal)
        return text in self._values or bool(self.places_of(text))

    def places_of(self, value: str) -> set[int]:
        """The words that stand for a stored text."""
        wanted, found = fold(self._values.get(value, value)), set()
        key, short = spelling_key(value), initials(value)
        for size in range(1, min(len(wanted.split()) + 1, 6) + 1):
            for first in range(len(self.words) - size + 1):
                run = self.words[first : first + size]
                if run[0].stem in FILLERS and size > 1 and not wanted.startswith(run[0].stem):
                    continue
                typed = self.question[run[0].start : run[-1].end]
                is_short = run[0].stem not in FILLERS and (
                    fold(typed) == short or any(form.key == key for form in other_forms(typed))
                )
                if is_short or _is_alike(fold(typed), wanted):
                    found |= set(range(first, first + size))
            if found:
                break
        return found

    def _says_number(self, number: float) -> bool:
        said = self._typed | {NUMBER_WORDS[stem] for stem in self._stems & NUMBER_WORDS.keys()}
        scaled = (n * unit for n in self._typed | (said & {*range(13), 0.5}) for unit in UNITS)
        return number in said or any(abs(n - number) < 1e-9 for n in scaled)

    def _says_unit(self, literal: exp.Literal) -> bool:
        """The number of a month, a weekday or an hour that was said by name."""
        test = literal.find_ancestor(exp.Predicate)
        formats = {node.text("format") for node in test.find_all(exp.TimeToStr)} if test else set()
        number = float(literal.name.replace(",", "")) // 1
        return (
            ("%m" in formats and (number in self._months or bool(self._stems & SEASONS)))
            or ("%w" in formats and bool(self._stems & WEEKDAYS))
            or ("%H" in formats and number - 12 in self._typed)
        )

    def _says_date(self, year: int, month: int, day: int) -> bool:
        years = {n // 1 for n in self._typed} | {2000 + n // 1 for n in self._typed if n < 100}
        if self._stems & RELATIVE_TIME and abs(year - date.today().year) <= 1:
            return True
        if (month, day) in ((0, 0), (1, 1), (12, 31)):
            return bool(years & {year, year - (month == 1)})
        is_named = {month, month - (day == 1)} & (self._months | self._typed)
        return (year in years or not years) and bool(is_named or self._stems & SEASONS)

    @cached_property
    def _months(self) -> set[float]:
        names = [name.lower() for name in calendar.month_name]
        said = (stem for stem in self._stems if stem[:3] in MONTHS)
        return {
            MONTHS.index(s[:3]) + 1 for s in said if names[MONTHS.index(s[:3]) + 1].startswith(s)
        }


def _is_neutral(literal: exp.Literal) -> bool:
    """A format, a flag's 0 or 1, or the factor of a change of unit."""
    if literal.is_string:
        return not words(re.sub("%[A-Za-z]$|%[A-Za-z](?=\\W)", "", literal.name))
    if isinstance(literal.parent, exp.Limit | exp.Offset | exp.Round | exp.Group | exp.Substring):
        return True
    number = float(literal.name) if NUMBER.fullmatch(literal.name) else None
    is_factor = isinstance(literal.parent, exp.Mul | exp.Div)
    return number in (0, 1) or (is_factor and number in CONVERSIONS)


def _is_alike(typed: str, stored: str) -> bool:
    if len(typed) < ROOT or len(stored) < ROOT:
        return stored in (typed, singular(typed), typed.removesuffix("s"))
    is_derived = " " not in typed + stored and typed[: ROOT + 1] == stored[: ROOT + 1]
    return is_derived or singular(typed) == stored or fuzz.ratio(typed, stored) >= ALIKE
