"""The words of names and questions."""

import re

from sqlparley.text import words

CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z])")

GRAMMAR_WORDS = frozenset(
    """a about after all also an and any are as at be been before between both but by can could did
    do does each either every for from had has have he her here him his how i if in into is it its
    just many me more most much my no none nor not now of off on only or other our out over own per
    same she should so some than that the their them then there these they this those to too under
    until up us very was we were what when where which who whom whose why will with without would
    yes you your""".split()  # noqa: SIM905
)
# What people say about a query rather than about the data. Some title is bound to spell one.
ASKING_WORDS = frozenset(
    """again amount average back best big biggest bottom break change compare count date day
    different down drop exclude far find first five four get give go group half high highest hour
    include instead keep large largest last latest least less let list long longest low lowest make
    max mean min minute money month name new newest next number ok old oldest one order overall
    percent please quarter rank rate remove rest result revenue right row sale second see share
    short shortest show size small smallest sort split sum tell ten thank thing third three time
    today top total two value want week whole worst year yesterday""".split()  # noqa: SIM905
)


def singular(word: str) -> str:
    if len(word) <= 3 or word in GRAMMAR_WORDS:
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return re.sub(r"(?<=ss|ch|sh)es$|(?<=x)es$|(?<![sui])s$", "", word)


def stems(text: str) -> list[str]:
    """The telling words of a question or a name, each in the singular."""
    return [
        singular(word) for word in words(CAMEL_CASE.sub(" ", text)) if word not in GRAMMAR_WORDS
    ]
