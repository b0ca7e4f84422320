"""What one turn is told of the Hint Bank, and what becomes of its query."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from sqlparley.hints import expansion, fragments, placing, syntax
from sqlparley.hints.recall import Recall, Use
from sqlparley.hints.terms import Term, as_terms, with_columns
from sqlparley.hints.wording import split
from sqlparley.sql import guard
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.names import used_schema
from sqlparley.sql.spelling import spell
from sqlparley.sql.translation import translate
from sqlparley.text import words

V = os.environ.get("V", "flag")


@dataclass(frozen=True)
class Finished:
    sql: str
    """In the engine's dialect."""
    uses: tuple[Use, ...]
    missing: tuple[Use, ...]
    """Terms that the question says, and that the query does not hold."""


@dataclass(frozen=True)
class Briefing:
    catalog: Catalog
    """The database's own."""
    is_compact: bool = False
    """The model writes SQLite's dialect, and is shown terms as columns."""
    terms: Sequence[Term] = ()
    advice: Sequence[Use] = ()
    syntax: Sequence[Use] = field(default=())

    @property
    def uses(self) -> list[Use]:
        return [*(term.use for term in self.terms), *self.advice]

    @property
    def tables(self) -> dict[str, list[str]]:
        """What the model has to be shown of the schema."""
        if self.is_compact:
            return {t.table.name: [u.name for u in self.terms if u.table is t.table] for t in self.terms}
        queries = (fragments.as_query(term.fragment, self.catalog) for term in self.terms)
        return {t: c for query in queries for t, c in used_schema(query, self.catalog).items()}

    def plainly(self, question: str) -> str:
        return self.reworded(question, True)

    @cached_property
    def written(self) -> Catalog:
        """The catalog that the model's queries are read against."""
        return with_columns(self.catalog, self.terms, "sqlite") if self.is_compact else self.catalog

    @cached_property
    def shown(self) -> Catalog:
        terms = [t for t in self.terms if V != "out" or t.kind != "filter" or not t.is_said]
        return with_columns(self.catalog, terms, "sqlite") if self.is_compact else self.catalog

    @cached_property
    def native(self) -> Catalog:
        return with_columns(self.catalog, self.terms, self.catalog.dialect)

    def reworded(self, question: str, linking: bool = False) -> str:
        if not self.is_compact:
            return question
        for term in reversed(self.terms):
            if mention := term.use.mention:
                end = mention.end
                text = " ".join(words(term.use.hint.trigger))
                if term.kind == "period" and mention.year:
                    text, end = f"{text} {mention.year}", mention.year_end
                elif term.kind == "filter" and (V == "out" or linking):
                    text = noun(term, self.catalog, question[end:])
                elif V == "under":
                    text = term.name
                elif V == "both" and term.kind == "filter":
                    text = f"{term.name} {noun(term, self.catalog, question[end:])}"
                elif not mention.between and split(question[mention.start:end])[0].stem == split(text)[0].stem:
                    continue
                question = f"{question[:mention.start]}{mention.between} {text}".strip().replace("  ", " ") + question[end:]
        return question

    def amended(self, tree: exp.Expr, said: str) -> tuple[exp.Expr, list[Use]]:
        """With the terms in place, and without what the engine is known to refuse."""
        tree = tree.copy()
        rewrites = syntax.rewrite(tree, self.syntax, self.written)
        if self.is_compact and self.terms:
            placing.place(tree, self.terms, self.written, said)
        return tree, rewrites

    def finish(self, sql: str, tree: exp.Expr) -> Finished:
        dialect = self.catalog.dialect
        if not self.is_compact:
            held = [term for term in self.terms if expansion.holds(tree, term, self.catalog)]
        elif held := [term for term in self.terms if term.columns_in(tree)]:
            tree = tree.copy()
            expansion.spell_out_years(tree, held, self.written)
            if dialect != "sqlite":
                tree = guard.check(translate(tree, self.native), dialect)
            expansion.expand(tree, held, self.native)
            sql = spell(tree, dialect)
        elif dialect != "sqlite":
            sql = translate(tree, self.catalog)
        missing = (term.use for term in self.terms if term.is_said and term not in held)
        return Finished(sql, (*(term.use for term in held), *self.advice), tuple(missing))


def brief(uses: Sequence[Use], recall: Recall, catalog: Catalog, *, compact: bool) -> Briefing:
    advice = [use for use in uses if use.strategy.kind == "advice"]
    rules = recall.syntax(catalog.dialect)
    return Briefing(catalog, compact, as_terms(uses, catalog), advice, rules)


def noun(term, catalog, after):
    names = {"".join(w.stem for w in split(t.stored_name)): t for t in catalog.tables}
    following = split(after)[:1]
    if following and following[0].stem in names:
        return ""
    last = split(term.use.hint.trigger)[-1].stem
    if last in names:
        return last + "s"
    f = term.fragment
    if isinstance(f, exp.In) and f.expressions and isinstance(f.this, exp.Column) and f.this.name.lower() not in ("name", "title"):
        from sqlparley.vocabulary import stems
        return "all " + " ".join(stems(f.this.name)) + "s"
    from sqlparley.vocabulary import stems
    return " ".join(stems(term.table.stored_name)) + "s"
