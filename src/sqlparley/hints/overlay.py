"""A database as the embedded model sees it: in SQLite's dialect, and with the terms' columns."""

from sqlparley.database.engine import Limits
from sqlparley.database.snapshot import FEW, PROBE_SECONDS, Sample, Snapshot
from sqlparley.errors import QueryError
from sqlparley.hints import fragments
from sqlparley.hints.briefing import Briefing
from sqlparley.hints.terms import Term
from sqlparley.sql.catalog import Column, Table
from sqlparley.sql.spelling import spell
from sqlparley.text import fold

ROWS_SAMPLED = 2000
SAMPLES = {"filter": Sample("bool"), "measure": Sample("real"), "period": Sample("int")}


class Overlay(Snapshot):
    def __init__(self, stored: Snapshot, briefing: Briefing) -> None:
        self.engine, self.version, self.warnings = stored.engine, stored.version, stored.warnings
        self.catalog, self._stored = briefing.written, stored
        self._virtual = {(t.table.name, t.name): self._sample(t) for t in briefing.terms}

    def samples(self, table: Table) -> dict[str, Sample]:
        virtual = {name: s for (owner, name), s in self._virtual.items() if owner == table.name}
        return self._stored.samples(self._real(table)) | virtual

    def spellings(self, table: Table, column: Column, text: str) -> list[str] | None:
        if sample := self._virtual.get((table.name, column.name)):
            return [value for value in sample.values if fold(str(value)) == fold(text)] or None
        return self._stored.spellings(self._real(table), column, text)

    def _real(self, table: Table) -> Table:
        return self._stored.catalog.table(table.name) or table

    def _sample(self, term: Term) -> Sample:
        """A bucket's values have to be looked up."""
        if term.kind != "bucket":
            return SAMPLES[term.kind]
        catalog = self._stored.catalog
        sql = spell(fragments.as_query(term.fragment, catalog).limit(ROWS_SAMPLED), catalog.dialect)
        try:
            rows = self.engine.execute(sql, Limits(PROBE_SECONDS, ROWS_SAMPLED)).rows
        except QueryError:
            rows = []
        values = [value for (value,) in rows if value is not None]
        if values and not isinstance(values[0], str):
            return Sample("int" if isinstance(values[0], int) else "real")
        texts = tuple(text for text in dict.fromkeys(map(str, values)) if text.isprintable())
        return Sample("text", texts, repeats=True, few=len(texts) <= FEW)
