"""JSON Lines, or a JSON array, of objects. Keys come from every record, not from a sample."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from sqlparley.database.files.staging import (
    CELLS,
    EXACT,
    MAX_RECORD_BYTES,
    Source,
    Staged,
    first_line,
    literal,
    pattern_of,
    shown,
    tidied,
)
from sqlparley.text import clip

RECORDS = "scratch.records"
MAX_NESTED_KEYS = 50
"""An object with more is a map from ids or names, and stays JSON text."""
MAX_DEPTH = 4
NOT_SPACE = re.compile(r"\S")


def stage_json(
    connection: duckdb.DuckDBPyConnection, path: Path, source: Source, scratch: Path
) -> Staged:
    copy = scratch / "records.json"
    with source.open_text(path) as text, copy.open("w", encoding="utf-8", newline="\n") as file:
        file.write(text.read(1).removeprefix("\ufeff"))
        shutil.copyfileobj(text, file)
    _load(connection, copy, source)
    structure = _structure(connection, source)
    if path.suffix.lower() == ".json" and _unwrap(connection, structure, source):
        structure = _structure(connection, source)
    paths = list(_paths(structure, ()))
    source.check_width(len(paths))
    if not paths:
        raise source.error("It holds no data.")
    pointers = f"[{', '.join(map(_pointer, paths))}]"
    cells = ", ".join(
        f"case when kinds[{at + 1}] = 'DOUBLE' and contains(texts[{at + 1}], '.') "
        f"then '{EXACT}' || texts[{at + 1}] else {tidied(f'texts[{at + 1}]')} end as c{at}"
        for at in range(len(paths))
    )
    connection.execute(f"""
        create or replace table {CELLS} as select n, {cells} from (
            select n, json_extract_string(json, {pointers}) as texts,
                json_type(json, {pointers}) as kinds
            from {RECORDS}
        );
        drop table {RECORDS}
    """)
    names = {f"c{at}": "_".join(keys) for at, keys in enumerate(paths)}
    return Staged(connection, source, names, "record {}".format)


def _load(connection: duckdb.DuckDBPyConnection, path: Path, source: Source) -> None:
    query = f"""
        create or replace table {RECORDS} as select row_number() over () as n, json
        from read_json_objects(?, format = 'auto', hive_partitioning = false,
            maximum_object_size = {MAX_RECORD_BYTES})
    """
    try:
        connection.execute(query, [pattern_of(path)])
    except duckdb.InvalidInputException as error:
        if "maximum_object_size" in str(error):
            raise source.too_long("A record") from None
        problem = _first_fault(path) or first_line(error).replace(f' in file "{path}"', "")
        raise source.error(f"It is not valid JSON. {problem}") from None


def _first_fault(path: Path) -> str | None:
    """DuckDB counts records, not lines. A file that fits in memory can be told more exactly."""
    if path.stat().st_size > MAX_RECORD_BYTES:
        return None
    text, end, decoder = path.read_text(encoding="utf-8"), 0, json.JSONDecoder()
    try:
        while start := NOT_SPACE.search(text, end):
            _, end = decoder.raw_decode(text, start.start())
    except json.JSONDecodeError as error:
        line = text[error.pos - error.colno + 1 :][:200].partition("\n")[0]
        return f"{error.msg}: line {error.lineno}, column {error.colno}, in {shown([line])}."
    except (RecursionError, ValueError):
        pass
    return None


def _structure(connection: duckdb.DuckDBPyConnection, source: Source) -> dict[str, Any]:
    query = f"select n, left(json, 60) from {RECORDS} where not starts_with(json, '{{') limit 1"
    if other := connection.execute(query).fetchone():
        raise source.error(f"Each record must be an object, and record {other[0]} is {other[1]}")
    # json_group_structure would do this, but holds every record in memory.
    connection.execute(f"select json_structure(json) from {RECORDS} group by all order by min(n)")
    structure: dict[str, Any] = {}
    try:
        for (text,) in iter(connection.fetchone, None):
            if isinstance(own := json.loads(text), dict):
                _merge(structure, own)
            source.check_width(len(structure))
    except RecursionError:
        raise source.error("It is nested too deeply.") from None
    return structure


def _merge(structure: dict[str, Any], other: dict[str, Any]) -> None:
    """A key stays an object only if it is one, or null, in every record."""
    for key, new in other.items():
        old = structure.get(key, "NULL")
        if old == "NULL":
            structure[key] = new
        elif isinstance(old, dict) and isinstance(new, dict) and len(old) <= MAX_NESTED_KEYS:
            _merge(old, new)
        elif new != "NULL":
            structure[key] = "JSON"


def _unwrap(
    connection: duckdb.DuckDBPyConnection, structure: dict[str, Any], source: Source
) -> bool:
    """A saved web response is one object around a list of records."""
    lists = [k for k, v in structure.items() if isinstance(v, list) and isinstance(v[0], dict)]
    if len(lists) != 1 or connection.execute(f"from {RECORDS} where n > 1 limit 1").fetchone():
        return False
    items = f"json_extract(json, {_pointer((lists[0],))})::json[]"
    connection.execute(f"""
        create or replace table {RECORDS} as select row_number() over () as n, json
        from (select unnest({items}) as json from {RECORDS})
    """)
    if others := [key for key in structure if key != lists[0]]:
        source.note(f"The rows are those of {lists[0]}; left out: {clip(', '.join(others), 200)}.")
    return True


def _paths(structure: dict[str, Any], above: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for key, inner in structure.items():
        if isinstance(inner, dict) and 0 < len(inner) <= MAX_NESTED_KEYS and len(above) < MAX_DEPTH:
            yield from _paths(inner, (*above, key))
        else:
            yield (*above, key)


def _pointer(keys: tuple[str, ...]) -> str:
    return literal("".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys))
