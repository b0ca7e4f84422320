"""The turns of named conversations."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "turns",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("database", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("conversation", sa.Text, nullable=False),
        sa.Column("asked_at", sa.DateTime, nullable=False),
        sa.Column("question", sa.Text, nullable=False),
        sa.Column("sql", sa.Text),
        sa.Column("standalone", sa.Text, nullable=False),
        sa.Column("probabilities", sa.JSON, nullable=False),
        sa.Column("anchor", sa.Integer),
        sa.Column("doubtful", sa.Boolean, nullable=False),
        sa.Column("accepted", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("turns_by_conversation", "turns", ["database", "owner", "conversation"])
