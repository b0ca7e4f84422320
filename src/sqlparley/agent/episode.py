"""The loop: ask the model, carry out its action, tell it what happened."""

from dataclasses import dataclass, replace

from sqlparley.agent.absence import missing_name, stand_ins
from sqlparley.agent.actions import (
    Action,
    Clarify,
    Confirm,
    Decline,
    Exchange,
    Explore,
    Generate,
    Propose,
    ShowTables,
    Unusable,
)
from sqlparley.agent.listing import ROWS_SHOWN, result_text
from sqlparley.agent.review import Review, Verdict
from sqlparley.agent.runner import Attempt, Failure, Runner, Success
from sqlparley.agent.speaker import Speaker
from sqlparley.agent.turn import Record, Turn
from sqlparley.answer import Outcome
from sqlparley.database.engine import Limits
from sqlparley.errors import QueryError, QueryTimeoutError, UnsafeQueryError
from sqlparley.hints.syntax import Repair
from sqlparley.models.protocol import Reply
from sqlparley.sql import guard
from sqlparley.sql.names import Proposal, describe, unknown_in_proposal

MOST_UNUSABLE = 3
MOST_TIMEOUTS = 2
UNCONFIRMED = "The model did not confirm this query; it is the last one that ran."


@dataclass(frozen=True)
class FirstTry:
    """The first reply that held a query, and what came before it."""

    past: tuple[Exchange, ...]
    reply: Reply
    ran: bool


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    message: str = ""
    attempt: Attempt | None = None
    failures: int = 0
    confirmed: bool = False
    verdict: Verdict | None = None
    first: FirstTry | None = None


def answered(verdict: Verdict, turn: Turn, *further_doubts: str) -> Ending:
    doubts = [*verdict.doubts, *further_doubts]
    remarks = stand_ins(verdict.success.tree, turn) if turn.briefing.is_compact else []
    message = " ".join([*doubts, *remarks])
    return Ending("answered", message, verdict.success, confirmed=not doubts, verdict=verdict)


