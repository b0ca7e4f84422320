import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlparley.agent.actions import Confirm, Unusable
from sqlparley.agent.general_replies import parse_reply
from sqlparley.models.protocol import Reply

QUERIES = [
    "SELECT name FROM t WHERE city = 'a; b'",
    "select count(*)\nfrom t\nwhere a > 1",
    "WITH a AS (SELECT 1 x), b AS (SELECT x FROM a)\nSELECT * FROM b",
    "(SELECT a FROM t) UNION (SELECT a FROM u)",
    "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY a) FROM t",
    'SELECT "unit price" FROM "order"',
]
WRAPPERS = [
    "{}",
    "```sql\n{}\n```",
    "```\n{}\n```",
    "```SQLite\r\n{}\r\n```",
    "```sql {}```",
    "`{}`",
    '"{}"',
    "SQLQuery: {}",
    "SQLQuery: {}\nSQLResult: [(7,)]\nAnswer: seven",
    "I can help with that. To select the rows, go with this:\n\n{}\n\nThis works with any data.",
    "Here it is:\n{}\nThis query counts the rows.",
    "<think>SELECT 1 FROM draft</think>\n{}",
    "maybe ```sql\nSELECT 1 FROM draft\n```</think>```sql\n{}\n```",
    "```sql\nSELECT 1 FROM draft\n```\nBetter:\n```sql\n{}\n```\nResult:\n```\nname\n7\n```",
    "```sql\n{}\n```\n```python\nimport os\n```",
    "<answer>{}</answer>",
    "<action>confirm_answer</action>\n<answer>\n```sql\n{}\n```\n</answer>",
]


def parse(text, complete=True):
    return parse_reply(Reply(text, complete), "sqlite")


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("sql", QUERIES)
def test_a_wrapped_query_is_recovered_whole(sql, wrapper):
    assert parse(wrapper.format(sql)) == Confirm(sql)


@pytest.mark.parametrize(
    ("text", "sql"),
    [
        ("SELECT a FROM t; That lists them.", "SELECT a FROM t;"),
        ("SELECT a FROM t\n\nWHERE b = 1", "SELECT a FROM t\n\nWHERE b = 1"),
        ("SELECT a FROM t WHERE\n\nb = 1", "SELECT a FROM t WHERE\nb = 1"),
        ("SELECT 1; SELECT 2", "SELECT 1; SELECT 2"),
        ("Use the query select a from t where b = 1", "select a from t where b = 1"),
        (
            "SELECT a FROM t WHERE b > <x> OR c IN (SELECT c FROM u)",
            "SELECT a FROM t WHERE b > <x> OR c IN (SELECT c FROM u)",
        ),
    ],
)
def test_a_bare_query_ends_where_the_sql_does(text, sql):
    assert parse(text).sql.split() == sql.split()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "There are 42 customers.",
        "Please select a table first.",
        "<think>SELECT 1 FROM draft",
        "```sql\nSELECT a FROM t",
        "```python\nopen('marker', 'w')\n```",
        "<action>dance</action>",
        "<action>generate_sql</action><tool_call>{broken</tool_call>",
        '<action>propose_schema</action><schema>{"tables": "t"}</schema>',
    ],
)
def test_no_usable_sql(text):
    assert isinstance(parse(text), Unusable)


def test_a_reply_that_was_cut_off_is_unusable_though_it_parses():
    assert isinstance(parse("SELECT a FROM t", complete=False), Unusable)


def test_an_action_that_was_closed_before_the_cut_is_whole():
    opening = "<action>confirm_answer</action><answer>SELECT a FROM t"
    assert parse(opening + "</answer> and then", complete=False) == Confirm("SELECT a FROM t")
    assert isinstance(parse(opening, complete=False), Unusable)


FRAGMENTS = [*QUERIES, "```", "```sql\n", "<think>", "</think>", "<answer>", "<schema>", "{", "}"]
FRAGMENTS += ["<action>propose_schema</action>", "<action>generate_sql</action>", '"', "\n", ";"]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5)).map("".join))
def test_any_reply_gives_an_action_and_no_word_of_sql_is_invented(text):
    action = parse(text)
    assert all(word in text for word in getattr(action, "sql", "").split())
