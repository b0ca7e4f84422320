"""URLs, passwords and accounts with few rights."""

import logging
import socket
import traceback
from contextlib import closing
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sites import SERVERS, only

from sqlparley.database import opening
from sqlparley.database.address import parse_address
from sqlparley.database.engine import Limits
from sqlparley.database.opening import open_engine
from sqlparley.errors import DatabaseError, QueryError, UsageError

PASSWORD = "hunter2 @#/:%&?ü"
ENCODED = quote(PASSWORD, safe="")


@pytest.fixture
def reader(site):
    """A URL with a gap for the password of an account that may read t's id and name, and u."""
    account = "reader" if site.dialect == "postgres" else "reader@'127.0.0.1'"
    identified = "password" if site.dialect == "postgres" else "identified by"
    site.run(
        f"""
        create table private (id int primary key);
        create table u (t_id int, p_id int, foreign key (t_id) references t (id),
            foreign key (p_id) references private (id));
        create user {account} {identified} '{PASSWORD}';
        grant select (id, name) on t to {account}; grant select on u to {account}
        """
    )
    scheme, _, rest = site.location.partition("?")[0].partition("://")
    yield f"{scheme}://reader{{}}@{rest.partition('@')[2]}"
    site.run(f"{'drop owned by reader;' if site.dialect == 'postgres' else ''} drop user {account}")


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


def failure(location, **options):
    """The message, and all that a traceback would show."""
    with pytest.raises(DatabaseError) as caught:
        open_engine(location, **options).check()
    return str(caught.value), "".join(traceback.format_exception(caught.value))


@only(*SERVERS)
def test_any_password_connects_and_is_shown_nowhere(reader, engine, caplog):
    caplog.set_level(logging.DEBUG)
    for url, password in [
        (reader.format(f":{ENCODED}"), None),
        (reader.format("") + f"?password={ENCODED}", None),
        (reader.format(""), PASSWORD),
        (reader.format(":outdated").replace("://", "+anydriver://"), PASSWORD),
    ]:
        with closing(open_engine(url, password=password)) as own:
            assert own.execute("select max(id) from t where name != 'private'", Limits(60, 1)).rows
            assert own.identity == engine.identity
            assert "hunter2" not in f"{own!r} {vars(own)} {own.identity} {caplog.text}"
    assert "private" not in caplog.text


@only(*SERVERS)
def test_a_wrong_password_is_named_as_the_cause_but_not_shown(reader):
    message, shown = failure(reader.format(":hunter2"))
    assert "password" in message
    assert "hunter2" not in shown


@only(*SERVERS)
def test_what_the_account_may_not_read_is_left_out(reader):
    with closing(open_engine(reader.format(""), password=PASSWORD)) as engine:
        catalog = engine.catalog()
        with pytest.raises(QueryError, match="denied"):
            engine.execute("select * from private", Limits(60, 1))
    found = {table.name: [column.name for column in table.columns] for table in catalog.tables}
    assert found == {"t": ["id", "name"], "u": ["t_id", "p_id"]}
    assert [(key.child, key.parent) for key in catalog.foreign_keys] == [("u", "t")]
    assert catalog.warnings == ()


@only(*SERVERS)
def test_a_missing_password_names_its_variable(reader):
    assert failure(reader.format(""))[0].endswith(". Give the password in SQLPARLEY_PASSWORD.")


def test_a_drivers_lines_stay_separate_sentences(closed_port):
    message, _ = failure(f"postgresql://ana@127.0.0.1:{closed_port}/shop")
    assert "Connection refused. Is the server running" in message


@only(*SERVERS)
def test_a_misspelt_schema_is_refused_with_those_that_exist(site):
    url = site.location.partition("?")[0] + "?schemas="
    site.run('create schema "Billing"')
    try:
        for listed, unknown in (("billing", "billing"), ("Billing,Biling", "Biling")):
            with (
                closing(open_engine(url + listed)) as engine,
                pytest.raises(DatabaseError, match=f"names {unknown}, but .* It finds: Billing, "),
            ):
                engine.check()
        with closing(open_engine(url + "Billing")) as engine:
            engine.check()
    finally:
        site.run('drop schema "Billing"')


@only(*SERVERS)
def test_a_missing_database_is_named(site):
    assert "_typo" in failure(site.location.partition("?")[0] + "_typo")[0]


@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("ana:hunter2@{host}/shop", "Cannot connect.*refused"),
        ("ana@{host}/shop?password=hunter2", "Cannot connect.*refused"),
        ("ana@{host}/shop?password=x&hunter2=y", "an option.*%26"),
        ("ana:x@hunter2@{host}/shop", "%40"),
        ("ana:12/hunter2@{host}/shop", "%2F"),
        ("ana:hunter2#?@{host}/shop", "%23"),
        ("{host}/shop?password=x@hunter2", "%40"),
        ("ana:hunter2/shop", "malformed"),
        ("ana:hunter2@127..1/shop", "malformed"),
        ("ana:hunter2@127.0.0.1:99999/shop", "out of range"),
        ("ana:hunter2\udcff@{host}/shop", "not valid text"),
        ("ana:hunter2%00@{host}/shop", "not valid text"),
    ],
    ids=ascii,
)
def test_a_faulty_url_names_the_cause_and_hides_the_password(scheme, rest, cause, closed_port):
    url = f"{scheme}://" + rest.format(host=f"127.0.0.1:{closed_port}")
    with pytest.raises(DatabaseError, match=cause):
        open_engine(url).check()
    assert "hunter2" not in failure(url)[1]


@given(st.text("ab1@#/:%&?[] ", min_size=1))
def test_no_piece_of_a_raw_password_is_taken_for_the_host(password):
    try:
        address = parse_address(f"postgresql://ana:{password}@host/shop")
    except DatabaseError as error:
        assert "%40" in str(error)
    else:
        assert (address.url.host, address.url.database) == ("host", "shop")


def test_options_tell_databases_apart_but_their_secrets_do_not():
    def digest(options):
        return parse_address(f"other://host?{options}").options_digest()

    assert digest("catalog=a") != digest("catalog=b")
    assert digest("catalog=a&access_token=x") == digest("access_token=y&catalog=a")
    odbc = "odbc_connect=Database%3D{};PWD%3D{}"
    assert digest(odbc.format("a", "x")) == digest(odbc.format("a", "{y;z}"))
    assert digest(odbc.format("a", "x")) != digest(odbc.format("b", "x"))


def test_secrets_in_options_are_taken_out_of_a_drivers_message():
    address = parse_address("other://ana:o%20ne@host?token=two&odbc_connect=PWD%3Dthree;")
    assert address.explain(ValueError("o ne, o%20ne, two, three")) == "***, ***, ***, ***"


@pytest.mark.parametrize(("scheme", "extra"), [("postgres", "postgresql"), ("mariadb", "mysql")])
def test_a_missing_driver_names_the_extra(scheme, extra, closed_port, monkeypatch):
    monkeypatch.setattr(opening, "find_spec", lambda _: None)
    assert f"pip install '.[{extra}]'" in failure(f"{scheme}://127.0.0.1:{closed_port}/shop")[0]


def test_file_options_are_refused_for_a_database(site):
    with pytest.raises(UsageError, match="not for a database"):
        open_engine(site.location, file_options={"delimiter": ";"})
