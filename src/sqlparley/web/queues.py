"""Slow work waits its turn in a queue of bounded length, for as long as its client does."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from fastapi import Request

from sqlparley.access import Refusal, user_of
from sqlparley.agent.turn import Progress

T = TypeVar("T")
News = Mapping[str, object]

RETRY_SECONDS = 5


class Abandoned(BaseException):
    """Unwinds work that nobody waits for. Like Ctrl-C, it must pass every handler of errors."""


class Job(Generic[T]):
    """Work in a thread, seen from the event loop."""

    def __init__(
        self, pool: ThreadPoolExecutor, request: Request, work: Callable[[Progress], T]
    ) -> None:
        self.user = user_of(request.scope)
        self._loop, self._is_abandoned = asyncio.get_running_loop(), False
        self._news: asyncio.Queue[News | None] = asyncio.Queue()
        self._work = pool.submit(work, self._report)
        self._watch = self._loop.create_task(self._abandon_when_gone(request))
        self.done = asyncio.wrap_future(self._work)
        self.done.add_done_callback(self._finish)

    def tell(self, news: News) -> None:
        self._news.put_nowait(news)

    async def news(self) -> AsyncIterator[News]:
        while news := await self._news.get():
            yield news

    async def result(self) -> T:
        await asyncio.wait([self.done])
        if self._is_abandoned:
            raise Refusal(499, "The client went away.")
        return self.done.result()

    def _report(self, phase: str) -> None:
        if self._is_abandoned:
            raise Abandoned
        self._loop.call_soon_threadsafe(self.tell, {"phase": phase})

    async def _abandon_when_gone(self, request: Request) -> None:
        try:
            while (await request.receive())["type"] != "http.disconnect":
                pass
        finally:  # also when the server stops
            self._is_abandoned = not self.done.done()
            self._work.cancel()

    def _finish(self, done: asyncio.Future[T]) -> None:
        if not done.cancelled():
            done.exception()  # or asyncio would log it, if the client has gone
        self._watch.cancel()
        self._news.put_nowait(None)


class Queue:
    """First come, first served. No user with a token holds more than `each` of the places."""

    def __init__(self, workers: int, places: int, each: int) -> None:
        self._workers, self._places, self._each = workers, places, each
        self._pool = ThreadPoolExecutor(workers, thread_name_prefix="sqlparley-web")
        self._jobs: list[Job[Any]] = []

    def submit(self, request: Request, work: Callable[[Progress], T]) -> Job[T]:
        user, later = user_of(request.scope), {"retry-after": str(RETRY_SECONDS)}
        if user is not None and sum(job.user == user for job in self._jobs) >= self._each:
            raise Refusal(429, f"You have {self._each} requests under way. Let one finish.", later)
        if len(self._jobs) >= self._places:
            message = f"The server is busy: its queue of {self._places} is full. Try again shortly."
            raise Refusal(503, message, later)
        job = Job(self._pool, request, work)
        if len(self._jobs) >= self._workers:
            job.tell({"ahead": len(self._jobs)})
        self._jobs.append(job)
        job.done.add_done_callback(lambda _: self._leave(job))
        return job

    async def run(self, request: Request, work: Callable[[], T]) -> T:
        return await self.submit(request, lambda _: work()).result()

    def _leave(self, job: Job[Any]) -> None:
        place = self._jobs.index(job)
        del self._jobs[place]
        for ahead in range(max(place, self._workers), len(self._jobs)):
            self._jobs[ahead].tell({"ahead": ahead})
