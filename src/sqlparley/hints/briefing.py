"""What one turn is told of the Hint Bank, and what becomes of its query."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from sqlparley.hints import expansion, fragments, placing, syntax
from sqlparley.hints.explained import Said
from sqlparley.hints.recall import Recall, Use
from sqlparley.hints.terms import Term, as_terms, with_columns
from sqlparley.hints.triggers import trigger_key
from sqlparley.sql import guard
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.names import used_schema
from sqlparley.sql.spelling import spell
from sqlparley.sql.translation import translate
from sqlparley.text import words
from sqlparley.vocabulary import stems


@dataclass(frozen=True)
class Finished:
    sql: str
    """In the engine's dialect."""
    tree: exp.Expr
    uses: tuple[Use, ...]
    missing: tuple[Use, ...]
    """Terms that the question says, and that the query does not hold."""

    @property
    def doubts(self) -> list[str]:
        return [f"The query does not follow the hint {use}." for use in self.missing]


@dataclass(frozen=True)
class Briefing:
    catalog: Catalog
    """The database's own."""
    is_compact: bool = False
    """The model writes SQLite's dialect, and is shown terms as columns."""
    terms: Sequence[Term] = ()
    advice: Sequence[Use] = ()
    syntax: Sequence[Use] = ()

    @property
    def uses(self) -> list[Use]:
        return [*(term.use for term in self.terms), *self.advice]

    @property
    def tables(self) -> dict[str, list[str]]:
        """What the model has to be shown of the schema."""
        if self.is_compact:
            return {
                t.table.name: [u.name for u in self.terms if u.table is t.table] for t in self.terms
            }
        queries = (fragments.as_query(term.fragment, self.catalog) for term in self.terms)
        return {t: c for query in queries for t, c in used_schema(query, self.catalog).items()}

    @cached_property
    def written(self) -> Catalog:
        """The catalog that the model's queries are read against."""
        return with_columns(self.catalog, self.terms, "sqlite") if self.is_compact else self.catalog

    @cached_property
    def native(self) -> Catalog:
        return with_columns(self.catalog, self.terms, self.catalog.dialect)

    def reworded(self, question: str) -> str:
        """Each term spelt as its column is, so that "FY24" reads "fiscal year 2024"."""
        return self._with_terms(question, _spelt_out)

    def plainly(self, question: str) -> str:
        """For the linker, which must not take a term's words for stored values."""
        return self._with_terms(question, _as_its_table)

    def _with_terms(self, question: str, wording: Callable[[Term, str], str]) -> str:
        for term in reversed(self.terms) if self.is_compact else ():
            if mention := term.use.mention:
                year = mention.year if term.kind == "period" else None
                text = wording(term, question[mention.start : mention.end])
                text = " ".join(filter(None, (mention.between, text, str(year or ""))))
                end = mention.year_end if year else mention.end
                question = question[: mention.start] + text + question[end:]
        return question

    def amended(self, tree: exp.Expr, said: str) -> tuple[exp.Expr, list[Use]]:
        """With the terms in place, and without what the engine is known to refuse."""
        tree = tree.copy()
        rewrites = syntax.rewrite(tree, self.syntax, self.written)
        if self.is_compact and self.terms:
            placing.place(tree, self.terms, self.written, Said(said, {}))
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
        if self.is_compact and (held or dialect != "sqlite"):
            tree = guard.check(sql, dialect)
        missing = (term.use for term in self.terms if term.is_said and term not in held)
        return Finished(sql, tree, (*(term.use for term in held), *self.advice), tuple(missing))


def brief(uses: Sequence[Use], recall: Recall, catalog: Catalog, *, compact: bool) -> Briefing:
    advice = [use for use in uses if use.strategy.kind == "advice"]
    rules = recall.syntax(catalog.dialect)
    return Briefing(catalog, compact, as_terms(uses, catalog), advice, rules)


def _spelt_out(term: Term, typed: str) -> str:
    trigger = term.use.hint.trigger
    is_exact = trigger_key("term", typed) == trigger_key("term", trigger)
    return typed if is_exact else " ".join(words(trigger))


def _as_its_table(term: Term, typed: str) -> str:
    is_thing = term.kind == "filter"
    return " ".join(stems(term.table.stored_name)) + "s" if is_thing else _spelt_out(term, typed)
