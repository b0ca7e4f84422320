"""One example through the loop: sample, diff, try in a temporary bank, merge what helped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlparley.hints import diffs
from sqlparley.hints.bank import Example
from sqlparley.hints.merging import Draft
from sqlparley.hints.recall import Recall
from sqlparley.hints.terms import as_terms
from sqlparley.learning.explaining import explain
from sqlparley.learning.trials import SAMPLES, Exercise, Trial
from sqlparley.sql import guard
from sqlparley.teacher import Lesson, Taught

ITERATIONS = 3


@dataclass(frozen=True)
class Studied:
    before: int
    after: int
    """Candidates that gave the right result."""
    taught: list[Taught]


def study(exercise: Exercise) -> Studied:
    memory, question = exercise.database._memory, exercise.question
    teacher, stored, taught = memory.teacher(), memory.hints.visible(), []
    first = exercise.attempt(stored)
    if first.rules and (mended := teacher.learn_rules(first.rules)).version:
        taught.append(mended)
        stored = memory.hints.visible()

    best, chosen, tried = first.passing, None, list[list[diffs.Diff]]()
    wrong = next(iter(first.wrong_sql), "")
    lesson = Lesson(Example(question, exercise.turn.sql, wrong), memory.said(question))
    for found in _proposals(exercise, lesson, first) if best < SAMPLES else ():
        draft = Draft(stored)
        teacher.file(lesson, draft, found)
        if found in tried or not any(hint.kind == "term" for hint in draft.learned.values()):
            continue
        tried.append(found)
        if (passing := exercise.attempt(draft.hints()).passing) > best:
            best, chosen = passing, found
        if best == SAMPLES or len(tried) == ITERATIONS:
            break
    if chosen:
        taught.append(
            teacher.commit(f"learned: {question}", lambda d: teacher.file(lesson, d, chosen))
        )
    return Studied(first.passing, best, taught)


def _proposals(exercise: Exercise, lesson: Lesson, trial: Trial) -> Iterator[list[diffs.Diff]]:
    """The model's account of the mistakes, if it can give one; then what code makes of them."""
    database, example = exercise.database, lesson.example
    catalog, model = database.catalog(), database._core.pipeline.model
    if not (right := guard.parsed(example.sql, catalog.dialect)):
        return
    if model.traits.format == "general":
        for wrong_sql in list(dict.fromkeys(trial.wrong_sql))[: ITERATIONS - 1]:
            yield explain(model, replace(example, wrong_sql=wrong_sql), catalog)
    plan = Recall(database._memory.hints.visible()).plan(example.question, catalog)
    known, found = as_terms(plan.uses, catalog), list[diffs.Diff]()
    for wrong in (guard.parsed(example.wrong_sql, catalog.dialect), None):
        yield (found := diffs.derive(lesson.said, right, wrong, known, catalog) or found)
    if found and len(found[-1].phrases) > 1:
        yield [*found[:-1], replace(found[-1], phrases=found[-1].phrases[1:])]
