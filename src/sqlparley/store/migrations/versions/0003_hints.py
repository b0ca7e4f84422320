"""The Hint Bank: its versions, and each state of each hint."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "hint_versions",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("made_at", sa.DateTime, nullable=False),
        sa.Column("database", sa.Text, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
    )
    op.create_table(
        "hint_states",
        sa.Column("version", sa.Integer, sa.ForeignKey("hint_versions.number"), primary_key=True),
        sa.Column("hint", sa.Text, primary_key=True),
        sa.Column("database", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("replaced_in", sa.Integer),
        sa.Column("body", sa.Text),
    )
    op.create_index("hint_states_by_hint", "hint_states", ["hint", "replaced_in"])
