"""What one conversation is about, and the words for what can be reached from there."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, TypeVar

from sqlparley.training.data.generation import lexicon
from sqlparley.training.data.generation.things import Field, Role, Thing
from sqlparley.training.data.generation.trials import NoFitError
from sqlparley.training.data.generation.world import Reached, World
from sqlparley.training.data.naming import many

T = TypeVar("T")
OWN_WORD = 0.7
MANY_VALUES = 500


@dataclass(frozen=True)
class Spot:
    """A field, and where it is."""

    field: Field
    place: Reached


class Scene:
    def __init__(self, world: World, subject: Thing, random: Random) -> None:
        self.world, self.subject, self.random = world, subject, random
        self.reach = world.reach(subject)
        self.lines = world.lines.get(subject.table)
        self.row = self.noun(self.reach[0])
        self.rows = many(self.row)

    def about(self, subject: Thing) -> "Scene":
        return Scene(self.world, subject, self.random)

    def pick(self, options: Sequence[T], weight: Callable[[T], float] = lambda _: 1) -> T:
        weights = [weight(option) for option in options]
        if not any(weights):
            raise NoFitError
        return self.random.choices(options, weights)[0]

    def weighted(self, options: Mapping[T, float]) -> T:
        return self.pick(list(options), options.__getitem__)

    def say(self, *wordings: str) -> str:
        """One of them. An empty one does not apply here."""
        return self.pick([wording for wording in wordings if wording])

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def rows_of(self, short_sql: str) -> list[tuple[Any, ...]]:
        return self.world.trials.run(short_sql).rows

    def noun(self, place: Reached) -> str:
        return place.nouns[0] if self.chance(OWN_WORD) else self.pick(place.nouns)

    def spots(self, *roles: Role) -> list[Spot]:
        return [Spot(field, place) for place in self.reach for field in place.thing.having(*roles)]

    def own(self, *roles: Role) -> list[Spot]:
        return [spot for spot in self.spots(*roles) if not spot.place.depth]

    def spot(self, *roles: Role) -> Spot:
        return self.pick(self.spots(*roles), self.interest)

    def interest(self, spot: Spot) -> float:
        """People ask about what is near, and seldom about a second country or city."""
        weight = 0.6**spot.place.depth * (1 if self.is_nearest(spot) else 0.15)
        sample, is_place = spot.field.sample, bool(lexicon.PLACE.search(spot.field.words))
        is_telling = (sample.repeats or is_place) and len(sample.values) <= MANY_VALUES
        if spot.field.words.endswith("country"):
            weight *= 3
        return weight * (0.3 if spot.field.role == "category" and not is_telling else 1)

    def is_nearest(self, spot: Spot) -> bool:
        """Whether the last word of its name, said alone, means this field."""
        word = spot.field.words.split()[-1]
        rivals = (s for s in self.spots(spot.field.role) if s.field.words.split()[-1] == word)
        return next(rivals, spot).field is spot.field

    def name(self, spot: Spot) -> str:
        words, place = spot.field.words, spot.place
        if spot.field.role == "label":
            return self.noun(place) if place.depth else words
        is_theirs = place.thing.is_person and not lexicon.PLACE.search(words)
        if place.depth and (is_theirs or not self.is_nearest(spot) or self.chance(0.3)):
            return words if words.startswith(place.nouns[0]) else f"{self.noun(place)} {words}"
        if self.is_nearest(spot) and self.chance(0.85):
            if found := lexicon.SAID_IN_SHORT.search(words):
                return found[0]
            if names := spot.field.scale.names:
                return self.pick(names)
        return words

    def dates(self) -> list[Spot]:
        """The subject's own, or else those of the nearest thing that is not a person."""
        dates = [s for s in self.spots("date") if not (s.place.depth and s.place.thing.is_person)]
        return [s for s in dates if s.place is dates[0].place and s.place.depth <= 1]
