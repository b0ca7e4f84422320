"""What the Hint Bank gives the embedded model, each way of filling it in a new, empty store.

    python benchmarks/hints.py DATA [none teach definitions raw learn repairs scale]

DATA holds everyday/, spider/ and databases/. Nothing is learned from chinook_rules_test.jsonl.
"""

import json
import os
import re
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from sqlglot import exp, parse_one

import sqlparley
from sqlparley.evaluation.datasets import Turn, read_dialogues
from sqlparley.evaluation.reply_cache import CachedModel
from sqlparley.evaluation.scoring import Marker
from sqlparley.folders import cache_folder
from sqlparley.hints.merging import Draft, Shelf
from sqlparley.learning.run import learn
from sqlparley.models import embedder
from sqlparley.models.choice import choose_model
from sqlparley.sql.canonical import canonical

DATA = Path(sys.argv[1])
CHINOOK = DATA / "databases/chinook/chinook.sqlite"
LESSONS, TERMS, TEST = (
    [json.loads(line) for line in (DATA / f"everyday/chinook_rules_{name}.jsonl").open()]
    for name in ("learn", "terms", "test")
)
EMBEDDED = choose_model(None, None)
MODEL = CachedModel(EMBEDDED, cache_folder() / "replies.sqlite", fresh=False)


def constants(sql):
    """Years are left out, since a fiscal year's dates move with it."""
    found = {node.name for node in parse_one(sql, "sqlite").find_all(exp.Literal)}
    return {re.sub(r"^\d{4}-(?=\d\d-)", "", text) for text in found} - {"1"}


def holds_the_rule(case, sql):
    """Judged without the bank: by the constants that the term's two corrections share."""
    own = [each for each in LESSONS if each["term"] == case["term"]]
    own = [each for each in own if each["user"] in (None, case["user"])]
    return set.intersection(*(constants(each["turns"][0]["sql"]) for each in own)) <= constants(sql)


def score(name, ask=lambda database, question: database.ask(question)):
    marker, rows = Marker(CHINOOK, "lenient"), []
    with sqlparley.connect(CHINOOK, model=MODEL, without=["learning"]) as database:
        for case in TEST:
            turn = Turn(**case["turns"][0])
            answer = ask(database.for_user(case["user"]), turn.question)
            sql = answer.sql if answer.outcome == "answered" else None
            is_held = bool(case["term"] and sql and holds_the_rule(case, sql))
            rows.append((case, marker.matches(turn, sql), is_held, bool(answer.hints)))
            if os.environ.get("SHOW") and not rows[-1][1]:
                print(turn.question, is_held, answer.sql, sep=" | ")
    terms, controls = ([r for r in rows if bool(r[0]["term"]) == is_term] for is_term in (1, 0))
    disputed = [row for row in terms if row[0]["user"]]
    print(
        f"{name}: right {sum(r[1] for r in terms)}/{len(terms)}, "
        f"rule held {sum(r[2] for r in terms)}/{len(terms)}, "
        f"own reading {sum(r[2] for r in disputed)}/{len(disputed)}, "
        f"controls right {sum(r[1] for r in controls)}/{len(controls)}, "
        f"controls given a hint {sum(r[3] for r in controls)}",
        flush=True,
    )


def none():
    score("no bank")


def teach():
    with sqlparley.connect(CHINOOK) as database:
        for lesson in LESSONS:
            database.for_user(lesson["user"]).teach(**lesson["turns"][0])
    score("teach")


def definitions():
    with sqlparley.connect(CHINOOK, model=MODEL) as database:
        for each in TERMS:
            taught = database.for_user(each["user"]).teach(
                term=each["term"], means=each["definition"]
            )
            print(" ", taught.message.partition("\n")[0], flush=True)
    score("definitions")


def raw():
    """The two corrections nearest to the question, under the adapter's heading for examples."""
    vectors = embedder.vectors([lesson["turns"][0]["question"] for lesson in LESSONS])
    generate = MODEL.generate

    def ask(database, question):
        order = (vectors @ embedder.vectors([question])[0]).argsort()[::-1]
        near = [
            LESSONS[n]["turns"][0] for n in order if LESSONS[n]["user"] in (None, database.user)
        ]
        shown = "".join(
            f"\n{each['question']} => "
            + canonical(parse_one(each["sql"], "sqlite"), database.catalog())
            for each in near[:2]
        )

        def with_examples(request):
            first, *rest = request.messages
            text = first.content.replace("\nQuestion:", f"\nExamples:{shown}\nQuestion:")
            return generate(replace(request, messages=(replace(first, content=text), *rest)))

        MODEL.generate = with_examples
        return database.ask(question)

    score("raw examples", ask)
    MODEL.generate = generate


