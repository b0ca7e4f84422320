"""DuckDB's memory limit does not count single values, so one call could end the whole process.

The functions that build a value of any size from a number are shadowed by ones that look first.
"""

from duckdb import DuckDBPyConnection

from sqlparley.database.engine import MAX_VALUE_BYTES

TOO_LARGE = "value too large for sqlparley"
# For each way to call a function, about how many bytes its value has.
PADDING = {"s, n, fill": "n"}
SERIES = {
    "stop": "8 * stop::double",
    "start, stop": "8 * (stop::double - start::double)",
    "start, stop, step": "8 * (try_cast(stop as double) - try_cast(start as double))"
    " / nullif(try_cast(step as double), 0)",
}
SIZES = {
    "repeat": {"s, n": "strlen(s::text) * n::double"},
    "lpad": PADDING,
    "rpad": PADDING,
    "range": SERIES,
    "generate_series": SERIES,
}


def limit_sizes(connection: DuckDBPyConnection, sql: str) -> None:
    for name, forms in SIZES.items():
        if name in sql.lower():  # most queries are spared the cost
            bodies = (_checked(name, parameters, size) for parameters, size in forms.items())
            connection.execute(f"create temp macro {name} {', '.join(bodies)}")


def _checked(name: str, parameters: str, size: str) -> str:
    """The check sits in an argument. Around the call, the optimizer would make the call first."""
    *others, last = parameters.split(", ")
    check = f"case when {size} > {MAX_VALUE_BYTES} then error('{TOO_LARGE}') else {last} end"
    return f"({parameters}) as system.main.{name}({', '.join([*others, check])})"
