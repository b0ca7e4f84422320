"""Questions that a database cannot answer."""

from random import Random

from sqlparley.sql.catalog import Catalog
from sqlparley.training.data.naming import many, noun, spoken

# The bluntest requests for a change never reach a model; these do.
CHANGES = (
    "the {column} of {row} 7 is wrong, fix it",
    "put a new {row} in for me",
    "save a {row} called test",
    "can we blank out every {column}",
    "merge the duplicate {rows} into one",
    "make a backup of the {rows} table",
    "we don't need the old {rows}, throw them away",
)
SMALL_TALK = (
    *("hi", "hello there", "thanks!", "thank you", "who are you?", "tell me a joke", "asdf"),
    *("write a poem about autumn", "good morning", "how do I cook rice?", "ok bye"),
    *("will it rain tomorrow?", "translate this to French", "what is the capital of Peru"),
)
# Each with the parts of names that might stand for it.
ATTRIBUTES = {
    "rating": ("rat", "star", "score", "review", "grade", "rank"),
    "salary": ("salar", "pay", "wage", "earn", "income", "rate", "comp"),
    "weight": ("weigh", "kg", "gram", "lb", "mass", "ton"),
    "profit margin": ("profit", "margin", "cost", "expense"),
    "carbon footprint": ("carbon", "co2", "emission"),
    "satisfaction score": ("satisf", "score", "csat", "nps", "rating", "star"),
    "discount": ("discount", "promo", "coupon", "rebate", "list", "off"),
    "number of followers": ("follow", "fan", "subscri"),
    "temperature": ("temp", "celsius", "degree", "reading"),
    "credit score": ("credit", "score", "fico"),
    "warranty length": ("warrant", "guarant"),
    "height": ("height", "tall", "cm", "elev"),
}
ABOUT_AN_ATTRIBUTE = (
    *("average {it} of our {rows}", "which {row} has the highest {it}", "top 5 {rows} by {it}"),
    *("what's the {it} of each {row}", "list the {rows} with their {it}", "{it} per {row}"),
)


def unanswerable(catalog: Catalog, random: Random) -> str:
    table = random.choice(catalog.tables)
    row, column = noun(table.stored_name), spoken(random.choice(table.columns).name)
    stored = (name for t in catalog.tables for name in (t.name, *(c.name for c in t.columns)))
    names = " ".join(map(spoken, stored))
    absent = [it for it, signs in ATTRIBUTES.items() if not any(sign in names for sign in signs)]
    kinds = [CHANGES, SMALL_TALK, *[ABOUT_AN_ATTRIBUTE] * 2 * bool(absent)]
    it = random.choice(absent) if absent else ""
    return random.choice(random.choice(kinds)).format(row=row, rows=many(row), column=column, it=it)
