"""Every failure that sqlparley expects. Messages are for users, and hold no secrets."""


class SqlparleyError(Exception):
    """The root of all expected failures."""


class UsageError(SqlparleyError):
    """An argument, a setting or an input file cannot be used."""


class DatabaseError(SqlparleyError):
    """The database cannot be opened or read."""


class QueryError(SqlparleyError):
    """One query failed; the database is still usable."""


class UnreadableQueryError(QueryError):
    """The guard cannot parse the text as one statement, so it was not run."""


class UnsafeQueryError(QueryError):
    """The statement does more than read, so it was not run."""


class QueryTimeoutError(QueryError):
    """The query was stopped at the time limit."""


class ModelError(SqlparleyError):
    """The model cannot be loaded or reached, or gave up."""


class ContextOverflowError(ModelError):
    """The prompt and the room for a reply do not fit the model's window."""
