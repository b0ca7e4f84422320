"""Column types that mean the same in SQLite and in PostgreSQL."""

from datetime import UTC, datetime

import sqlalchemy as sa

ESCAPE = "\uffff"


class AnyText(sa.TypeDecorator[str]):
    """A file name need not be valid text, and PostgreSQL cannot hold a NUL."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        if value is None:
            return None
        if dialect.name == "postgresql":
            value = value.replace(ESCAPE, ESCAPE + "1").replace("\0", ESCAPE + "0")
        return value.encode(errors="backslashreplace").decode()

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> str | None:
        if value and dialect.name == "postgresql":
            return value.replace(ESCAPE + "0", "\0").replace(ESCAPE + "1", ESCAPE)
        return value


class Moment(sa.TypeDecorator[datetime]):
    """Stored in UTC, whatever the server's time zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def texts(*names: str) -> list[sa.ColumnClause[str]]:
    return [sa.column(name, AnyText) for name in names]
