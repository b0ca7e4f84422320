"""How many examples each source gives."""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random

from sqlparley.training.data.sources import Kind, Source

SHARES: Mapping[Kind, float] = {"workplace": 4, "generated": 4, "dialogues": 1}
# So that one database with a thousand questions does not teach its own names.
MOST_WEIGHT = 150


def quotas(sources: Sequence[Source], size: int, random: Random) -> list[int]:
    """What a user vouched for comes first. What one source cannot give goes to the others."""
    room = [len(source.cases()) for source in sources]
    counts = [0] * len(sources)
    for place, source in enumerate(sources):
        if source.kind == "accepted":
            counts[place] = min(room[place], size - sum(counts))
    while sum(counts) < size and (open_ := [n for n, left in enumerate(room) if counts[n] < left]):
        totals = Counter[Kind]()
        for place in open_:
            totals[sources[place].kind] += min(room[place], MOST_WEIGHT)
        weights = [
            SHARES[sources[n].kind] * min(room[n], MOST_WEIGHT) / totals[sources[n].kind]
            for n in open_
        ]
        for place in random.choices(open_, weights, k=size - sum(counts)):
            counts[place] = min(counts[place] + 1, room[place])
    return counts
