"""Plays labelled questions through the product's own loop, many episodes in step."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from queue import SimpleQueue

from sqlparley.agent.actions import Action
from sqlparley.agent.episode import Ending, Episode
from sqlparley.agent.runner import Runner
from sqlparley.agent.speaker import Speaker
from sqlparley.agent.turn import Record, Turn
from sqlparley.errors import ModelError
from sqlparley.models.protocol import Message, Model, Reply, Request

Generate = Callable[[Sequence[Request]], Sequence[Reply | ModelError]]
"""One reply to each request, or why there is none."""


@dataclass(frozen=True)
class Move:
    request: Request
    reply: Reply
    action: Action


@dataclass
class Played:
    turn: Turn
    moves: list[Move] = field(default_factory=list)
    ending: Ending | None = None
    """None if it was aborted, as by a prompt that cannot be made to fit."""


def play(
    turns: Sequence[Turn],
    seeds: Sequence[int],
    model: Model,
    generate: Generate,
    temperature: float,
) -> list[Played]:
    """One episode for each turn. Each round's requests go to `generate` together."""
    with _seated(turns, seeds, model, temperature) as seats:
        while waiting := [(seat, seat.request) for seat in seats if seat.request]:
            replies = generate([request for _, request in waiting])
            for (seat, _), reply in zip(waiting, replies, strict=True):
                seat.resume(reply)
    return [seat.played for seat in seats]


class _Seat:
    """The model as one episode sees it. The loop blocks on its model, so each has a thread; they
    run one at a time, and may thus share a database."""

    def __init__(self, turn: Turn, seed: int, model: Model, temperature: float) -> None:
        self.played, self._seed = Played(turn), seed
        self._model, self._temperature, self.traits = model, temperature, model.traits
        self.request: Request | None = None
        self._asked = SimpleQueue[Request | Future[None]]()
        self._answered = SimpleQueue[Reply | BaseException]()
        self._record = Record(lambda _: None)
        self._speaker = Speaker(self, turn, self._record)

    def start(self, threads: ThreadPoolExecutor) -> None:
        threads.submit(self._play).add_done_callback(self._asked.put)
        self._wait()

    def resume(self, reply: Reply | ModelError) -> None:
        self._answered.put(reply)
        self._wait()

    def abandon(self) -> None:
        self._answered.put(ModelError("The episode was abandoned."))

    def generate(self, request: Request) -> list[Reply]:
        seed = self._seed + len(self.played.moves)
        request = replace(request, seed=seed, temperature=self._temperature)
        self._asked.put(request)
        if isinstance(reply := self._answered.get(), BaseException):
            raise reply
        action = self._speaker.format.parse(reply, self.played.turn)
        self.played.moves.append(Move(request, reply, action))
        return [reply]

    def score(self, messages: Sequence[Message], continuation: str) -> None:
        return None

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return self._model.embed(texts)

    def _wait(self) -> None:
        news = self._asked.get()
        self.request = news if isinstance(news, Request) else None
        if isinstance(news, Future) and not isinstance(news.exception(), ModelError):
            news.result()

    def _play(self) -> None:
        turn, speaker, record = self.played.turn, self._speaker, self._record
        [opening] = speaker.replies([], temperature=self._temperature)
        episode = Episode(turn, speaker, Runner(turn, record), record)
        self.played.ending = episode.play(opening, self._temperature)


@contextmanager
def _seated(
    turns: Sequence[Turn], seeds: Sequence[int], model: Model, temperature: float
) -> Iterator[list[_Seat]]:
    seats = [_Seat(*pair, model, temperature) for pair in zip(turns, seeds, strict=True)]
    with ThreadPoolExecutor(len(seats) or 1) as threads:
        try:
            for seat in seats:
                seat.start(threads)
            yield seats
        finally:
            for seat in seats:
                seat.abandon()
