"""Foreign keys that nobody declared, read from names and types alone.

A wrong key gives a wrong answer that looks right, so a column with two readings gets none.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import islice

from sqlparley.sql.catalog import Catalog, Column, ForeignKey, Table
from sqlparley.text import words

CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z])")
KEY_WORDS = frozenset(
    {"code", "fk", "guid", "id", "key", "nbr", "no", "num", "number", "pk", "ref", "sk", "uuid"}
)
# Natural keys that mean the same in every table.
STANDARD_KEYS = frozenset({"asin", "ean", "iban", "isbn", "isin", "sku", "upc", "vin"})
TABLE_PREFIXES = frozenset({"d", "dim", "lkp", "lookup", "raw", "ref", "stg", "t", "tb", "tbl"})
# `external_order_id` is another system's number for an order.
OUTSIDE_WORDS = frozenset({"ext", "external", "legacy", "old", "remote", "source", "stripe"})
SELF_WORDS = frozenset({"next", "parent", "previous"})
IRREGULAR = {"children": "child", "men": "man", "people": "person", "women": "woman"}
TYPE_FAMILIES = {
    "time": ("date", "time"),
    "number": ("int", "num", "dec", "real", "doub", "floa", "serial"),
    "text": ("char", "text", "clob", "string", "uuid"),
}
LONGEST_PREFIX = 4

Name = tuple[str, ...]


@dataclass(frozen=True)
class Target:
    table: str
    column: Column


def with_inferred_keys(catalog: Catalog) -> Catalog:
    return replace(catalog, foreign_keys=(*catalog.foreign_keys, *infer_keys(catalog)))


def infer_keys(catalog: Catalog) -> list[ForeignKey]:
    """In a schema that mostly declares its keys, only a table's exact name is evidence enough,
    and a key's usual names count only in a table that declares none."""
    targets = Targets(catalog.tables)
    keyed = sum(bool(catalog.keys_of(table.name)) for table in catalog.tables)
    is_declaring = 2 * keyed > len(catalog.tables)
    taken = {(key.child, name) for key in catalog.foreign_keys for name in key.child_columns}
    joined = {frozenset((key.child, key.parent)) for key in catalog.foreign_keys}
    declaring = {key.child for key in catalog.foreign_keys} if is_declaring else set()
    found = []
    for table in catalog.tables:
        for column in table.columns:
            target = targets.labelled(table, column)
            if not target and table.name not in declaring:
                target = targets.of(table, column, loosely=not is_declaring)
            if (
                target
                and (table.name, column.name) not in taken
                and frozenset((table.name, target.table)) not in joined
                and _comparable(column, target.column)
            ):
                key = ForeignKey(table.name, (column.name,), target.table, (target.column.name,))
                found.append(key)
    return found