class Episode:
    """One run of the protocol. Each step gives feedback for the model, or an ending."""

    def __init__(self, turn: Turn, speaker: Speaker, runner: Runner, record: Record) -> None:
        self._turn, self._speaker, self._runner, self._record = turn, speaker, runner, record
        self._past: list[Exchange] = []
        self._proposed = not turn.settings.uses("propose")
        self._failures: list[Failure] = []
        self._first: FirstTry | None = None
        self._review = Review(turn, reads_results=speaker.format.reads_results)

    def play(self, opening: Reply, temperature: float) -> Ending:
        reply = opening
        for number in range(self._turn.settings.max_turns or self._speaker.format.default_turns):
            if number:
                [reply] = self._speaker.replies(self._past, temperature=temperature)
            action = self._speaker.format.parse(reply, self._turn)
            outcome = self._act(action, reply)
            if isinstance(outcome, Ending):
                return outcome
            best = self._review.best
            self._past.append(Exchange(reply.text, action, outcome, best.left_out if best else ()))
        return self._give_up("The model did not reach a query within its turn budget.")

    def _act(self, action: Action, reply: Reply) -> str | Ending:
        match action:
            case Explore(sql):
                return self._explore(sql)
            case ShowTables(names):
                self._record.note("explore", f"The model asked to see {', '.join(names)}.")
                return ""
            case Propose(schema):
                return self._propose(schema)
            case Generate(sql) if not self._proposed:
                self._record.note("generate", "Not run: no schema was proposed first.", sql)
                return "Error: use propose_schema before generate_sql."
            case Generate():
                return self._generate(action, reply)
            case Confirm(_, schema):
                if schema is not None:
                    self._propose(schema)
                return self._generate(action, reply)
            case Decline(reason):
                return self._end("refused", reason)
            case Clarify(question):
                return self._end("clarify", question)
            case Unusable():
                return self._retry(action)

    def _explore(self, sql: str) -> str:
        turn = self._turn
        if not turn.settings.uses("explore"):
            return "Error: exploring is switched off. Use the tables that you were shown."
        self._record.progress("Exploring the database")
        try:
            guard.check(sql, turn.catalog.dialect)
            limits = Limits(turn.settings.timeout, ROWS_SHOWN)
            feedback = result_text(turn.snapshot.engine.execute(sql, limits))
        except QueryError as error:
            feedback = f"Error: {error}"
        self._record.note("explore", feedback, sql)
        return feedback

    def _propose(self, schema: Proposal) -> str:
        if not self._turn.settings.uses("propose"):
            return "Go on with generate_sql."
        unknown = unknown_in_proposal(schema, self._turn.catalog)
        self._proposed = not unknown
        verdict = "Error: " + "; ".join(map(str, unknown[:8])) if unknown else "All of these exist."
        self._record.note("propose", f"{describe(schema)}. {verdict}")
        return verdict if unknown else f"{verdict} Go on with generate_sql."

    def _generate(self, action: Generate | Confirm, reply: Reply) -> str | Ending:
        attempt = self._runner.attempt(action.sql)
        self._first = self._first or FirstTry((*self._past,), reply, isinstance(attempt, Success))
        if isinstance(attempt, Failure):
            return self._fail(attempt)
        objections = self._review.objections(attempt, action, reply.log_probability)
        if objections:
            self._record.note("confirm", "Not yet. " + " ".join(objections))
        elif isinstance(action, Confirm) and self._review.best:
            return self._confirm(self._review.best)
        lines = [f"It was repaired to: {attempt.sql}"] if attempt.sql != action.sql else []
        return "\n".join([*lines, result_text(attempt.result), *(objections or attempt.doubts)])

    def _confirm(self, verdict: Verdict, *, unfinished: bool = False) -> Ending:
        ending = answered(verdict, self._turn, *([UNCONFIRMED] if unfinished else []))
        self._record.note("confirm", " ".join(verdict.concerns) or "Nothing looks suspect.")
        if self._failures and ending.confirmed:
            failed, tree = self._failures[-1], verdict.success.tree
            repair = Repair(failed.sql, str(failed.error), tree, self._turn.catalog)
            self._record.repairs.append(repair)
        return replace(ending, failures=len(self._failures), first=self._first)

    def _fail(self, failure: Failure) -> str | Ending:
        self._failures.append(failure)
        if isinstance(failure.error, UnsafeQueryError):
            return self._end("refused", str(failure.error), failure)
        if not self._review.best and (reason := missing_name(self._failures, self._turn)):
            return self._end("refused", reason)
        timeouts = sum(isinstance(past.error, QueryTimeoutError) for past in self._failures)
        if timeouts >= MOST_TIMEOUTS or not self._turn.settings.uses("repair"):
            return self._give_up("")
        return f"Error: {failure.error}"

    def _retry(self, action: Unusable) -> str | Ending:
        self._record.note("generate", action.reason)
        recent = [exchange.action for exchange in self._past[1 - MOST_UNUSABLE :]]
        if sum(isinstance(past, Unusable) for past in recent) + 1 < MOST_UNUSABLE:
            return f"Error: {action.reason} Reply in the format that you were given."
        # Prose is passed on only as a question: figures in it would come from no result.
        if action.prose.endswith("?") and not self._review.best:
            return self._end("clarify", action.prose)
        return self._give_up(f"The model gave no usable query. {action.reason}")

    def _give_up(self, reason: str) -> Ending:
        if self._review.best:
            return self._confirm(self._review.best, unfinished=self._speaker.format.reads_results)
        if self._failures:
            last = self._failures[-1]
            return self._end(
                "failed", f"No working query was found. Last error: {last.error}", last
            )
        return self._end("failed", reason)

    def _end(self, outcome: Outcome, message: str, attempt: Attempt | None = None) -> Ending:
        return Ending(outcome, message, attempt, len(self._failures), first=self._first)
