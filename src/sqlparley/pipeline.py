"""One turn, stage by stage: link, track, recall, then the four-phase loop."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlparley.agent.answering import answer_turn
from sqlparley.agent.intent import asks_for_a_change
from sqlparley.agent.listing import schema_lines
from sqlparley.agent.turn import LOADING, Record, Turn
from sqlparley.answer import Answer
from sqlparley.database.engine import Engine
from sqlparley.database.snapshot import Snapshot
from sqlparley.dialogue.history import PastTurn
from sqlparley.dialogue.index import TrajectoryIndex
from sqlparley.dialogue.tracker import Context, Tracker
from sqlparley.dialogue.trajectories import Trajectory, from_history
from sqlparley.errors import DatabaseError, ModelError
from sqlparley.linking.comments import Comments
from sqlparley.linking.groups import focus
from sqlparley.linking.linker import Linker
from sqlparley.linking.links import Links
from sqlparley.linking.view import View, choose_view
from sqlparley.models.protocol import Model
from sqlparley.settings import Settings
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.guard import parsed
from sqlparley.sql.names import describe, unknown_in_query, used_schema
from sqlparley.text import one_line

EARLIER_LINKED = 3
SMALL_SCHEMA = 90  # columns that any model is shown whole
TABLES_DESCRIBED = 4
TRAJECTORIES = 2
PROBABILITIES_KEPT = 40
SHARPNESS = 6
NEED_EMBEDDINGS = ("sese", "sace", "gda", "trajectories")
ONLY_READS = "sqlparley only reads. It cannot add, change or delete anything in the database."


class Pipeline:
    def __init__(
        self,
        engine: Engine,
        model: Model,
        settings: Settings,
        index: TrajectoryIndex,
        accepted: Callable[[], list[list[PastTurn]]],
    ) -> None:
        self._model, self._index, self._accepted = model, index, accepted
        self._snapshot = Snapshot(engine)
        self._settings = settings = settings.for_format(model.traits.format)
        self._tracker = Tracker(model, sace=settings.uses("sace"), gda=settings.uses("gda"))
        self._comments = Comments(engine.identity)
        self._comments_version: object = None
        self._linker: Linker | None = None
        self._loaded = False
        self._warnings: list[str] = []

    def load(self) -> None:
        """Fetch, build and load the models, unless that is done."""
        if self._loaded:
            return
        if load := getattr(self._model, "load", None):
            load()
        if any(map(self._settings.uses, NEED_EMBEDDINGS)):
            from sqlparley.models import embedder

            try:
                embedder.embed(["ready"])
            except ModelError as error:
                self._warnings.append(f"Linking and follow-ups are simpler for now. {error}")
                self._settings = self._settings.dropping(NEED_EMBEDDINGS)
                self._tracker = Tracker(self._model, sace=False, gda=False)
        self._loaded = True

    def answer(
        self,
        question: str,
        evidence: str,
        history: Sequence[PastTurn],
        votes: int | None,
        record: Record,
    ) -> tuple[Answer, PastTurn]:
        """The answer, and what the conversation should remember of it."""
        past = PastTurn(question, anchor=len(history) - 1 if history else None)
        if asks_for_a_change(question, is_follow_up=bool(history)):
            return Answer(outcome="refused", message=ONLY_READS), past
        try:
            if not self._loaded:
                record.progress(LOADING)
                self.load()
            record.warnings += self._warnings
            turn, context = self._prepare(question, evidence, history, votes, record)
            past = PastTurn(question, None, context.standalone, _topic(turn.links), context.anchor)
            answer = answer_turn(turn, self._model, record)
        except ModelError as error:
            answer = Answer(
                outcome="failed", message=str(error), trace=record.steps, usage=record.usage
            )
        if answer.outcome == "answered":
            past = replace(past, sql=answer.sql, doubtful=not answer.confirmed)
        elif answer.outcome == "clarify":
            past = replace(past, question=one_line(f"{question} | {answer.message}"))
        return answer, past

    def _prepare(
        self,
        question: str,
        evidence: str,
        history: Sequence[PastTurn],
        votes: int | None,
        record: Record,
    ) -> tuple[Turn, Context]:
        settings = self._settings if votes is None else replace(self._settings, votes=votes)
        record.progress("Finding the tables")
        self._refresh()
        latest = next((turn.sql for turn in reversed(history) if turn.is_sound), None)
        recent = tuple(turn.question for turn in history[-EARLIER_LINKED:])
        turn = self._linked(
            Turn(question, evidence, recent, latest, self._snapshot, Links(()), settings)
        )
        if self._describe(turn, record):
            turn = self._linked(turn)

        if history:
            record.progress("Following the conversation")
        context = self._tracker.track(
            question, _topic(turn.links), history, lambda: _schema_text(turn)
        )
        if context.notes:
            record.note("track", " ".join(context.notes))
        moved = (context.earlier[-EARLIER_LINKED:], context.base_sql) != (recent, latest)
        tracked = replace(turn, earlier=context.earlier, base_sql=context.base_sql)
        tracked = self._linked(tracked) if moved else replace(tracked, base_sql=turn.base_sql)
        if tracked.links.kept:
            record.note("link", describe(tracked.links.kept))
        return replace(tracked, trajectories=self._recall(context, record)), context

    def _refresh(self) -> None:
        engine = self._snapshot.engine
        if self._snapshot.version != engine.version():
            self._snapshot, self._linker = Snapshot(engine), None
        if not self._snapshot.catalog.tables:
            raise DatabaseError("The database has no tables, so there is nothing to ask about.")
        if self._linker is None or self._comments_version != self._comments.version():
            self._comments_version = self._comments.version()
            self._linker = None  # so that a faulty comment file is read again
            if self._settings.uses("comments"):
                self._snapshot.annotate(self._comments.apply)
            if self._settings.uses("sese"):
                self._linker = Linker(self._snapshot, "sese", self._settings.linker)
            else:
                self._linker = Linker(self._snapshot, "simple")

    def _linked(self, turn: Turn) -> Turn:
        """A base query that names something since dropped from the schema is let go."""
        assert self._linker
        tree = parsed(turn.base_sql, turn.catalog.dialect) if turn.base_sql else None
        if tree is None or unknown_in_query(tree, turn.catalog):
            tree, turn = None, replace(turn, base_sql=None)
        used = used_schema(tree, turn.catalog) if tree else {}
        links = self._linker.link(
            turn.question,
            turn.earlier[-EARLIER_LINKED:],
            used,
            evidence=turn.evidence,
            names=turn.settings.uses("linking"),
            values=turn.settings.uses("values"),
        )
        if self._model.traits.format == "compact" and not _is_small(turn.catalog):
            said = " ".join([*turn.earlier[-EARLIER_LINKED:], turn.question, turn.evidence])
            links = focus(links, turn.catalog, said, SMALL_SCHEMA, used)
        return replace(turn, links=links)

    def _describe(self, turn: Turn, record: Record) -> bool:
        """A model's comments help to choose among tables; a schema shown whole needs none."""
        settings = turn.settings
        is_wanted = all(map(settings.uses, ("comments", "linking", "sese")))
        if not is_wanted or self._model.traits.format != "general" or _is_small(turn.catalog):
            return False
        record.progress("Describing the tables")
        likeliest = turn.links.tables[:TABLES_DESCRIBED]
        rows = settings.uses("values")
        if not self._comments.describe(likeliest, self._snapshot, self._model, rows=rows):
            return False
        self._refresh()
        return True

    def _recall(self, context: Context, record: Record) -> tuple[Trajectory, ...]:
        has_no_state = context.anchor is not None and context.base_sql is None
        if has_no_state or not self._settings.uses("trajectories"):
            return ()
        dialect, size = self._snapshot.catalog.dialect, len(self._snapshot.catalog.tables)
        own = [from_history(history, "", size, dialect) for history in self._accepted()]
        try:
            found = self._index.search(
                *(context.standalone, context.base_sql, size, self._model, TRAJECTORIES, own),
                dialect=dialect,
            )
        except ModelError as error:
            record.note("recall", f"No examples were searched. {error}")
            return ()
        if found:
            record.note("recall", "; ".join(one.standalone for one in found))
        return tuple(found)


def _is_small(catalog: Catalog) -> bool:
    return catalog.column_count <= SMALL_SCHEMA


def _schema_text(turn: Turn) -> str:
    view = choose_view(turn.catalog, turn.links, SMALL_SCHEMA, {})
    return "\n".join(schema_lines(View(view.tables), turn))


def _topic(links: Links) -> dict[str, float]:
    """Focal loss leaves every name some probability, which makes all topics look alike."""
    ranked = sorted(links.probabilities().items(), key=lambda item: -item[1])
    return {name: round(float(p) ** SHARPNESS, 6) for name, p in ranked[:PROBABILITIES_KEPT]}