class Targets:
    """Each table's identifying column, under every name by which another table may mean it."""

    def __init__(self, tables: tuple[Table, ...]) -> None:
        self._names = {table.name: _name(table.stored_name) for table in tables}
        self._schemas = {table.name: table.schema for table in tables}
        self._tables = {table.name: table for table in tables}
        self._own: dict[str, Column] = {}
        self._by_table: dict[str, list[Target]] = defaultdict(list)
        self._by_column: dict[str, list[Target]] = defaultdict(list)
        firsts = Counter(name[0] for name in self._names.values() if len(name) > 1)
        prefixes = TABLE_PREFIXES | {
            word for word, count in firsts.items() if count > max(2, len(tables) / 2)
        }
        for table in tables:
            name = self._names[table.name]
            if column := _identifier(table, name):
                self._own[table.name] = column
                target = Target(table.name, column)
                self._by_table[_thing(name)].append(target)
                if len(name) > 1 and name[0] in prefixes:
                    self._by_table[_thing(name[1:])].append(target)
                if _is_telling(_name(column.name)):
                    self._by_column["".join(words(column.name))].append(target)

    def of(self, table: Table, column: Column, *, loosely: bool) -> Target | None:
        name = _name(column.name)
        subject = _subject(name)
        is_own = self._own.get(table.name) is column
        found = self._named(table, subject, column) if subject else []
        if not found and loosely and not is_own:
            found = self._by_column.get("".join(name), []) or self._in_role(table, name, column)
        found = [target for target in found if self._is_beside(target, table)] or found
        if len(found) != 1:
            return None
        if found[0].table == table.name and (is_own or SELF_WORDS.isdisjoint(subject)):
            return None
        # An own key points elsewhere only from a table that extends another, as user_profile does.
        own, other = _thing(self._names[table.name]), _thing(subject)
        extends = loosely and own != other and own.startswith(other)
        return found[0] if extends or not is_own else None

    def labelled(self, table: Table, column: Column) -> Target | None:
        """`airline integer` stands for a row of airlines, if airlines are known by a text.

        That is not so of `rating` beside ratings, or of a count such as `airlines`.
        """
        if "int" not in column.type.lower() or column.name.lower().endswith("s"):
            return None
        name = _name(column.name)
        found = self._nearest(_thing(name), table)
        if len(found) != 1 or found[0].table == table.name or self._own.get(table.name) is column:
            return None
        columns = self._tables[found[0].table].columns
        labels = [c for c in columns if _name(c.name) in (name, ("name",), (*name, "name"))]
        return found[0] if any(_family(label) == "text" for label in labels) else None

    def _named(self, table: Table, subject: Name, column: Column) -> list[Target]:
        """From shop_orders, `customer` is customers or shop_customers."""
        own = self._names[table.name]
        prefixes = [own[:size] for size in range(min(len(own), LONGEST_PREFIX) + 1)]
        things = dict.fromkeys(_thing((*prefix, *subject)) for prefix in prefixes)
        found = [target for thing in things for target in self._nearest(thing, table)]
        others = [target for target in found if target.table != table.name]
        found = [target for target in others or found if _same_kind_of_key(column, target.column)]
        return [t for t in found if t.column.name.lower() == column.name.lower()] or found

    def _nearest(self, thing: str, table: Table) -> list[Target]:
        """Three are enough to see a tie. Each schema may have its own table of one name."""
        named = self._by_table.get(thing, [])
        return list(islice((t for t in named if self._is_beside(t, table)), 3)) or named[:3]

    def _is_beside(self, target: Target, table: Table) -> bool:
        return self._schemas[target.table] == table.schema

    def _in_role(self, table: Table, name: Name, column: Column) -> list[Target]:
        """billing_address_id, home_team_id, parent_id."""
        subject = _subject(name)
        if subject == ("parent",) and (own := self._own.get(table.name)):
            return [Target(table.name, own)]
        if len(subject) < 2 or not OUTSIDE_WORDS.isdisjoint(subject):
            return []
        for start in range(1, len(subject)):
            found = self._named(table, subject[start:], column)
            if found := found or self._by_column.get("".join(name[start:]), []):
                return found
        return []


def _name(text: str) -> Name:
    return tuple(words(CAMEL_CASE.sub(" ", text)))


def _subject(name: Name) -> Name:
    """What a key column is about: (customer,) for fk_customer_id. Empty if it is no key's name."""
    if len(name) == 1 and len(name[0]) > 4 and name[0].endswith("id"):
        name = (name[0][:-2], "id")
    subject = name[1:] if name[:1] in (("fk",), ("id",), ("ref",)) else name
    while subject and subject[-1] in KEY_WORDS:
        subject = subject[:-1]
    return subject if subject != name else ()


def _thing(name: Name) -> str:
    """The same for category and categories, and for order_item and orderitems."""
    parts = (IRREGULAR.get(word, word) for word in name)
    return "".join(re.sub(r"(?<=..)[es]+$", "", part).replace("y", "i") for part in parts)


def _identifier(table: Table, name: Name) -> Column | None:
    """The primary key; without one, as after an import from CSV, the column named as if it were."""
    keys = [column for column in table.columns if column.primary_key]
    if not keys:
        things = {_thing(name), _thing(name[1:]) if name[:1] and name[0] in TABLE_PREFIXES else ""}
        named = [c for c in table.columns if _thing(_subject(_name(c.name))) in things - {""}]
        keys = [column for column in table.columns if column.name.lower() == "id"]
        keys = keys or [c for c in named if c.name.lower().endswith("id")] or named
    return keys[0] if len(keys) == 1 else None


def _is_telling(name: Name) -> bool:
    """Two tables share `id`, `name` or `year` by chance, and `cust_no` or `isbn` on purpose."""
    if len(name) == 1:
        return name[0] in STANDARD_KEYS or (name[0].endswith("id") and name[0] not in KEY_WORDS)
    return bool(_subject(name)) and _subject(name) not in (("row",), ("record",))


def _same_kind_of_key(child: Column, parent: Column) -> bool:
    """order_number and country_code are seldom what orders.id and countries.id hold."""
    own, other = child.name.lower(), parent.name.lower()
    return not (
        own.endswith(("code", "no", "num", "number", "uuid")) and _name(other)[-1:] == ("id",)
    )


def _comparable(child: Column, parent: Column) -> bool:
    families = _family(child), _family(parent)
    return None in families or families[0] == families[1]


def _family(column: Column) -> str | None:
    kind = column.type.lower()
    return next((f for f, parts in TYPE_FAMILIES.items() if any(p in kind for p in parts)), None)
