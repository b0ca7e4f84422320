"""TRUST-SQL's warm-up data: those of a teacher model's episodes that are right and well formed."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from random import Random

from sqlparley.errors import ContextOverflowError, ModelError
from sqlparley.models.protocol import Message, Model, Reply, Request
from sqlparley.training.episodes import Played, play
from sqlparley.training.rewards import rewards
from sqlparley.training.tasks import Arena, Task

TEMPERATURE = 0.8

Example = dict[str, object]


def good_episodes(
    task: Task, arena: Arena, teacher: Model, tries: int, seed: int
) -> list[list[Example]]:
    """Each different one, as examples for `train sft`."""
    if not arena.is_sound(task):
        return []
    random = Random(repr((seed, task.database, task.gold.question)))
    seeds = [random.getrandbits(30) for _ in range(tries)]
    traits, kept = teacher.traits, []
    labels = {"database": task.database, "format": traits.format, "sql_form": traits.sql_form}
    turns = [arena.turn(task)] * tries
    for played in play(turns, seeds, teacher, partial(_replies, teacher), TEMPERATURE):
        paid = rewards(played, traits, task.gold.sql, partial(arena.is_right, task))
        examples: list[Example] = [{"messages": one, **labels} for one in _transcripts(played)]
        if paid.is_right and paid.format and examples not in kept:
            kept.append(examples)
    return kept


def _replies(teacher: Model, requests: Sequence[Request]) -> list[Reply | ModelError]:
    """Any other failure is the server's rather than an episode's, and ends the command."""
    replies: list[Reply | ModelError] = []
    for request in requests:
        try:
            replies += teacher.generate(request)
        except ContextOverflowError as error:
            replies.append(error)
    return replies


def _transcripts(played: Played) -> Iterator[list[Example]]:
    """One, unless the loop rewrote the past, as it does to drop a model's thinking."""
    messages: tuple[Message, ...] = ()
    learned: list[int] = []
    for move in played.moves:
        if move.request.messages[: len(messages)] != messages:
            yield _marked(messages, learned)
            learned = []
        learned.append(len(move.request.messages))
        messages = (*move.request.messages, Message("assistant", move.reply.text))
    yield _marked(messages, learned)


def _marked(messages: Sequence[Message], learned: list[int]) -> list[Example]:
    return [
        asdict(message)
        | ({"train": False} if message.role == "assistant" and n not in learned else {})
        for n, message in enumerate(messages)
    ]
