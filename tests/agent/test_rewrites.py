"""What code makes of the embedded model's usual mistakes."""

import pytest
from copies import comparable, copy_database
from replies import COMPACT, compact, scripted

SCHEMA = """
create table staff (id integer primary key, first_name text, last_name text);
create table client (id integer primary key, name text, staff_id integer references staff);
create table song (id integer primary key, title text, milliseconds integer);
create table mix (id integer primary key);
create table listing (song_id integer references song, mix_id integer references mix);
create table bill (id integer primary key, client_id integer references client, day date, total real, fee real);
create table line (id integer primary key, bill_id integer references bill, song_id integer references song, price real, units integer);
create table cover (id integer primary key, code text, absent_id integer references staff, present_id integer references staff);
insert into staff values (1, 'A', 'North'), (2, 'B', 'South');
insert into cover values (1, '007', 1, 2), (2, '7', 1, 1), (3, '8', 2, 2);
insert into client values (1, 'Oak', 1), (2, 'Elm', 1), (3, 'Ash', 2);
insert into song values (1, 'Up', 60000), (2, 'Down', 360000);
create table fan (id integer primary key, first_name text, last_name text);
create table visit (id integer primary key, fan_id integer references fan);
insert into fan values (1, 'C', 'East'), (2, 'C', 'East'), (3, 'D', 'West');
insert into visit values (1, 1), (2, 2), (3, 2);
insert into mix values (1), (2), (3);
insert into listing values (1, 1), (1, 2), (1, 3), (2, 1);
insert into bill values (1, 1, '2024-02-01', 8, 1), (2, 2, '2024-06-15', 2, 5), (3, 1, '2025-06-16', 6, 7), (4, 3, '2024-06-20', 4, 9);
insert into line values (1, 1, 1, 2, 1), (2, 1, 2, 3, 2), (3, 2, 1, 2, 1), (4, 3, 2, 3, 2), (5, 4, 1, 2, 2);
"""
LINES = "from bill join line on line.bill_id = bill.id"
VISITS = "from fan join visit on visit.fan_id = fan.id"
MONTH = "strftime('%Y-%m', day)"
YEAR = "strftime('%Y', day)"
CASES = [
    ("takings from song 1", f"select sum(bill.total) {LINES} where line.song_id = 1", [(8,)]),
    ("average song length in minutes", "select avg(milliseconds) from song", [(3.5,)]),
    ("songs over 5 mins", "select title from song where milliseconds > 5", [("Down",)]),
    ("average song length", "select avg(song.milliseconds) from listing join song on listing.song_id = song.id", [(210000,)]),
    ("clients per staff last name", "select staff_id, count(*) from client group by staff_id", [("North", 2), ("South", 1)]),
    ("bills from 1 feb to 15 june 2024", "select count(*) from bill where day between '2024-02-01' and '2024-06-30'", [(2,)]),
    ("bills in H1 2024", f"select count(*) from bill where {MONTH} between '2024-01' and '2024-03'", [(3,)]),
    ("bills in 2025", "select count(*) from bill", [(1,)]),
    ("2024 total by quarter", f"select {MONTH}, sum(total) from bill where {YEAR} = '2024' group by {MONTH}", [(1, 8), (2, 6)]),
    ("cumulative total by year", f"select {YEAR}, sum(total) from bill group by {YEAR}", [("2024", 14), ("2025", 20)]),
    ("and for each year", f"select {YEAR}, sum(total) over (order by {YEAR}) from bill group by {YEAR}", [("2024", 14), ("2025", 20)]),
    ("bills of $6 or more", "select count(*) from bill where total > 6", [(2,)]),
    ("bills under 6", "select count(*) from bill where total <= 6", [(2,)]),
    ("absences of each", "select staff.last_name, count(*) from staff join cover on cover.absent_id = staff.id group by cover.present_id", [("North", 2), ("South", 1)]),
    ("who has bills over 5", "select client.name from client join bill on bill.client_id = client.id where bill.total > 5", [("Oak",)]),
    ("visits of each fan", f"select fan.last_name, count(*) {VISITS} group by fan.first_name, fan.last_name", [("East", 1), ("East", 2)]),
    ("fees for each client id", "select sum(fee) from bill group by client_id", [(1, 8), (2, 5), (3, 9)]),
    ("fans who never came", "select last_name from fan where last_name not in (select last_name from visit)", [("West",)]),
    ("covers by somebody else", "select id from cover where present_id != (select absent_id from cover)", [(1,)]),
    ("total of our first bill", "select total from bill order by day desc limit 1", [(8,)]),
    ("one client name in reverse alphabetical order", "select name from client order by name limit 1", [("Oak",)]),
    ("top client id, with amounts", "select client_id from bill group by client_id order by sum(total) desc limit 1", [(1, 14)]),
    ("what % of bills are over 7", "select 100.0 * sum(case when total > 7 then 1 else 0 end) / count(*) from bill where total > 7", [(25,)]),
    ("total minutes of songs", "select sum(milliseconds) from song", [(7,)]),
    ("how much did we bill client 1", "select total from bill where client_id = 1", [(14,)]),
    ("how many clients were billed", "select count(client_id) from bill", [(3,)]),
    ("second biggest bill", "select total from bill order by total desc limit 2", [(6,)]),
    ("units per song id as a % of all", "select song_id, 100 * sum(units) / sum(units) from line group by song_id", [(1, 50), (2, 50)]),
    ("share of client 1", "select 100.0 * sum(total) / (select sum(total) from bill where client_id = 1) from bill where client_id = 1", [(70,)]),
    ("clients of 2024 but not 2025", f"select distinct client_id from bill where {YEAR} = '2024' and {YEAR} != '2025'", [(2,), (3,)]),
    ("clients of both 2024 and 2025", f"select distinct client_id from bill where {YEAR} = '2024' and {YEAR} = '2025'", [(1,)]),
]  # fmt: skip


