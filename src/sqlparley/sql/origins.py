"""What a column is, also when it comes through a subquery or a CTE."""

from dataclasses import dataclass

from sqlglot import exp

from sqlparley.sql.catalog import Catalog, Column
from sqlparley.sql.scopes import Scopes, Source


@dataclass(frozen=True)
class Field:
    """One column of a source: a stored one, or the item at a place in a SELECT's list."""

    identifier: exp.Identifier
    definition: Column | tuple[exp.Select, int] | None


class Origins(Scopes):
    def __init__(self, tree: exp.Expr, catalog: Catalog) -> None:
        super().__init__(tree, catalog)
        self._fields: dict[Source, list[Field]] = {}

    def fields(self, source: Source) -> list[Field]:
        """Empty if they are unknown."""
        if source not in self._fields:
            self._fields[source] = []  # for a CTE that reads itself
            self._fields[source] = self._read_fields(source)
        return self._fields[source]

    def origin(self, column: exp.Column) -> tuple[Source, Field] | None:
        for source in filter(None, [self.source(column)] if column.table else self.visible(column)):
            fields = [f for f in self.fields(source) if _is_called(f.identifier, column.name)]
            if fields:
                return source, max(fields, key=lambda field: field.identifier.name == column.name)
        return None

    def outputs(self, query: exp.Expr) -> list[Field]:
        select = next(iter(arms(query)), None)
        if select is None:
            return []
        fields: list[Field] = []
        for place, item in enumerate(select.expressions):
            if item.is_star:
                fields += [field for _, field in self.starred(item, select)]
            elif isinstance(item, exp.Column) and (origin := self.origin(item)):
                fields.append(Field(origin[1].identifier, (select, place)))
            else:
                name = item.args.get("alias") or exp.to_identifier(item.output_name)
                fields.append(Field(name, (select, place)))
        return fields

    def starred(self, star: exp.Expr, select: exp.Select) -> list[tuple[Source, Field]]:
        """A column that USING or NATURAL joins on stands once."""
        if isinstance(star, exp.Column):
            source = self.source(star)
            return [(source, field) for field in self.fields(source)] if source else []
        found: list[tuple[Source, Field]] = []
        for source in self.sources(select):
            join = source.node.parent
            shared = [name.name for name in join.args.get("using") or []] if join else []
            if isinstance(join, exp.Join) and join.method == "NATURAL":
                shared = [field.identifier.name for _, field in found]
            found += [
                (source, field)
                for field in self.fields(source)
                if not any(_is_called(field.identifier, name) for name in shared)
            ]
        return found

    def _read_fields(self, source: Source) -> list[Field]:
        if source.table:
            return [Field(exact(column.name), column) for column in source.table.columns]
        defined = self.cte(source.node) or source.node
        fields = self.outputs(defined.this) if isinstance(defined, exp.CTE | exp.Subquery) else []
        alias = defined.args.get("alias")
        names = alias.columns if isinstance(alias, exp.TableAlias) else []
        definitions = [field.definition for field in fields] + [None] * len(names)
        return [*map(Field, names, definitions), *fields[len(names) :]]


def exact(name: str) -> exp.Identifier:
    """A name whose letter case no engine may fold."""
    return exp.Identifier(this=name, quoted=True)


def arms(query: exp.Expr) -> list[exp.Select]:
    """The SELECTs whose rows a query returns: itself, or those of a UNION and the like."""
    found, pending = [], [query]
    while pending:
        node = pending.pop()
        if isinstance(node, exp.Select):
            found.append(node)
        elif isinstance(node, exp.SetOperation):
            pending += [node.expression, node.this]
        elif isinstance(node, exp.Subquery | exp.Paren):
            pending.append(node.this)
    return found


def _is_called(identifier: exp.Identifier, name: str) -> bool:
    return identifier.name.lower() == name.lower()
