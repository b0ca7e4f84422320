"""What a question's wording says about its place in a conversation."""

import re

from sqlparley.text import fold

FILLER = r"(?:(?:ok|okay|right|great|thanks|good|cool|so|hmm|actually|anyway|please|sorry) )*"
NEW_TOPIC = re.compile(
    FILLER + r"(?:(?:new|different|separate|unrelated) (?:topic|question|subject)"
    r"|unrelated|start (?:over|afresh)|chang(?:e of|ing) (?:topic|subject))\b"
)
RETURN = re.compile(
    FILLER + r"(?:(?:now|and|lets|let s|can we|go|going|get|getting|switch|coming) )*"
    r"(?:back|return|returning) to ",
)
FROM_BEFORE = re.compile(r"\bfrom (?:before|earlier)\b(?! \d| the\b)")
END_OF_TOPIC = re.compile(r"[,;:?]|[.-] | but | and ")
FRAGMENT = re.compile(
    FILLER + r"(?:and|but|or|now|also|only|just|by|per|each|with|without|from|not|no|plus|then"
    r"|(?:what|how) about|add|include|including|exclude|excluding|except|drop|remove|skip|forget"
    r"|keep|sort|sorted|order by|split|break|broken|roll up|collapse|switch|make|ignore|dont|don t"
    r"|oops|yes|i mean|i meant|vs|versus|between|to|out of|outside|that|\w+er than"
    r"|(?:in|for|on|at|of|since|before|after|over|under)(?! which| what| average)"
    # A question with no noun of its own: "how many are left", "which have more than 60".
    r"|(?:how many|which) (?:are|is|were|was|did|do|have|has|had|in))\b"
)
REFERENCE = re.compile(
    r"\b(?:those|these|them|they|their|it|its|he|she|him|his|her|ones|the one|others|the rest"
    r"|instead|rather than|same|again|too|as well|also|only|else|(?:that|there|each)$"
    r"|(?:of|for|in|on|is|was|to|by|from|at|with|about|after|does|did|what ?s) that"
    r"|this(?! year| yr| month| week| quarter))\b"
)
MOST_FRAGMENT_WORDS = 3


def announces_new_topic(question: str) -> bool:
    return bool(NEW_TOPIC.match(fold(question)))


def topic_returned_to(question: str) -> str | None:
    """For "back to the albums, by year", that is "the albums"."""
    folded = fold(question)
    if RETURN.match(folded):
        rest = re.split(r"\bto\b", question, maxsplit=1, flags=re.IGNORECASE)[-1]
        return END_OF_TOPIC.split(rest)[0].strip() or question
    return question if FROM_BEFORE.search(folded) else None


def leans_on_earlier(question: str) -> bool:
    return is_fragment(question) or topic_returned_to(question) is not None


def is_fragment(question: str) -> bool:
    """Too short to stand alone, or worded as a change to something, or pointing at something."""
    folded = fold(question)
    return (
        len(folded.split()) <= MOST_FRAGMENT_WORDS
        or bool(FRAGMENT.match(folded))
        or bool(REFERENCE.search(folded))
    )
