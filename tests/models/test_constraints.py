"""Which starts of a reply keep to the schema."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlparley.models.embedded.constraints import Constraint
from sqlparley.sql.spelling import quote

PETS = Constraint({"pet": ("id", "name", '"full name"'), '"pet owner"': ("id",)})
HEAD = "propose: pet(name)\nroles: select\nsql: "


@pytest.mark.parametrize(
    ("text", "is_allowed"),
    [
        ("refuse", True),
        ("propose: pe", True),
        ("propose: dog", False),
        ("propose: pet(nam", True),
        ("propose: pet(nam)", False),
        ('propose: pet(id, "full n', True),
        ('propose: pet(), "pet owner"(name', False),
        (HEAD + "select pet.na", True),
        (HEAD + "select pet.na from", False),
        (HEAD + 'select "pet owner".name', False),
        (HEAD + "select t1.anything from pet as t1", True),
        (HEAD + "select pet.id from pet where pet.name = 'pet.age'", True),
    ],
)
def test_a_start_is_allowed_if_its_names_can_still_come_right(text, is_allowed):
    assert PETS.allows(text) == is_allowed


def test_a_reply_may_not_end_inside_a_name():
    assert not PETS.allows(HEAD + "select pet.na", is_whole=True)
    assert PETS.allows(HEAD + "select pet.name", is_whole=True)


names = st.text("ab_ é\"'.,()1", min_size=1, max_size=6).map(quote)


@given(st.dictionaries(names, st.lists(names, min_size=1, max_size=3), min_size=1, max_size=3))
def test_every_start_of_a_right_reply_is_allowed(schema):
    proposal = ", ".join(f"{table}({', '.join(columns)})" for table, columns in schema.items())
    shown = ", ".join(f"{table}.{c}" for table, columns in schema.items() for c in columns)
    reply = f"propose: {proposal}\nroles: select\nsql: select {shown}"
    constraint = Constraint(schema)
    assert [reply[:n] for n in range(len(reply)) if not constraint.allows(reply[:n])] == []
    assert constraint.allows(reply, is_whole=True)