@pytest.mark.parametrize("dialect", ["sqlite", "postgres", "mysql", "duckdb"])
def test_the_rows_come_out_right_and_the_answer_says_why(make_db, tmp_path, request, dialect):
    location = path = make_db(SCHEMA)
    if dialect != "sqlite":
        is_file = dialect == "duckdb"
        location = (
            str(tmp_path / "x.duckdb") if is_file else request.getfixturevalue(f"{dialect}_url")
        )
        copy_database(path, location, dialect)
    replies = {}
    db, _ = scripted(location, lambda _: compact(replies["next"], "bill()"), traits=COMPACT, without=["roles"])  # fmt: skip
    with db:
        for question, replies["next"], rows in CASES:
            answer = db.ask(question)
            assert sorted(comparable(answer.rows)) == rows, (question, answer)
            assert answer.message and answer.confirmed, (question, answer)


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("clients per staff id", "select staff_id, count(*) from client group by staff_id"),
        ("clients per staff, by their ids", "select staff_id, count(*) from client group by staff_id"),
        ("bills that are not over 6", "select count(*) from bill where total <= 6"),
        ("bills of 16 or more with a fee over 6", "select count(*) from bill where total >= 16 and fee > 6"),
        ("who was billed, by date", "select client.name from client join bill on bill.client_id = client.id order by bill.day"),
        ("the price of each line", "select line.price from line join bill on line.bill_id = bill.id"),
        ("bills at or above 6", "select count(*) from bill where total >= 6"),
        ("visits by full name", f"select fan.last_name, count(*) {VISITS} group by fan.first_name, fan.last_name"),
        ("our first bill of last year", "select total from bill order by day desc limit 1"),
        ("his first name and newest bill", "select total from bill order by day desc limit 1"),
        ("bills of a client like its staff", "select id from bill as b where client_id in (select id from client where staff_id = b.fee)"),
        ("are there duplicate bill ids", "select id from bill group by id having count(*) > 1"),
        ("how much did client 1 pay on each bill", "select total from bill where client_id = 1"),
        ("how many client bills are there", "select count(client_id) from bill"),
        ("songs over 5000 ms", "select title from song where milliseconds > 5000"),
        ("length in minutes", "select milliseconds / 60000.0 from song"),
        ("average length of listings", "select avg(song.milliseconds) from listing join song on listing.song_id = song.id"),
        ("how much playing time did we sell", "select sum(song.milliseconds) from line join song on line.song_id = song.id"),
        ("bills before Q2 2024", "select count(*) from bill where day < '2024-04-01'"),
        ("total by month for the last quarter", f"select {MONTH}, sum(total) from bill group by {MONTH}"),
        ("fees from song 1", f"select sum(bill.fee) {LINES} where line.song_id = 1"),
    ],
)  # fmt: skip
def test_what_may_be_meant_is_left_alone(make_db, question, sql):
    db, _ = scripted(make_db(SCHEMA), compact(sql, "bill()"), traits=COMPACT, without=["roles"])
    assert db.ask(question).sql == sql


