"""The words of names and questions."""

import re

from sqlparley.sql.inferred_keys import CAMEL_CASE
from sqlparley.text import words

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
    id include instead keep large largest last latest least less let list long longest low lowest
    make max mean min minute money month name new newest next number ok old oldest one order overall
    percent please quarter rank rate remove rest result revenue right row sale second see share
    short shortest show size small smallest sort split sum tell ten thank thing third three time
    today top total two value want week whole worst year yesterday""".split()  # noqa: SIM905
)

# Contractions with and without their apostrophe, and the fillers of speech.
CHAT_WORDS = frozenset(
    """actually ago already always am anyone anything anyway aren arent cant d didn didnt
    doesn doesnt don dont else etc even ever everybody everyone everything gimme hasn hasnt haven
    havent hello hey hi hmm hows im isn isnt ive like ll m may maybe might must never nobody nothing
    oh okay once pls plz re really s somebody someone something sorry still such sure t thanks thats
    theres thx through twice ve versus via vs wait wasn wasnt well whats while whos within wont yeah
    yet""".split()  # noqa: SIM905
)
FILLERS = GRAMMAR_WORDS | CHAT_WORDS
NAMING_WORDS = frozenset({"called", "entitled", "named", "titled"})
# Everyday words. They may name a category, but a title or a name that spells one is a coincidence.
COMMON_WORDS = frozenset(
    """above across active add age ahead alone along among another answer appear area around arrive
    ask available away bad base become begin behind believe belong below better bill body book
    bought bring brought build business busy buy call came care carry case catch cause chance charge
    cheap check child choose city class clean clear close code combine come common company complete
    contain cost country cover create current cut data dead deal detail die distinct done double due
    during early earn easy eight empty end enough enter equal even event exactly exist expensive
    face fact fall family fast feel few field figure fill final fine finish fit follow forget found
    free friend full further future gain game gave given going gone good got great grow growth hand
    happen happy hard head hear heavy held help hit hold home hope hot house huge idea include
    increase info information inside item job join kind know known late later lead learn leave left
    level life light line little live living look lose loss lost lot love made main man match matter
    middle mind mine miss missing moment morning move near need night nine note offer often open
    outside paid part pass past pay people period person pick piece place plan play point poor
    popular position possible power present price problem profit provide pull put question quick
    range reach read ready real reason receive recent record regular repeat report return rich rise
    round rule run said save say score search sell send sent serve set seven several side sign
    simple since single six slow sold soon source speak special spend spent stand start state stay
    step stop story strong study sub take taken talk team test think thought together took track
    trend trouble true try turn type unique unit unknown use used view visit walk watch way went
    win woman word work world worth write wrong young zero""".split()  # noqa: SIM905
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
