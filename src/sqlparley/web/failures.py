"""Every failure as `{"error": MESSAGE}`, with a fitting status."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from sqlparley.access import Refusal
from sqlparley.errors import DatabaseError, ModelError, SqlparleyError
from sqlparley.text import clip, encodable

LONGEST_FIELD_NAME = 80
UNEXPECTED = "Something went wrong inside sqlparley. The server's log says what."


def report_failures(app: FastAPI) -> None:
    @app.exception_handler(SqlparleyError)
    async def expected(_: Request, error: SqlparleyError) -> Response:
        if isinstance(error, Refusal):
            return _failure(error.status, str(error), error.headers)
        return _failure(502 if isinstance(error, DatabaseError | ModelError) else 400, str(error))

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        return _failure(400, _explain(error.errors()[0]))

    @app.exception_handler(HTTPException)
    async def unrouted(_: Request, error: HTTPException) -> Response:
        return _failure(error.status_code, f"{error.detail}.", error.headers)

    @app.exception_handler(Exception)
    async def unexpected(_: Request, __: Exception) -> Response:
        return _failure(500, UNEXPECTED)


def _explain(fault: Mapping[str, Any]) -> str:
    place = clip(".".join(map(str, fault["loc"][1:])), LONGEST_FIELD_NAME)
    if fault["type"] == "string_too_long":
        length, limit = len(fault["input"]), fault["ctx"]["max_length"]
        return f"The {place} has {length:,} characters; the limit is {limit:,}."
    if fault["type"] == "json_invalid" or not place:
        return "The body must be a JSON object, sent as Content-Type: application/json."
    return f"{place}: {fault['msg']}."


def _failure(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return JSONResponse({"error": encodable(message)}, status, headers)