@pytest.mark.parametrize(
    ("first", "follow_up", "period"),
    [
        (f"{MONTH} = '2024-01'", "the month before?", "'2023-12'"),
        (f"{MONTH} = '2024-02'", "and the month after that", "'2024-03'"),
        (f"{YEAR} = '2024'", "What about the year after?", "'2025'"),
        ("day = '2024-03-01'", "the day before", "'2024-02-29'"),
    ],
)
def test_a_step_in_time_moves_the_last_query(make_db, first, follow_up, period):
    sql = f"select sum(total) from bill where {first}"
    replies = compact(sql, "bill()"), compact("select day from bill", "bill()")
    db, _ = scripted(make_db(SCHEMA), *replies, traits=COMPACT, without=["roles", "values"])
    talk = db.conversation()
    talk.ask("takings then")
    assert talk.ask(follow_up).sql == f"{sql.rpartition(' = ')[0]} = {period}"


@pytest.mark.parametrize(
    ("sql", "doubt"),
    [
        ("select name from client group by id order by count(*) desc limit 1", "every count is 1"),
        (f"select count(*) {LINES} group by line.id", "one row of line"),
        (f"select bill.total {LINES} where line.id is null", "line.id is a primary key"),
        ("select count(*) from bill except select count(*) from line", "two counts"),
        (f"select bill.id, count(*) {LINES} group by bill.id", None),
        ("select bill.id from bill left join line on line.bill_id = bill.id where line.id is null", None),
        ("select total from bill where id is not null", None),
    ],
)  # fmt: skip
def test_a_query_whose_form_decides_its_outcome_is_doubted(make_db, sql, doubt):
    db, _ = scripted(make_db(SCHEMA), compact(sql, "bill()"), traits=COMPACT, without=["roles"])
    answer = db.ask("the busiest")
    assert answer.confirmed == (doubt is None)
    assert (doubt or "") in answer.message


@pytest.mark.parametrize(
    ("follow_up", "count"), [("only those of 7 or more", 1), ("only those, or any of 4 or more", 3)]
)
def test_a_follow_up_that_narrows_never_adds_rows(make_db, follow_up, count):
    first = "select count(*) from bill where client_id = 1"
    second = f"{first} or total >= {7 if count == 1 else 4}"
    replies = compact(first, "bill()"), compact(second, "bill()")
    talk = scripted(make_db(SCHEMA), *replies, traits=COMPACT, without=["roles"])[0].conversation()
    talk.ask("bills of client 1")
    assert talk.ask(follow_up).rows == [[count]]


def test_a_quarter_is_called_one(make_db):
    reply = compact(f"select {MONTH}, sum(total) from bill group by {MONTH}", "bill()")
    db, _ = scripted(make_db(SCHEMA), reply, traits=COMPACT, without=["roles"])
    answer = db.ask("2024 total by quarter")
    assert answer.columns[0] == "quarter"
    assert "for each quarter number of the day" in answer.account


def test_a_code_keeps_its_leading_zeros(make_db):
    reply = compact("select id from cover where code = 007", "cover()")
    db, _ = scripted(make_db(SCHEMA), reply, traits=COMPACT, without=["roles"])
    assert db.ask("cover 007").rows == [[1]]


def test_a_taught_measure_is_summed_over_lines_too(make_db):
    reply = compact(f"select sum(bill.net_take) {LINES} where line.song_id = 1", "bill()")
    db, _ = scripted(make_db(SCHEMA), reply, traits=COMPACT, without=["roles"])
    db.teach(term="net take", sql="sum(total) / 2")
    assert db.ask("net take of song 1").rows == [[4]]
