"""Whether other engines give SQLite's rows: for gold queries, and for the embedded model's answers.

usage: python benchmarks/dialects.py gold DATA [--held-out] [--show] [--engine NAME]...
       python benchmarks/dialects.py chat DATA [--schema NAME] [--show] [--engine NAME]...

DATA holds databases/, spider/, sparc/, cosql/ and everyday/. The servers are started here.
"""

import argparse
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from sqlglot import exp

import sqlparley
from sqlparley.database.engine import Limits
from sqlparley.database.opening import open_engine
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.errors import QueryError
from sqlparley.evaluation.datasets import find_database, read_dialogues
from sqlparley.evaluation.execution_match import rows_match
from sqlparley.evaluation.reply_cache import CachedModel
from sqlparley.folders import cache_folder
from sqlparley.models.choice import choose_model
from sqlparley.sql import guard
from sqlparley.sql.canonical import canonical
from sqlparley.sql.names import unknown_columns
from sqlparley.sql.scopes import Scopes
from sqlparley.sql.translation import translate

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from copies import ENGINES, comparable, copy_database, empty_database
from servers import mysql_server, postgres_server

TUNING = ("chinook", "car_1", "dog_kennels", "flight_2", "pets_1", "student_transcripts_tracking")
HELD_OUT = (
    *("battle_death", "concert_singer", "cre_Doc_Template_Mgt", "employee_hire_evaluation"),
    *("museum_visit", "orchestra", "poker_player", "singer", "tvshow", "world_1"),
)
GOLD_FILES = ("spider/dev", "sparc/dev", "cosql/dev", "everyday/chinook_chat")
GOLD_FILES += ("everyday/chinook_rules_learn", "everyday/chinook_rules_test")
LIMITS = Limits(seconds=60, rows=1_000_000)
SERVERS = {"postgres": postgres_server, "mysql": mysql_server}


@contextmanager
def copied(path, dialect, schema=""):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(SERVERS[dialect]()) if dialect in SERVERS else None
        location = stack.enter_context(empty_database(dialect, server, folder))
        copy_database(path, location, dialect, schema)
        yield location


def gold_queries(data, name, sqlite):
    """Distinct, canonical, and only those that SQLite runs."""
    catalog, found = sqlite.catalog(), {}
    for file in GOLD_FILES:
        dialogues = [d for d in read_dialogues(data / f"{file}.jsonl") if d.db_id == name]
        for turn in (turn for dialogue in dialogues for turn in dialogue.turns):
            try:
                tree = guard.check(turn.sql, "sqlite")
                for column in unknown_columns(tree, Scopes(tree, catalog)):
                    if column.this.quoted and not column.table:  # a string in double quotes
                        column.replace(exp.Literal.string(column.name))
                sql = canonical(tree, catalog)
                if sql not in found:
                    found[sql] = comparable(sqlite.execute(sql, LIMITS).rows)
            except QueryError:
                continue
    return found


def judge(sql, expected, rows, sqlite):
    """ "same", or "tie" if they are SQLite's rows under another breaking of ties, or "other"."""
    tree = guard.check(sql, "sqlite")
    if rows == expected or (not tree.args.get("order") and Counter(rows) == Counter(expected)):
        return "same"
    if not isinstance(tree, exp.Select) or len(rows) != len(expected) or tree.args.get("offset"):
        return "other"
    keys = [key.this for key in tree.args["order"].expressions] if tree.args.get("order") else []
    keys = [tree.selects[key.to_py() - 1] if key.is_int else key for key in keys]
    unlimited = tree.select(*(key.copy() for key in keys))
    unlimited.set("limit", None)
    everything = comparable(sqlite.execute(unlimited.sql("sqlite"), LIMITS).rows)
    # Each row must exist, with the sort keys that SQLite has at that place.
    left, width = Counter(everything), len(expected[0])
    left.subtract(row + theirs[width:] for row, theirs in zip(rows, everything, strict=False))
    return "tie" if min(left.values()) >= 0 else "other"


def score_gold(options):
    marks = {dialect: Counter() for dialect in options.engine or ENGINES}
    for name in HELD_OUT if options.held_out else TUNING:
        path = find_database(options.data / "databases", name)
        sqlite = SqliteEngine(path)
        queries = gold_queries(options.data, name, sqlite)
        for dialect in marks:
            with copied(path, dialect) as location, closing(open_engine(location)) as engine:
                catalog = engine.catalog()
                for sql, expected in queries.items():
                    try:
                        native = translate(guard.check(sql, "sqlite"), catalog)
                        guard.check(native, dialect)
                        rows = comparable(engine.execute(native, LIMITS).rows)
                        mark, detail = judge(sql, expected, rows, sqlite), f"{native}\n  {rows[:3]}"
                    except QueryError as error:
                        mark, detail = "error", error
                    marks[dialect][mark] += 1
                    if options.show and mark in ("other", "error"):
                        print(f"{dialect} {name}: {sql}\n  {expected[:3]}\n  {detail}", flush=True)
    for dialect, counts in marks.items():
        same, tied, total = counts["same"], counts["tie"], counts.total()
        print(
            f"{dialect}: {100 * (same + tied) / total:.1f}% of {total} queries "
            f"({100 * same / total:.1f}% without ties), {dict(counts)}"
        )


def score_chat(options):
    path = find_database(options.data / "databases", "chinook")
    dialogues = read_dialogues(options.data / "everyday/chinook_chat.jsonl")
    sqlite, model = (
        SqliteEngine(path),
        CachedModel(choose_model(), cache_folder() / "replies.sqlite"),
    )
    for dialect in options.engine or ("sqlite", *ENGINES):
        with ExitStack() as stack:
            is_copy = dialect != "sqlite"
            location = (
                stack.enter_context(copied(path, dialect, options.schema)) if is_copy else path
            )
            database = stack.enter_context(
                sqlparley.connect(location, model=model, held_out=["chinook"], max_rows=100_000)
            )
            marks, replayed = [], model.replayed
            for dialogue in dialogues:
                talk = database.conversation()
                for turn in dialogue.turns:
                    answer, gold = talk.ask(turn.question), sqlite.execute(turn.sql, LIMITS).rows
                    is_right = rows_match(
                        comparable(gold), comparable(answer.rows), "lenient", False
                    )
                    marks.append(answer.outcome == "answered" and is_right)
                    if options.show:
                        print(dialect, marks[-1], turn.question, answer.sql, sep="\t", flush=True)
        print(
            f"{dialect}: {100 * sum(marks) / len(marks):.1f}% of {len(marks)} turns, "
            f"{model.replayed - replayed} replies replayed"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("what", choices=("gold", "chat"))
    parser.add_argument("data", type=Path)
    parser.add_argument("--engine", action="append", choices=("sqlite", *ENGINES))
    parser.add_argument("--held-out", action="store_true", help="databases not used for tuning")
    parser.add_argument("--schema", default="", help="put the tables outside the default schema")
    parser.add_argument("--show", action="store_true", help="print misses, or each turn")
    options = parser.parse_args()
    (score_gold if options.what == "gold" else score_chat)(options)


if __name__ == "__main__":
    main()
