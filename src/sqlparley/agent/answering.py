"""From a turn to its answer: one episode and its rivals, or several and a vote."""

from dataclasses import replace

from sqlparley.agent.confidence import CONFIDENT
from sqlparley.agent.episode import Ending, Episode
from sqlparley.agent.rivals import rivals
from sqlparley.agent.runner import Attempt, Runner, Success
from sqlparley.agent.speaker import Speaker
from sqlparley.agent.turn import Record, Turn
from sqlparley.agent.voting import vote
from sqlparley.agent.weighing import Weighed, weigh
from sqlparley.answer import Answer, Candidate, Rival
from sqlparley.database.engine import Result
from sqlparley.database.remarks import remarks
from sqlparley.hints.recall import Use
from sqlparley.models.protocol import Model
from sqlparley.sql.account import account
from sqlparley.sql.headings import headings

VOTING_TEMPERATURE = 0.8
TAUGHT = "This is the query that was taught for this question."


def answer_turn(turn: Turn, model: Model, record: Record) -> Answer:
    speaker, runner = Speaker(model, turn, record), Runner(turn, record)

    def play(count: int, temperature: float) -> list[Ending]:
        openings = speaker.replies([], temperature=temperature, count=count)
        return [Episode(turn, speaker, runner, record).play(r, temperature) for r in openings]

    # The first episode is greedy, so a tie goes to the likeliest reading.
    [ending] = endings = play(1, 0.0)
    votes = turn.settings.votes if turn.settings.uses("voting") else 1
    if votes > 1 and ending.outcome in ("answered", "failed"):
        endings += play(votes - 1, VOTING_TEMPERATURE)
        ending, agreeing = vote(endings)
        record.note("vote", f"{agreeing} of {votes} candidates gave this result.")
    if not turn.briefing.is_compact or ending.outcome not in ("answered", "failed"):
        return _answer(ending, [_candidate(each) for each in endings], turn, record)

    # A reply that was sampled twice is no likelier for it.
    sampled = {e.verdict.success.sql: e.verdict for e in endings[::-1] if e.verdict}
    others = [v for sql, v in sampled.items() if sql != (ending.attempt and ending.attempt.sql)]
    if votes == 1 and ending.first and turn.settings.uses("rivals"):
        others = list(rivals(ending.first, turn, speaker, runner))
    weighed = weigh(ending, others, turn, is_settled=votes > 1)
    if weighed.ending is not ending:
        record.note("vote", "Another reading is likelier.", _final_sql(weighed.ending.attempt))
    candidates = [_candidate(each) for each in (endings if votes > 1 else [weighed.ending])]
    return _rated(_answer(weighed.ending, candidates, turn, record), weighed, turn)


def replay(use: Use, sql: str, turn: Turn, record: Record) -> Answer | None:
    """Runs a taught query exactly as it was given. None if it no longer works."""
    success = Runner(replace(turn, settings=turn.settings.dropping(["repair"])), record).attempt(
        sql
    )
    if not isinstance(success, Success):
        record.warnings.append(f"The query taught for this question fails now: {success.error}")
        return None
    success = replace(success, finished=replace(success.finished, uses=(use,)))
    ending = Ending("answered", TAUGHT, success, confirmed=True)
    return _answer(ending, [_candidate(ending)], turn, record)


def result_message(result: Result) -> str:
    if result.truncated:
        return f"Truncated: only the first {len(result.rows):,} rows were fetched."
    return "" if result.rows else "No rows."


def _rated(answer: Answer, weighed: Weighed, turn: Turn) -> Answer:
    if weighed.chance is None:
        return answer
    confident, rival = answer.confirmed and weighed.chance >= CONFIDENT, None
    if weighed.rival and not confident:
        finished = weighed.rival.success.finished
        rival = Rival(finished.sql, account(finished.tree, turn.briefing.catalog))
    return replace(answer, confidence=round(weighed.chance, 3), confident=confident, rival=rival)


def _candidate(ending: Ending) -> Candidate:
    if isinstance(ending.attempt, Success):
        success = ending.attempt
        cited = tuple(use.strategy.id for use in success.finished.uses)
        return Candidate(success.finished.sql, True, ending.failures + success.repairs, cited)
    return Candidate(_final_sql(ending.attempt), False, ending.failures)


def _final_sql(attempt: Attempt | None) -> str | None:
    if isinstance(attempt, Success):
        return attempt.finished.sql
    return attempt.tried or attempt.sql if attempt else None


def _warnings(attempt: Attempt | None, turn: Turn, record: Record) -> list[str]:
    """The turn's own come first. Remarks on files that the query does not read would bury them."""
    engine, standing = turn.snapshot.engine, turn.snapshot.warnings
    if standing and isinstance(attempt, Success):
        unrelated = set(remarks(engine)) - set(remarks(engine, attempt.finished.tree))
        standing = [line for line in standing if line not in unrelated]
    return list(dict.fromkeys([*record.warnings, *standing]))


def _answer(ending: Ending, candidates: list[Candidate], turn: Turn, record: Record) -> Answer:
    attempt, result, notes = ending.attempt, Result([], [], truncated=False), [ending.message]
    hints, told = [], ""
    if isinstance(attempt, Success):
        record.written, hints = attempt.sql, [str(use) for use in attempt.finished.uses]
        columns = headings(attempt.tree, attempt.result.columns, turn.catalog)
        result = Result(columns, attempt.result.rows, attempt.result.truncated)
        told = account(attempt.finished.tree, turn.briefing.catalog)
        notes[:0] = [result_message(result), *attempt.changes, *attempt.summed]
    return Answer(
        outcome=ending.outcome,
        sql=_final_sql(attempt),
        columns=result.columns,
        rows=[list(row) for row in result.rows],
        truncated=result.truncated,
        confirmed=ending.confirmed,
        account=told,
        message=" ".join(filter(None, notes)),
        warnings=_warnings(attempt, turn, record),
        hints=list(dict.fromkeys(hints)),
        trace=record.steps,
        candidates=candidates,
        usage=record.usage,
    )
