"""What a query does, in one line of plain English, for someone who cannot read SQL.

No filter is left out, and what cannot be put in words is quoted as SQL, in backticks.
"""

from itertools import islice

from sqlglot import exp

from sqlparley.sql.account.conditions import condition
from sqlparley.sql.account.queries import query
from sqlparley.sql.account.teller import Teller
from sqlparley.sql.account.values import value
from sqlparley.sql.catalog import Catalog
from sqlparley.text import visible

LONGEST = 600
MOST_NODES = 2000
CUT_SHORT = "… (cut short: the query does more than this)."
TOO_LONG = "A query too long to put in words."


def account(tree: exp.Expr, catalog: Catalog) -> str:
    if next(islice(tree.walk(), MOST_NODES, None), None):
        return TOO_LONG
    try:
        text = Teller(tree, catalog, value, condition, query).query(tree)
    except RecursionError:
        return TOO_LONG
    text = visible(text).replace("\n", "\\n").replace("\t", "\\t")
    text = text[0].upper() + text[1:]
    return f"{text}." if len(text) < LONGEST else text[: LONGEST - len(CUT_SHORT)] + CUT_SHORT
