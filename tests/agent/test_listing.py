"""The types that each kind of reader is shown."""

import pytest
from replies import COMPACT, compact, confirm, prompt, scripted
from sites import new_site

ROW = "insert into e (a, b, c) values ('2024-03-31', '2024-03-31 10:00:00', '2024-03-31 10:00:00')"
# Each column's declared type, its type for a general model, and for the embedded one.
TYPES = {
    "postgres": [
        *("date date date", "timestamp timestamp date", "text text date"),
        *("timestamptz timestamptz date", "jsonb jsonb text", "bytea bytea text"),
        *("int[] integer[] text", "numeric(8,2) numeric(8,2) real", "varchar(9) text text"),
    ],
    "duckdb": [
        *("date date date", "timestamp timestamp date", "text text date"),
        *("timestamptz timestamptz date", "blob blob text", "uuid uuid text", "bigint int int"),
    ],
    "mysql": ["date date date", "datetime datetime date", "text text date", "time time text"],
    "sqlite": [
        *("text date date", "datetime datetime date", "date timestamp date"),
        *("blob blob text", "varchar(9) text text", "numeric real real"),
    ],
}


@pytest.mark.parametrize("dialect", TYPES)
def test_only_the_embedded_model_is_shown_simplified_types(dialect, request, tmp_path):
    declared, true, simple = zip(*map(str.split, TYPES[dialect]), strict=True)

    def columns(types):
        return [f"{name} {kind}" for name, kind in zip("abcdefghi", types, strict=False)]

    def shown(text):
        [line] = [line for line in text.splitlines() if line.startswith("e(")]
        return [column.partition(" [")[0] for column in line[2:-1].split(", ")]

    with new_site(dialect, request, tmp_path) as site:
        site.run(f"create table e ({', '.join(columns(declared))}); {ROW}")
        for reply, traits, types in (
            (confirm("select a from e"), None, true),
            (compact("select a from e", "e(a)"), COMPACT, simple),
        ):
            database, model = scripted(site.location, reply, traits=traits)
            with database:
                database.ask("a, b, c, d, e, f, g, h and i of e")
                assert shown(prompt(model, 0)) == columns(types)
                assert shown(database.phases.explore().tables[0]) == columns(true)
