"""What the names of columns usually mean, and other words that people have for them."""

import re
from dataclasses import dataclass

SECRET = re.compile(r"passw|secret|token|\bssn\b|\bhash\b|\bsalt\b|card number|api key|\biban\b")
NOT_A_MEASURE = re.compile(
    r"\b(id|code|zip|phone|no|key|sk|month|day|fax|latitude|longitude|lat|lng|lon)\b|(id|number)$"
)
DETAIL = re.compile(
    r"login|address|street|line \d|mail|phone|fax|desc|comment|note|url|picture|photo|other"
    r"|guid|uuid|zip|post|detail|body|\bid$"
)
PLACE = re.compile(r"\b(country|city|state|region|province|continent|county|town)$")
SAID_IN_SHORT = re.compile(rf"{PLACE.pattern}|(?<=^unit )price$")
FIRST_NAME = re.compile(r"\b(first ?|given ?|f)name$")
LAST_NAME = re.compile(r"\b(last ?|family ?|l|sur)name$")
LABEL = re.compile(r"(name|title)$")
TOTAL = re.compile(r"^((order|grand|invoice|net|sales?) )?(total|amount)( amount| price| paid)?$")
PRICE = re.compile(r"price|\b(cost|fee)\b")
QUANTITY = re.compile(r"quantity|\bqty\b|^units$")
NOT_ADDED_UP = re.compile(r"price|\b(age|rate|rating|score|rank|percent|pct|height|level|avg)\b")
MANAGER = re.compile(r"reports to|manager|boss|supervisor")
BUYER = re.compile(r"customer|client|buyer|member|user|account|guest|shopper")
BIRTH = re.compile(r"birth|born|\bdob\b")

SYNONYMS = (
    ("customer", "client", "buyer"),
    ("order", "purchase", "invoice"),
    ("employee", "staff member"),
    ("product", "item"),
    ("supplier", "vendor"),
    ("shop", "store"),
    ("movie", "film"),
    ("car", "vehicle"),
    ("doctor", "physician"),
    ("teacher", "instructor"),
    ("student", "pupil"),
    ("company", "firm"),
    ("department", "dept"),
    ("apartment", "flat"),
    ("author", "writer"),
)
# For a date: what happened on it.
EVENTS = {
    "birth|born|dob": "born",
    "hire": "hired",
    "join|sign ?up|regist": "joined",
    "creat": "created",
    "ship": "shipped",
    "releas|publi": "released",
    "start": "started",
    "clos": "closed",
    "paid": "paid",
}
HURRIED = {
    "average": ("avg",),
    "revenue": ("rev",),
    "number of": ("# of", "no. of", "num"),
    "percentage": ("pct", "%"),
    "with": ("w", "w/"),
    "without": ("w/o",),
    "what's": ("whats",),
    "year": ("yr",),
    "minutes": ("mins", "min"),
    "excluding": ("excl",),
}


@dataclass(frozen=True)
class Scale:
    """How people speak of a number."""

    names: tuple[str, ...] = ()
    most: str = ""
    least: str = ""
    more: str = ""
    less: str = ""
    units: tuple[tuple[str, int], ...] = ()
    """Each with its size in the unit that is stored."""


def _duration(*units: tuple[str, int]) -> Scale:
    return Scale(("length", "duration"), "longest", "shortest", "longer", "shorter", units)


SCALES = {
    r"\b(milliseconds|millis|ms)$": _duration(
        ("minutes", 60_000), ("seconds", 1000), ("hours", 3_600_000)
    ),
    r"\b(seconds|secs?)$": _duration(("minutes", 60), ("hours", 3600)),
    r"\b(minutes|mins)$": _duration(("hours", 60)),
    r"\bbytes$": Scale(
        ("size", "file size"),
        *("largest", "smallest", "bigger", "smaller"),
        (("MB", 1024**2), ("GB", 1024**3)),
    ),
    r"\bgrams$": Scale(("weight",), "heaviest", "lightest", "heavier", "lighter", (("kg", 1000),)),
    r"\bmet(er|re)s$": Scale((), "longest", "shortest", "longer", "shorter", (("km", 1000),)),
    r"\bcents$": Scale(units=(("dollars", 100),)),
    PRICE.pattern: Scale((), "most expensive", "cheapest", "more expensive", "cheaper"),
    TOTAL.pattern: Scale((), "biggest", "smallest", "bigger", "smaller"),
    r"\bage$": Scale((), "oldest", "youngest", "older", "younger"),
}


def scale_of(words: str) -> Scale:
    return next((scale for sign, scale in SCALES.items() if re.search(sign, words)), Scale())


def event_of(words: str) -> str:
    return next((event for sign, event in EVENTS.items() if re.search(sign, words)), "")
