"""Real PostgreSQL and MariaDB servers, each on a free loopback port with its data in a temp folder.

A pytest plugin. Benchmarks use the context managers:

    with postgres_server() as server, server.database() as url:
        run_script(url, "create table t (a int)")
"""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from sqlalchemy import make_url

STARTUP_SECONDS = 120
# PostgreSQL refuses to run as root, and MariaDB would rather not.
ACCOUNT = "nobody" if os.geteuid() == 0 else None


class ServerMissingError(Exception):
    pass


@dataclass(frozen=True)
class Server:
    url: str
    """With full rights and no password."""
    folder: Path
    """The server may read and write files here."""

    @contextmanager
    def database(self):
        """The URL of a new, empty database."""
        name = f"test_{uuid.uuid4().hex[:12]}"
        run_script(self.url, f"create database {name}")
        try:
            yield f"{self.url.rpartition('/')[0]}/{name}"
        finally:
            force = " with (force)" if self.url.startswith("postgresql") else ""
            run_script(self.url, f"drop database if exists {name}{force}")


def owner_connection(url):
    """The driver's own connection: no safeguards, autocommit, several statements at a time."""
    if url.startswith("postgresql"):
        import psycopg

        return psycopg.connect(url, autocommit=True)
    import pymysql

    parts = make_url(url)
    return pymysql.connect(
        host=parts.host,
        port=parts.port,
        user=parts.username,
        password=parts.password or "",
        database=parts.database,
        autocommit=True,
        ssl_disabled="SQLPARLEY_TEST_MYSQLD" not in os.environ,  # setting up TLS is slow
        client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
    )


def run_script(url, script):
    """Runs statements as the owner, and returns the rows of the last one."""
    with closing(owner_connection(url)) as connection, connection.cursor() as cursor:
        cursor.execute(script)
        while True:
            rows = list(cursor.fetchall()) if cursor.description else []
            if not cursor.nextset():
                return rows


@contextmanager
def postgres_server():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb, postgres = (_program(name, debian) for name in ("initdb", "postgres"))
    with _folder() as folder:
        data, port = folder / "data", _free_port()
        options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
        _prepare([initdb, "-D", data, *options], folder)
        (data / "pg_hba.conf").write_text(
            "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        command = [postgres, "-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        server = Server(f"postgresql://postgres@127.0.0.1:{port}/postgres", folder)
        with _running(command, server, signal.SIGQUIT):
            yield server


@contextmanager
def mysql_server():
    """MariaDB, unless SQLPARLEY_TEST_MYSQLD is the path of MySQL's own server."""
    with _folder() as folder:
        port = _free_port()
        data = ["--no-defaults", f"--datadir={folder / 'data'}", "--skip-name-resolve"]
        if mysqld := os.environ.get("SQLPARLEY_TEST_MYSQLD"):
            _prepare([mysqld, *data, "--initialize-insecure"], folder)
            (folder / "init.sql").write_text("rename user root@localhost to root@'127.0.0.1';")
            command = [mysqld, *data, "--mysqlx=off", f"--init-file={folder / 'init.sql'}"]
        else:
            data += ["--innodb-log-file-size=8M", "--innodb-flush-method=nosync", "--debug-no-sync"]
            root = ["--auth-root-authentication-method=normal", "--skip-test-db"]
            _prepare(
                [_program("mariadb-install-db", []), *data, *root, f"--tmpdir={folder}"], folder
            )
            command = [_program("mariadbd", ["/usr/sbin"]), *data]
        command += [
            *("--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder / 'socket'}"),
            *(f"--secure-file-priv={folder}", f"--tmpdir={folder}"),
            *("--character-set-server=utf8mb4", "--innodb-flush-log-at-trx-commit=0"),
        ]
        server = Server(f"mysql://root@127.0.0.1:{port}/mysql", folder)
        with _running(command, server, signal.SIGKILL):
            yield server


@pytest.fixture(scope="session")
def postgres():
    yield from _started(postgres_server)


@pytest.fixture(scope="session")
def mysql():
    yield from _started(mysql_server)


@pytest.fixture
def postgres_url(postgres):
    with postgres.database() as url:
        yield url


@pytest.fixture
def mysql_url(mysql):
    with mysql.database() as url:
        yield url


def _started(start):
    with ExitStack() as stack:
        try:
            server = stack.enter_context(start())
        except ServerMissingError as error:
            required = os.environ.get("SQLPARLEY_REQUIRE_SERVERS") == "1"
            (pytest.fail if required else pytest.skip)(str(error))
        yield server


def _program(name, folders):
    path = os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")])
    if found := shutil.which(name, path=path):
        return found
    raise ServerMissingError(f"{name} is not installed")


@contextmanager
def _folder():
    """Not under pytest's own temp folder, which another account cannot enter."""
    with tempfile.TemporaryDirectory(prefix="sqlparley-server-") as folder:
        if ACCOUNT:
            shutil.chown(folder, ACCOUNT)
        yield Path(folder)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _prepare(command, folder):
    done = subprocess.run(command, user=ACCOUNT, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")


@contextmanager
def _running(command, server, stop_signal):
    log = server.folder / "log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command, user=ACCOUNT, cwd=server.folder, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + STARTUP_SECONDS
        while not _answers(server.url):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.05)
        yield
    finally:
        process.send_signal(stop_signal)
        process.wait()


def _answers(url):
    if url.startswith("postgresql"):
        from psycopg import OperationalError
    else:
        from pymysql import OperationalError
    try:
        owner_connection(url).close()
    except OperationalError:
        return False
    return True
