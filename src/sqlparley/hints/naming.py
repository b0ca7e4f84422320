"""Picks out the words of a question that are likeliest to be a house term."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from sqlparley.hints.explained import MONTHS, NUMBER_WORDS, RELATIVE_TIME, WEEKDAYS, Said
from sqlparley.hints.fragments import home_table
from sqlparley.hints.wording import Word, commonness
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.names import used_schema
from sqlparley.vocabulary import FILLERS, singular, stems

Spans = Sequence[tuple[int, int]]

LONGEST = 3
MOST = 4
EVERYDAY = 16
# Words for what to do with the data, or for the data as a whole.
OPERATING = frozenset(
    """altogether amount average avg best biggest bottom catalog catalogue cheapest combined compare
    count data database db distinct earliest exclude excluding fewest find give highest id largest
    latest least list longest lowest max maximum mean min minimum monthly name newest non number
    oldest overall pct percent percentage rank shortest show smallest sorted split sum system table
    tell together top total typical weekly worst yearly""".split()  # noqa: SIM905
)
ADJECTIVES = frozenset(
    """active bad big cheap clean cold core dead deep early fast free fresh full good great gross
    hard heavy high hot key large late light live long loyal low main major minor net new old open
    peak premium prime quick real regular rich short slow small soft stale strong true warm
    weak""".split()  # noqa: SIM905
)
QUANTITIES = frozenset(
    """amount billing booking cost earning fee hour income margin price profit rate ratio revenue
    sale score spend takings turnover value volume yield""".split()  # noqa: SIM905
)
# `python benchmarks/terms.py WORKPLACE_FOLDER --fit` prints these.
WEIGHTS = {
    **{"1 words": -1.0, "2 words": 1.3, "3 words": -0.3, "adjective first": 1.5, "capitals": 0.1},
    **{"rare first": 1.9, "rare last": 1.0, "everyday words": -0.1, "participle last": -0.9},
    **{"schema first": -1.0, "column last": -1.3, "table last": -0.7, "table third": 0.5},
    **{"plural inside": -2.3, "quantity, of a filter": -0.8, "quantity, of a measure": 1.3},
    **{"word before": -1.0, "rare word before": -0.1},
    **{"word after": 0.1, "rare word after": -0.4, "table after": 0.7},
}


def is_quantity(phrase: str) -> bool:
    return singular(phrase.rpartition(" ")[2].lower()) in QUANTITIES


def ranked(
    said: Said, query: exp.Expr, taken: Spans, fragment: exp.Expr | None, catalog: Catalog
) -> list[str]:
    """The likeliest first. `taken` is where the question says terms that are known."""
    scored = [
        (sum(WEIGHTS.get(name, 0) * value for name, value in facts.items()), phrase)
        for phrase, facts in described(said, query, taken, fragment, catalog)
    ]
    phrases = [phrase for _, phrase in sorted(scored, reverse=True)]
    # Dormant customers say nothing about dormant products, so the noun stays until shown idle.
    home = home_table(fragment, catalog) if fragment else None
    noun = "".join(stems(home.stored_name)[-1:]) if home else ""
    fuller = [p for p in phrases if p == f"{phrases[0]} {noun}" and " " not in phrases[0]]
    return list(dict.fromkeys([*fuller, *phrases]))[:MOST]


def described(
    said: Said, query: exp.Expr, taken: Spans, fragment: exp.Expr | None, catalog: Catalog
) -> Iterator[tuple[str, dict[str, float]]]:
    """Each run of words that could be a term, with the facts that tell whether it is."""
    used = used_schema(query, catalog)
    tables = {stem for table in catalog.tables for stem in stems(table.stored_name)[-1:]}
    own = {*(c.name for c in fragment.find_all(exp.Column))} if fragment else set()
    columns = {stem for names in used.values() for n in names if n not in own for stem in stems(n)}
    is_measure = bool(fragment and fragment.find(exp.AggFunc) and not fragment.find(exp.Query))
    free = _free_places(said, query, taken)
    for first in sorted(free):
        for last in range(first, first + LONGEST):
            run = said.words[first : last + 1]
            if last not in free or (last > first and not _are_joined(said, last)):
                break
            head, names = run[-1].stem, [word.stem in tables | columns for word in run]
            is_everyday = commonness(head) >= EVERYDAY or head in ADJECTIVES
            if len(run) == 1 and is_everyday and not (is_measure and head in QUANTITIES):
                continue
            if all(names) and len(run) == 1:
                continue
            before = first - 1 in free and _are_joined(said, first)
            after = (
                said.words[last + 1] if last + 1 in free and _are_joined(said, last + 1) else None
            )
            facts = {
                f"{len(run)} words": 1,
                "rare first": not commonness(run[0].stem) and not names[0],
                "rare last": not commonness(head) and not names[-1],
                "everyday words": sum(commonness(word.stem) >= EVERYDAY for word in run),
                "schema first": names[0],
                "table last": head in tables,
                "table third": len(run) > 2 and head in tables,
                "column last": head in columns,
                "adjective first": len(run) > 1 and run[0].stem in ADJECTIVES,
                "participle last": head.endswith(("ed", "ing")),
                "plural inside": any(w.text.lower() != w.stem for w in run[:-1]),
                "quantity, of a measure": head in QUANTITIES and is_measure,
                "quantity, of a filter": head in QUANTITIES and not is_measure,
                "word before": before,
                "rare word before": before and _is_new(said.words[first - 1], tables | columns),
                "word after": bool(after),
                "rare word after": bool(after and _is_new(after, tables | columns)),
                "table after": bool(after and after.stem in tables and len(run) == 1),
                "capitals": run[0].text.isupper() and not said.question.isupper(),
            }
            yield (
                _as_term(run) + _its_number(said, last, query),
                {name: float(value) for name, value in facts.items()},
            )


def _its_number(said: Said, last: int, query: exp.Expr) -> str:
    """Wave 2 is not wave 1."""
    digit = "".join(word.stem for word in said.words[last + 1 : last + 2])
    is_used = any(digit in node.name.split() for node in query.find_all(exp.Literal))
    return f" {digit}" if len(digit) == 1 and digit.isdigit() and not is_used else ""


def is_mere_noun(phrase: str, said: Said, query: exp.Expr) -> bool:
    """One word that is likelier another name for a table or a column than a rule about it."""
    typed = [word.text.lower() for word in said.words if word.stem == singular(phrase.lower())]
    names = (node.name for node in query.find_all(exp.Column, exp.Table))
    is_name = any(map(Said(phrase, {}).names, names))
    return " " not in phrase and (is_name or phrase.lower() not in typed or commonness(phrase) > 0)


def _free_places(said: Said, query: exp.Expr, taken: Spans) -> set[int]:
    texts = (node.name for node in query.find_all(exp.Literal) if node.is_string)
    values = {place for text in texts for place in said.places_of(text)}
    return {
        place
        for place, word in enumerate(said.words)
        if place not in values and word.stem.isalpha() and len(word.stem) > 1
        if not _is_function_word(word) and not any(a <= word.start < b for a, b in taken)
    }


def _is_function_word(word: Word) -> bool:
    stem = word.stem
    is_number = stem in NUMBER_WORDS and stem not in ("year", "month", "week", "hour", "minute")
    is_time = stem in RELATIVE_TIME or stem in WEEKDAYS or stem in MONTHS
    is_filler = stem in FILLERS and not (len(stem) > 1 and word.text.isupper() and len(stem) < 3)
    return is_filler or stem in OPERATING or is_number or is_time


def _are_joined(said: Said, place: int) -> bool:
    gap = said.question[said.words[place - 1].end : said.words[place].start]
    return gap in (" ", "-")


def _is_new(word: Word, names: set[str]) -> bool:
    return not commonness(word.stem) and word.stem not in names


def _as_term(run: list[Word]) -> str:
    """In the singular, unless that would be no word: "series" is no plural of "sery"."""
    *modifiers, head = (word.text if word.text.isupper() else word.text.lower() for word in run)
    is_plain_plural = head == f"{run[-1].stem}s" and not head.endswith(("as", "os", "ics", "news"))
    return " ".join([*modifiers, run[-1].stem if is_plain_plural else head])
