"""From a turn to its answer: one episode, or several and a vote."""

from sqlparley.agent.episode import Ending, Episode
from sqlparley.agent.runner import Runner, Success
from sqlparley.agent.speaker import Speaker
from sqlparley.agent.turn import Record, Turn
from sqlparley.agent.voting import vote
from sqlparley.answer import Answer, Candidate
from sqlparley.database.engine import Result
from sqlparley.models.protocol import Model
from sqlparley.sql.headings import headings

VOTING_TEMPERATURE = 0.8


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
    return _answer(ending, [_candidate(each) for each in endings], turn, record)


def result_message(result: Result) -> str:
    if result.truncated:
        return f"Truncated: only the first {len(result.rows):,} rows were fetched."
    return "" if result.rows else "No rows."


def _candidate(ending: Ending) -> Candidate:
    if isinstance(ending.attempt, Success):
        return Candidate(ending.attempt.sql, True, ending.failures + ending.attempt.repairs)
    return Candidate(ending.attempt.sql if ending.attempt else None, False, ending.failures)


def _answer(ending: Ending, candidates: list[Candidate], turn: Turn, record: Record) -> Answer:
    attempt, result, notes = ending.attempt, Result([], [], truncated=False), [ending.message]
    if isinstance(attempt, Success):
        columns = headings(attempt.tree, attempt.result.columns, turn.catalog)
        result = Result(columns, attempt.result.rows, attempt.result.truncated)
        notes[:0] = [result_message(result), *attempt.changes]
    return Answer(
        outcome=ending.outcome,
        sql=attempt.sql if attempt else None,
        columns=result.columns,
        rows=[list(row) for row in result.rows],
        truncated=result.truncated,
        confirmed=ending.confirmed,
        message=" ".join(filter(None, notes)),
        warnings=list(dict.fromkeys([*turn.snapshot.warnings, *record.warnings])),
        trace=record.steps,
        candidates=candidates,
        usage=record.usage,
    )
