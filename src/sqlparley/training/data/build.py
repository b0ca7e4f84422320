"""From files and databases to a shuffled set of examples."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from random import Random
from typing import Literal

from sqlparley.errors import UsageError
from sqlparley.models.protocol import Traits
from sqlparley.settings import Settings
from sqlparley.text import counted
from sqlparley.training.data.casting import Casting
from sqlparley.training.data.examples import Example
from sqlparley.training.data.mixing import quotas
from sqlparley.training.data.rehearsal import Staging
from sqlparley.training.data.sources import Source

CONTEXT_TOKENS = {"compact": 4096, "general": 16_384}


@dataclass(frozen=True)
class Recipe:
    format: Literal["compact", "general"] = "compact"
    sql_form: Literal["full", "short"] = "full"
    settings: Settings = field(default_factory=Settings)
    """Those that the model will be served with."""
    size: int | None = None
    """None for every turn of every source."""
    seed: int = 0
    rename: bool = True
    noisy: bool = True

    def __post_init__(self) -> None:
        if (self.format, self.sql_form) == ("general", "short"):
            raise UsageError("Short SQL belongs to the compact format.")

    @property
    def staging(self) -> Staging:
        traits = Traits("gold", self.format, self.sql_form, CONTEXT_TOKENS[self.format])
        return Staging(traits, self.settings, self.noisy)


@dataclass
class Built:
    examples: list[Example] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """Turns, by the reason."""

    @property
    def summary(self) -> str:
        databases = {example.database for example in self.examples}
        return f"{counted(len(self.examples), 'example')} on {counted(len(databases), 'database')}"


def build(
    sources: Sequence[Source], recipe: Recipe, progress: Callable[[], object] = lambda: None
) -> Built:
    """`progress` is called for each example."""
    random, built = Random(recipe.seed), Built()
    total = recipe.size or sum(len(source.cases()) for source in sources)
    for source, quota in zip(sources, quotas(sources, total, random), strict=True):
        if quota:
            casting = Casting(source, recipe.staging, recipe.seed, rename=recipe.rename)
            with closing(casting.examples()) as examples:
                for example in islice(examples, quota if recipe.size else None):
                    built.examples.append(example)
                    progress()
            built.left_out += casting.left_out
    if not built.examples:
        reasons = "; ".join(built.left_out) or "nothing was accepted or taught"
        raise UsageError(f"No example could be made: {reasons}.")
    random.shuffle(built.examples)
    return built
