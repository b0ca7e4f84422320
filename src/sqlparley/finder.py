"""The Link step, kept up to date with the database. It needs no generator."""

from collections.abc import Iterable, Sequence

from sqlparley.database.engine import Engine
from sqlparley.database.snapshot import Snapshot
from sqlparley.errors import DatabaseError, ModelError
from sqlparley.linking.comments import Comments
from sqlparley.linking.groups import focus
from sqlparley.linking.linker import Linker
from sqlparley.linking.links import Links
from sqlparley.models.protocol import Model
from sqlparley.settings import Settings
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.names import Proposal

EARLIER_LINKED = 3
SMALL_SCHEMA = 90  # columns that any model is shown whole
TABLES_DESCRIBED = 4
NEED_EMBEDDINGS = ("sese", "sace", "gda", "trajectories")


class Finder:
    """Not for several threads at once."""

    def __init__(self, engine: Engine, settings: Settings) -> None:
        self.engine, self.settings = engine, settings
        self.warnings: list[str] = []
        self._snapshot: Snapshot | None = None
        self._comments = Comments(engine.identity)
        self._comments_version: object = None
        self._linker: Linker | None = None
        self._loaded = False

    def load(self) -> None:
        """Loads MiniLM, or else switches off the stages that need it."""
        if not self._loaded and any(map(self.settings.uses, NEED_EMBEDDINGS)):
            from sqlparley.models import embedder

            try:
                embedder.embed(["ready"])
            except ModelError as error:
                self.warnings.append(f"Linking and follow-ups are simpler for now. {error}")
                self.settings, self._linker = self.settings.dropping(NEED_EMBEDDINGS), None
        self._loaded = True

    def catalog(self) -> Catalog:
        return self._refreshed().catalog

    def snapshot(self) -> Snapshot:
        """The database and its comment file as they are now."""
        if not (snapshot := self._refreshed()).catalog.tables:
            raise DatabaseError("The database has no tables, so there is nothing to ask about.")
        return snapshot

    def _refreshed(self) -> Snapshot:
        if not self._snapshot or self._snapshot.version != self.engine.version():
            self._snapshot, self._linker = Snapshot(self.engine), None
        if self._linker is None or self._comments_version != self._comments.version():
            self._comments_version = self._comments.version()
            self._linker = None  # so that a faulty comment file is read again
            if self.settings.uses("comments"):
                self._snapshot.annotate(self._comments.apply)
            if self.settings.uses("sese"):
                self._linker = Linker(self._snapshot, "sese", self.settings.linker)
            else:
                self._linker = Linker(self._snapshot, "simple")
        return self._snapshot

    def link(
        self,
        question: str,
        earlier: Sequence[str] = (),
        previous: Proposal | None = None,
        evidence: str = "",
    ) -> Links:
        """On the last snapshot. `previous` is what the base query uses."""
        assert self._linker
        return self._linker.link(
            *(question, earlier[-EARLIER_LINKED:], previous or {}),
            evidence=evidence,
            names=self.settings.uses("linking"),
            values=self.settings.uses("values"),
        )

    def focus(self, links: Links, said: Iterable[str], needed: Proposal) -> Links:
        """For a small model on a large schema: one group of tables that keys connect."""
        assert self._snapshot
        catalog = self._snapshot.catalog
        if catalog.column_count <= SMALL_SCHEMA:
            return links
        return focus(links, catalog, " ".join(said), SMALL_SCHEMA, needed)

    def stored_values(self, question: str) -> dict[str, str]:
        """Those that a question names, each with the words for it."""
        self.snapshot()
        return {match.value: match.phrase for match in self.link(question).values}

    def wants_comments(self) -> bool:
        """A model's comments help to choose among tables; a schema shown whole needs none."""
        assert self._snapshot
        is_wanted = all(map(self.settings.uses, ("comments", "linking", "sese")))
        return is_wanted and self._snapshot.catalog.column_count > SMALL_SCHEMA

    def describe(self, links: Links, model: Model) -> bool:
        """Whether the model wrote any new comment."""
        assert self._snapshot
        likeliest, rows = links.tables[:TABLES_DESCRIBED], self.settings.uses("values")
        return self._comments.describe(likeliest, self._snapshot, model, rows=rows)
