"""What an engine has to say of how it read its files, and how much of that concerns a query."""

from sqlglot import exp

from sqlparley.database.engine import Engine


def remarks(engine: Engine, query: exp.Expr | None = None) -> list[str]:
    """Given a query, only on the files that it reads and on those that could not be read."""
    if not (warnings := getattr(engine, "warnings", None)):
        return []
    return [*warnings([table.name for table in query.find_all(exp.Table)] if query else None)]
