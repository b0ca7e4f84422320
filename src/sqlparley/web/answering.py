"""Routes that give answers: questions, SQL of one's own, corrections, CSV and charts."""

import json
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from sqlparley.access import Refusal
from sqlparley.agent.turn import Progress
from sqlparley.answer import Answer, plain
from sqlparley.client import Database
from sqlparley.errors import SqlparleyError
from sqlparley.sql.layout import lay_out
from sqlparley.text import encodable
from sqlparley.web.charts import choose_charts
from sqlparley.web.columns import column_kinds
from sqlparley.web.context import Own, Shared
from sqlparley.web.drawing import to_spec, to_svg
from sqlparley.web.failures import UNEXPECTED
from sqlparley.web.queues import Job
from sqlparley.web.shapes import Correction, Download, Drawing, Query, Question, Reply

router = APIRouter()


class JsonText(Response):
    media_type = "application/json"


class JsonLines(StreamingResponse):
    media_type = "application/x-ndjson"


class Csv(Response):
    media_type = "text/csv"


class Svg(Response):
    media_type = "image/svg+xml"


@router.post("/ask", response_model=Reply)
async def ask(body: Question, request: Request, database: Own, service: Shared) -> Response:
    """Answer a question. One that cannot be answered is still a 200: see `answer.outcome`."""
    job = service.turns.submit(request, partial(_ask, database, body))
    return JsonText(await job.result())


@router.post("/ask/stream", response_class=JsonLines, status_code=200)
async def ask_stream(body: Question, request: Request, database: Own, service: Shared) -> Response:
    """The same, as JSON Lines: `{"ahead": N}` while it waits, `{"phase": TEXT}` as it works, and
    last `{"reply": Reply}` or `{"error": TEXT}`."""
    job = service.turns.submit(request, partial(_ask, database, body))
    return JsonLines(_lines(job), headers={"x-accel-buffering": "no"})


@router.post("/run", response_model=Reply)
async def run(body: Query, request: Request, database: Own, service: Shared) -> Response:
    """Run SQL of your own, under the same guard and limits."""
    reply = await service.queries.run(request, lambda: _reply(database, database.run(body.sql)))
    return JsonText(reply)


@router.post("/correct", response_model=Reply)
async def correct(body: Correction, request: Request, database: Own, service: Shared) -> Response:
    """Give the right SQL for a turn. If it runs, it takes the turn's place and is learned."""

    def work() -> str:
        talk = database.conversation(body.conversation)
        answer = talk.correct(body.sql, turn=body.turn, scope=body.scope, learn=body.learn)
        return _reply(database, answer)

    return JsonText(await service.queries.run(request, work))


@router.post("/csv", response_class=Csv)
async def csv(body: Download, request: Request, database: Own, service: Shared) -> Response:
    """Run SQL and give its rows as CSV. `X-Truncated: true` says that the row cap cut them off."""

    def work() -> Response:
        answer = database.run(body.sql)
        if answer.outcome != "answered":
            raise Refusal(400, answer.message)
        headers = {
            "content-disposition": 'attachment; filename="rows.csv"',
            "x-truncated": json.dumps(answer.truncated),
        }
        return Csv(answer.to_csv(raw=body.raw).encode(errors="replace"), headers=headers)

    return await service.queries.run(request, work)


@router.post("/chart.svg", response_class=Svg)
def chart_image(body: Drawing) -> Response:
    """Draw one of a reply's `charts`."""
    return Svg(to_svg(body.chart, body.theme, body.width))


@router.post("/chart.json")
def chart_spec(body: Drawing) -> dict[str, Any]:
    """The Vega-Lite spec of one of a reply's `charts`."""
    return to_spec(body.chart, body.theme, body.width)


def _ask(database: Database, body: Question, progress: Progress) -> str:
    talk = database.conversation(body.conversation)
    return _reply(database, talk.ask(body.question, evidence=body.evidence, progress=progress))


def _reply(database: Database, answer: Answer) -> str:
    """Written in the worker's thread, since a large result would hold up the event loop."""
    kinds = column_kinds(answer)
    layout = answer.sql and lay_out(answer.sql, database.dialect)
    charts = [chart.model_dump() for chart in choose_charts(answer, kinds)]
    reply = {"answer": plain(answer), "layout": layout, "kinds": kinds, "charts": charts}
    text = json.dumps(reply, ensure_ascii=False, allow_nan=False)
    return encodable(text)


async def _lines(job: Job[str]) -> AsyncIterator[str]:
    async for news in job.news():
        yield json.dumps(news) + "\n"
    try:
        yield f'{{"reply": {await job.result()}}}\n'
    except SqlparleyError as error:
        yield json.dumps({"error": str(error)}) + "\n"
    except Exception:
        yield json.dumps({"error": UNEXPECTED}) + "\n"
        raise
