import pytest

from sqlparley.sql import guard
from sqlparley.sql.roles import RoleState, compact_roles, declared_state, role_state


@pytest.mark.parametrize(
    ("sql", "bits"),
    [
        ("SELECT name FROM singer", "1000000000"),
        ("SELECT name FROM singer WHERE age > 30 ORDER BY age", "1010100000"),
        (
            "SELECT s.name FROM singer s JOIN song g ON g.sid = s.id "
            "GROUP BY s.id HAVING count(*) > 1",
            "1111000000",
        ),
        ("SELECT name FROM singer WHERE id NOT IN (SELECT sid FROM song)", "1010000001"),
        (
            "SELECT id FROM singer EXCEPT SELECT sid FROM song WHERE year IN (2020, 2021)",
            "1010001010",
        ),
        ("SELECT 'order by' FROM singer, song", "1100000000"),
        ("SELECT DISTINCT max(age) FROM singer LIMIT 1", "1000000000"),
        ("SELECT a FROM t JOIN u ON t.a = u.a", "1100000000"),
        ("SELECT a FROM t UNION ALL SELECT a FROM u ORDER BY a", "1000110000"),
        ("WITH c AS (SELECT a FROM t GROUP BY a) SELECT * FROM c INTERSECT SELECT 1", "1001000100"),
        ("SELECT a FROM t WHERE NOT (a IN (1, 2))", "1010000001"),
        ("SELECT rank() OVER (ORDER BY a), sum(a) FILTER (WHERE a > 1) FROM t", "1000000000"),
    ],
)
@pytest.mark.parametrize("dialect", ["sqlite", "postgres"])
def test_role_state(sql: str, bits: str, dialect: str) -> None:
    assert role_state(guard.check(sql, dialect)).bits == bits


@pytest.mark.parametrize(
    ("sql", "names"),
    [
        ("select a from t, u", "select"),
        ("select a from t join u on t.a = u.a", "select, join"),
        ("select a from t join u", "select, join"),
        ("select a from t natural join u", "select, join"),
        ("select a from t where a in (1, 2) and b not in (3)", "select, condition"),
        ("select a from t where a in (select a from u)", "select, condition, in"),
        ("select a from t where a not in (select a from u)", "select, condition, not in"),
        ("select rank() over (order by a) from t", "select, order"),
    ],
)
def test_the_embedded_models_roles(sql: str, names: str) -> None:
    assert ", ".join(compact_roles(guard.check(sql, "sqlite")).names) == names


@pytest.mark.parametrize(
    ("text", "bits"),
    [
        ("propose: t(a)\nroles: select, join, condition\nsql: select a from t", "1110000000"),
        ("Plan: filter, then sort.\n**Role-State:** `1010100000`", "1010100000"),
        ("Role-State: [1, 0, 1, 0, 0, 0, 0, 0, 0, 1]", "1010000001"),
        ("<role_state>SELECT + WHERE + NOT_IN</role_state>", "1010000001"),
        ('{"roles": ["select", "group by"], "sql": "select 1"}', "1001000000"),
        ('{"roles": "select, order", "sql": "select 1"}', "1000100000"),
        ("roles: select\nOn second thought:\nroles: select, order", "1000100000"),
        ("select, not in", "1000000001"),
        ("1100000000", "1100000000"),
    ],
)
def test_a_declared_state_is_read(text: str, bits: str) -> None:
    assert declared_state(text) == RoleState(bits)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "roles:",
        "roles: 101",
        "roles: 10100000001",
        "roles: admin",
        "select a from t order by a",
    ],
)
def test_other_text_declares_nothing(text: str) -> None:
    assert declared_state(text) is None


def test_changes_between_states() -> None:
    before, after = RoleState("1010100000"), RoleState("1011000000")
    assert before.changes_to(after) == ("+group", "-order")
    assert before.changes_to(before) == ()
