"""What the API takes and gives. The OpenAPI document is made from these."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from sqlparley.answer import Answer
from sqlparley.hints.bank import Scope
from sqlparley.settings import MAX_EVIDENCE_LENGTH, MAX_NAME_LENGTH, MAX_QUESTION_LENGTH
from sqlparley.sql.parsing import MAX_SQL_LENGTH
from sqlparley.web.charts import Chart
from sqlparley.web.columns import Kind
from sqlparley.web.drawing import Theme

Name = Annotated[str, Field(max_length=MAX_NAME_LENGTH)]
Sentence = Annotated[str, Field(max_length=MAX_QUESTION_LENGTH)]
Sql = Annotated[str, Field(max_length=MAX_SQL_LENGTH)]


class Body(BaseModel):
    # A misspelt field, or an attempt to name a user, must not pass in silence.
    model_config = ConfigDict(extra="forbid")


class Question(Body):
    question: Sentence
    conversation: Name | None = Field(None, description="Keep the turn here, and follow it up.")
    evidence: str = Field("", max_length=MAX_EVIDENCE_LENGTH, description="Background knowledge.")


class Query(Body):
    sql: Sql


class Download(Query):
    raw: bool = Field(False, description="Leave text that a spreadsheet would run as a formula.")


class Acceptance(Body):
    conversation: Name
    turn: int = Field(-1, description="Counted from 0; -1 is the last.")
    scope: Scope | None = None


class Correction(Acceptance):
    sql: Sql
    learn: bool = Field(True, description="False to take an answer's rival, which teaches nothing.")


class Lesson(Body):
    """A term with its meaning, its SQL or both; or a question with its SQL."""

    term: Sentence | None = None
    means: Sentence | None = None
    question: Sentence | None = None
    sql: Sql | None = None
    scope: Scope | None = None


class Rollback(Body):
    version: int = Field(ge=0, lt=2**31)


class Drawing(Body):
    chart: Chart
    theme: Theme = "light"
    width: int = Field(640, ge=240, le=1600)


@dataclass(frozen=True)
class Reply:
    """`answer` is what `--json` prints. `layout` is its SQL with line breaks, and `kinds` says
    what each column holds."""

    answer: Answer
    layout: str | None
    kinds: list[Kind]
    charts: list[Chart]


@dataclass(frozen=True)
class EarlierTurn:
    question: str
    sql: str | None
    layout: str | None
    accepted: bool


@dataclass(frozen=True)
class Learned:
    """`hints` are their triggers, and `version` is the bank's new one, if anything changed."""

    message: str
    hints: list[str]
    conflicts: list[str]
    version: int | None


@dataclass(frozen=True)
class Info:
    database: str
    dialect: str
    user: str | None
    limits: dict[str, int]


@dataclass(frozen=True)
class Failure:
    error: str
