"""A database on each engine, as its owner sees it. What holds for every engine is tested on all."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pytest
from servers import run_script

DIALECTS = ["sqlite", "postgres", "mysql", "duckdb"]
SERVERS = ["postgres", "mysql"]
TABLE = """
    create table t (id integer primary key, name varchar(20), "update" varchar(20));
    insert into t values (1, 'drop table', 'a;b'), (2, 'b', 'c')
"""
OUR_SESSIONS = {
    "postgres": """
        select pid, state != 'idle' from pg_stat_activity
        where datname = current_database() and pid != pg_backend_pid()
            and application_name = 'sqlparley'
    """,
    "mysql": """
        select id, command != 'Sleep' from information_schema.processlist
        where db = database() and id != connection_id()
    """,
}


def only(*dialects):
    return pytest.mark.parametrize("site", dialects, indirect=True)


@dataclass(frozen=True)
class Site:
    dialect: str
    location: str
    folder: Path
    """The engine has the right to read and write files here."""
    run: Callable[[str], list]
    """Runs statements with full rights, and "names" in double quotes. Gives the last one's rows."""

    def quote(self, name):
        mark = "`" if self.dialect == "mysql" else '"'
        return mark + name.replace(mark, mark * 2) + mark

    def sessions(self):
        """For each of sqlparley's connections to the server, whether it is at work."""
        return dict(self.run(OUR_SESSIONS[self.dialect]))


@contextmanager
def new_site(dialect, request, folder):
    if dialect in SERVERS:
        server = request.getfixturevalue(dialect)
        mode = "set sql_mode = 'ANSI_QUOTES';" if dialect == "mysql" else ""
        with server.database() as url:
            # On MySQL, the databases of other tests would be schemas of this one.
            option = f"?schemas={url.rpartition('/')[2]}" if mode else ""
            yield Site(
                dialect, url + option, server.folder, lambda sql: run_script(url, mode + sql)
            )
    else:
        path = folder / f"test.{dialect}"
        run = _run_sqlite if dialect == "sqlite" else _run_duckdb
        yield Site(dialect, str(path), folder, lambda sql: run(path, sql))


def _run_sqlite(path, script):
    with closing(sqlite3.connect(path, timeout=0)) as connection:
        if script.startswith("select"):
            return connection.execute(script).fetchall()
        return connection.executescript(script).fetchall()


def _run_duckdb(path, script):
    with duckdb.connect(path) as connection:
        return connection.execute(script).fetchall()
