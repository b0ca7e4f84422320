"""Dates and times as people write them, as SQL that gives a value or NULL."""

import re

from sqlparley.database.files.staging import literal, matches, rewritten

# English, German, French, Spanish, Italian, Portuguese and Dutch, without accents.
MONTHS = (
    "jan january januar janner janv janvier ene enero gen gennaio janeiro januari",
    "feb february februar fev fevr fevrier febrero febbraio fevereiro februari",
    "mar march marz mrz mars marzo marco maart mrt",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio maio mei",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august aout ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember decembre dic diciembre dicembre dezembro",
)
LOOKS_LIKE = re.compile(
    r"(?:[^\W\d]+,? )?(?:\d{1,4}[-/.年년] ?\d{1,2}[-/.月월] ?\d{1,4}"
    r"|\d{1,2}(?:st|nd|rd|th|er|\.)?[- /](?:de )?[^\W\d]{3,10}\.?,?[- /](?:de )?\d{2,4}"
    r"|[^\W\d]{3,10}\.? \d{1,2}(?:st|nd|rd|th)?,? \d{4})(?:[日일.,T\s].*)?"
)
ZONE = r"(?:Z| UTC| ?[-+]\d\d(?::?\d\d)?)"
ISO = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
WITH_OFFSET = r".*:\d\d(?:\.\d+)? ?[-+][0:]*[1-9][\d:]*"
SHORT_YEAR = r"\d{1,2}[-/.][^-/. ]+[-/.]\d\d(?:[ ,].*)?"
WITH_DOTS = r"\d{1,2}\..*"
OPEN_ORDER = r"(?:\pL+,? )?\d\d?[-/.] ?\d.*"
TIME = re.compile(r"(?i)\d{1,2}:\d\d(?::\d\d(?:\.\d+)?|(?::\d\d)? ?[ap]m)")
"""A bare 3:45 is left out: it is as often minutes and seconds."""
NAME = re.compile(r"(?i)(?:\b|_)(?:date|day|datum|fecha|timestamp|at)(?:\b|_)|date$")
SERIAL = r"\D?[2-5]\d{4}(?:\.\d+)?"
"""Days since 1900, as spreadsheets count them, for the years 1954 to 2064."""


def timestamp(value: str, order: str) -> str:
    """`order` is "dmy", "mdy" or "ymd". It applies only where the spelling leaves it open."""
    swapped = {"dmy": r"\3-\2-\1", "mdy": r"\3-\1-\2", "ymd": r"\1-\2-\3"}[order]
    year_first = rewritten(
        f"upper(strip_accents(replace({value}, chr(8239), ' ')))",
        (r"^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? ", ""),
        (
            r"^(\d{4})(?:[-/.]|\p{Lo}+) ?(\d\d?)(?:[-/.]|\p{Lo}+) ?(\d\d?)(?:\.|\p{Lo}+)?",
            r"@\1-\2-\3",
        ),
        (r"^(\d\d?)[-/](\d\d?)[-/](\d{4}|\d\d)\b", f"@{swapped}"),
        (r"^(\d\d?)\. ?(\d\d?)\. ?(\d{4})\b", f"@{swapped}"),
        (r"^(\d\d)\.(\d\d)\.(\d\d)\b", f"@{swapped}"),  # 1.2.10 is a version
        (
            r"^(\d\d?)(?:ST|ND|RD|TH|ER|\.)?[- /](?:DE )?([A-Z]+)\.?,?[- /](?:DE )?(\d{4}|\d\d)\b",
            r"@\3-\2-\1",
        ),
        (r"^([A-Z]+)\.? (\d\d?)(?:ST|ND|RD|TH)?,? (\d{4})\b", r"@\3-\1-\2"),
        (r"^@([0-5]\d|6[0-8])-", r"@20\1-"),
        (r"^@(\d\d)-", r"@19\1-"),
        *(
            (f"-(?:{names.upper().replace(' ', '|')})-", f"-{n}-")
            for n, names in enumerate(MONTHS, 1)
        ),
        (r"^(@[-\d]+)(?:T|,? +)(\d)", r"\1 \2"),
        (r"( \d\d?:\d\d)( ?[AP]M|Z| UTC| ?[-+][\d:]+)?$", r"\1:00\2"),
        (r" ([AP]M|[-+][\d:]+)$", r"\1"),
    )
    whole = rf"^@(\d{{4}}-\d\d?-\d\d?(?: \d\d?:\d\d:\d\d(?:\.\d+)?(?:[AP]M|{ZONE})?)?)$"
    text = f"regexp_extract({year_first}, {literal(whole)}, 1)"
    return (
        f"case when {matches(value, ISO)} then try_cast({value} as timestamp) "
        f"when {matches(value, '(?i).*[ap]m')} then try_strptime({text}, '%Y-%m-%d %I:%M:%S%p') "
        f"else try_cast({text} as timestamptz)::timestamp end"
    )


def time(value: str) -> str:
    on_a_day = timestamp(f"('2000-01-01 ' || {value})", "ymd")
    return f"case when {matches(value, TIME.pattern)} then ({on_a_day})::time end"


def from_serial(days: str) -> str:
    return f"timestamp '1899-12-30' + to_seconds(round({days} * 86400))"