def learned():
    files = (DATA / "everyday/chinook_rules_learn.jsonl", DATA / "databases")
    print(" ", learn(*files, EMBEDDED, attribution=False), flush=True)
    score("learn, without attribution")
    print(" ", learn(*files, EMBEDDED, learning=False), flush=True)
    score("learn")


def repairs():
    """Every other conversation is asked with learning on; the rest are asked before and after."""
    tuning = {"car_1", "course_teach", "dog_kennels", "flight_2", "network_1", "pets_1", "voter_1"}
    tuning |= {"real_estate_properties", "student_transcripts_tracking", "chinook"}
    files = ("spider/dev.jsonl", "sparc/dev.jsonl", "everyday/chinook_chat.jsonl")
    dialogues = [d for name in files for d in read_dialogues(DATA / name) if d.db_id in tuning]

    def play(chosen, without):
        rounds, right = [], 0
        for name in sorted(tuning):
            path = DATA / f"databases/{name}/{name}.sqlite"
            marker = Marker(path, "lenient")
            with sqlparley.connect(path, model=MODEL, without=without) as database:
                for dialogue in (d for d in chosen if d.db_id == name):
                    talk = database.conversation()
                    for turn in dialogue.turns:
                        answer = talk.ask(turn.question)
                        rounds += [candidate.repairs for candidate in answer.candidates]
                        right += marker.matches(turn, answer.sql)
                rules.update(h.id for h in database.hints.list())
        return f"{statistics.mean(rounds):.3f} rounds, {right} of {len(rounds)} right"

    rules = set()
    print("held out, before:", play(dialogues[1::2], ["learning"]), flush=True)
    print("learned from, before:", play(dialogues[::2], ["learning"]), flush=True)
    play(dialogues[::2], [])
    print(f"{len(rules)} syntax hints")
    print("learned from, after:", play(dialogues[::2], ["learning"]), flush=True)
    print("held out, after:", play(dialogues[1::2], ["learning"]))


def scale():
    """Recall is timed alone, and set against real turns of the same run."""
    with sqlparley.connect(CHINOOK, without=["learning"]) as database:
        for lesson in LESSONS[:20]:
            database.teach(**lesson["turns"][0])
        store, catalog = database._memory.hints, database.catalog()

        def fill(stored):
            draft = Draft({})
            for n in range(10_000):
                word = "".join(chr(97 + n // 26**place % 26) for place in range(3))
                reading = ("filter", f"Invoice.Total > {n}", "")
                draft.add(Shelf("sqlite", store.database), "term", f"{word}ish order", reading)
            return draft.changes

        store.change("10,000 made-up terms", fill)
        fresh, started = database.for_user(None), time.process_time()
        fresh._memory.recall()
        first, recalls, turns = time.process_time() - started, [], []
        fresh.ask("how many customers")
        for question in (case["turns"][0]["question"] for case in TEST[::5]):
            started = time.perf_counter()
            recall = fresh._memory.recall()
            for _ in range(2):  # as a turn does
                recall.plan(question, catalog)
            recall.taught(question, catalog, [])
            recalls.append(time.perf_counter() - started)
            turns.append(fresh.ask(question).usage.seconds)
    print(
        f"10,000 hints: recall {1000 * statistics.mean(recalls):.1f} ms, "
        f"{100 * sum(recalls) / sum(turns):.2f}% of {len(turns)} turns; first load {first:.2f} s"
    )


WAYS = {way.__name__: way for way in (none, teach, definitions, raw, repairs, scale)}
WAYS["learn"] = learned
for way in sys.argv[2:] or WAYS:
    with tempfile.TemporaryDirectory() as home:
        os.environ["SQLPARLEY_HOME"] = home
        os.environ.pop("SQLPARLEY_STORE", None)
        WAYS[way]()
