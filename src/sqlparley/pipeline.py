"""One turn, stage by stage: link, track, recall, then the four-phase loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sqlparley.agent.answering import answer_turn, replay
from sqlparley.agent.intent import asks_for_a_change
from sqlparley.agent.listing import schema_lines
from sqlparley.agent.turn import LOADING, Record, Turn
from sqlparley.answer import Answer
from sqlparley.database.snapshot import Snapshot
from sqlparley.dialogue.history import PastTurn
from sqlparley.dialogue.index import TrajectoryIndex
from sqlparley.dialogue.tracker import Context, Tracker
from sqlparley.dialogue.trajectories import Trajectory, from_history
from sqlparley.errors import ModelError
from sqlparley.finder import EARLIER_LINKED, SMALL_SCHEMA, Finder
from sqlparley.hints.briefing import Briefing, brief
from sqlparley.hints.carrying import carry_over, survives
from sqlparley.hints.overlay import Overlay
from sqlparley.hints.recall import Plan, Recall
from sqlparley.linking.links import Links
from sqlparley.linking.view import View, choose_view
from sqlparley.models.protocol import Model
from sqlparley.settings import Settings
from sqlparley.sql.names import describe, unknown_in_query, used_schema
from sqlparley.text import one_line

TRAJECTORIES = 2
PROBABILITIES_KEPT = 40
SHARPNESS = 6
CANNOT_FOLLOW = (
    "The last query uses SQL that the embedded model cannot follow, so this answer does not build "
    "on it. Edit that query instead."
)
ONLY_READS = "sqlparley only reads. It cannot add, change or delete anything in the database."


@dataclass(frozen=True)
class Question:
    """A question, and all that its asker brings to it."""

    text: str
    recall: Recall
    evidence: str = ""
    history: Sequence[PastTurn] = ()
    votes: int | None = None
    accepted: Callable[[], list[list[PastTurn]]] = list
    replays: bool = True
    """Whether a query that was taught for this very question is simply run."""


class Pipeline:
    """Not for several threads at once."""

    def __init__(self, finder: Finder, model: Model, index: TrajectoryIndex) -> None:
        self.model, self._finder, self._index = model, finder, index
        self._tracker: Tracker | None = None

    @property
    def _settings(self) -> Settings:
        return self._finder.settings.for_format(self.model.traits.format)

    @property
    def _is_compact(self) -> bool:
        return self.model.traits.format == "compact"

    def load(self) -> Tracker:
        """Fetch, build and load the models, unless that is done."""
        if self._tracker is None:
            if load := getattr(self.model, "load", None):
                load()
            self._finder.settings = self._settings
            self._finder.load()
            uses = self._settings.uses
            self._tracker = Tracker(self.model, sace=uses("sace"), gda=uses("gda"))
        return self._tracker

    def answer(self, question: Question, record: Record) -> tuple[Answer, PastTurn]:
        """The answer, and what the conversation should remember of it."""
        text, history = question.text, question.history
        past = PastTurn(text, anchor=len(history) - 1 if history else None)
        try:
            snapshot = self._finder.snapshot()
            plan = question.recall.plan(text, snapshot.catalog)
            if asks_for_a_change(plan.without_terms(text), is_follow_up=bool(history)):
                return Answer(outcome="refused", message=ONLY_READS), past
            if self._tracker is None:
                record.progress(LOADING)
                self.load()
                snapshot = self._finder.snapshot()  # loading may have changed the linker
            record.warnings += [*self._finder.warnings, *plan.withheld]
            turn, context = self._prepare(question, snapshot, plan, record)
            past = PastTurn(text, None, context.standalone, _topic(turn.links), context.anchor)
            answer = self._replayed(question, turn, context, record) or answer_turn(
                turn, self.model, record
            )
        except ModelError as error:
            answer = Answer(
                outcome="failed", message=str(error), trace=record.steps, usage=record.usage
            )
        if answer.outcome == "answered":
            written = record.written if record.written != answer.sql else None
            past = replace(past, sql=answer.sql, doubtful=not answer.confirmed, written=written)
            past = replace(past, confidence=answer.confidence)
        elif answer.outcome == "clarify":
            past = replace(past, question=one_line(f"{text} | {answer.message}"))
        return answer, past

    def turn(self, question: Question) -> Turn:
        """All that comes before the loop, for a trainer that plays the loop itself."""
        self.load()
        snapshot = self._finder.snapshot()
        plan = question.recall.plan(question.text, snapshot.catalog)
        return self._prepare(question, snapshot, plan, Record(lambda _: None))[0]

    def _prepare(
        self, question: Question, snapshot: Snapshot, plan: Plan, record: Record
    ) -> tuple[Turn, Context]:
        history, finder, settings = question.history, self._finder, self._settings
        if question.votes is not None:
            settings = replace(settings, votes=question.votes)
        record.progress("Finding the tables")
        briefing = brief(plan.uses, question.recall, snapshot.catalog, compact=self._is_compact)
        latest = next((turn.sql for turn in reversed(history) if turn.is_sound), None)
        recent = tuple(turn.question for turn in history[-EARLIER_LINKED:])
        turn = Turn(
            *(question.text, question.evidence, recent, latest),
            *(snapshot, Links(()), settings, briefing),
        )
        turn = self._linked(turn)
        if not self._is_compact and finder.wants_comments():
            record.progress("Describing the tables")
            if finder.describe(turn.links, self.model):
                snapshot = finder.snapshot()
                briefing = brief(plan.uses, question.recall, snapshot.catalog, compact=False)
                turn = self._linked(replace(turn, snapshot=snapshot, briefing=briefing))

        if history:
            record.progress("Following the conversation")
        context = self.load().track(
            question.text, _topic(turn.links), history, lambda: _schema_text(turn)
        )
        if context.notes:
            record.note("track", " ".join(context.notes))
        moved = (context.earlier[-EARLIER_LINKED:], context.base_sql) != (recent, latest)
        tracked = replace(turn, earlier=context.earlier, base_sql=context.base_sql)
        tracked = self._linked(tracked) if moved else replace(tracked, base_sql=turn.base_sql)
        if tracked.links.kept:
            record.note("link", describe(tracked.links.kept))
        tracked = self._briefed(tracked, question, record)
        found = self._trajectories(question, turn.snapshot, context, record)
        trust = _confidence_in(context.base_sql, history)
        return replace(tracked, trajectories=found, base_confidence=trust), context

    def _linked(self, turn: Turn) -> Turn:
        """A base query that names something since dropped from the schema is let go."""
        tree = turn.parse_base()
        if tree is None or unknown_in_query(tree, turn.catalog):
            tree, turn = None, replace(turn, base_sql=None)
        used = used_schema(tree, turn.catalog) if tree else {}
        question = turn.briefing.plainly(turn.question)
        links = self._finder.link(question, turn.earlier, used, turn.evidence)
        if self._is_compact:
            said = [*turn.earlier[-EARLIER_LINKED:], question, turn.evidence]
            links = self._finder.focus(links, said, {**turn.briefing.tables, **used})
        return replace(turn, links=links)

    def _briefed(self, turn: Turn, question: Question, record: Record) -> Turn:
        """The turn as its model is to see it: with the terms, and in the dialect that it writes."""
        catalog, recall = turn.catalog, question.recall
        written = next((t.written for t in question.history[::-1] if t.sql == turn.base_sql), None)
        briefing, base_sql = carry_over(turn.briefing, recall, turn.earlier, turn.base_sql, written)
        is_translated = self._is_compact and catalog.dialect != "sqlite" and base_sql != written
        if (
            turn.base_sql
            and is_translated
            and not survives(base_sql, turn.base_sql, briefing, turn.snapshot.engine)
        ):
            base_sql = None
            record.warnings.append(CANNOT_FOLLOW)
        for use in briefing.uses:
            record.note("recall", f"Strategy {use.strategy.id}, {use.hint.scope} scope. {use}")
        snapshot = turn.snapshot
        if briefing.written is not catalog:
            snapshot = Overlay(snapshot, briefing)
        return replace(
            turn,
            question=briefing.reworded(turn.question),
            base_sql=base_sql,
            snapshot=snapshot,
            briefing=briefing,
        )

    def _replayed(
        self, question: Question, turn: Turn, context: Context, record: Record
    ) -> Answer | None:
        if not question.replays or question.evidence:
            return None
        catalog = turn.briefing.catalog
        for text in dict.fromkeys(
            ("; ".join([*context.earlier, question.text]), context.standalone)
        ):
            if taught := question.recall.taught(text, catalog, record.warnings):
                as_stored = replace(
                    turn, snapshot=self._finder.snapshot(), briefing=Briefing(catalog)
                )
                return replay(*taught, as_stored, record)
        return None

    def _trajectories(
        self, question: Question, snapshot: Snapshot, context: Context, record: Record
    ) -> tuple[Trajectory, ...]:
        has_no_state = context.anchor is not None and context.base_sql is None
        dialect, size = snapshot.catalog.dialect, len(snapshot.catalog.tables)
        is_foreign = self._is_compact and dialect != "sqlite"
        if has_no_state or is_foreign or not self._settings.uses("trajectories"):
            return ()
        own = [from_history(history, "", size, dialect) for history in question.accepted()]
        try:
            found = self._index.search(
                *(context.standalone, context.base_sql, size, self.model, TRAJECTORIES, own),
                dialect=dialect,
            )
        except ModelError as error:
            record.note("recall", f"No examples were searched. {error}")
            return ()
        if found:
            record.note("recall", "; ".join(one.standalone for one in found))
        return tuple(found)


def _confidence_in(sql: str | None, history: Sequence[PastTurn]) -> float:
    past = next((turn for turn in reversed(history) if turn.sql == sql), None)
    return 1.0 if past is None or past.accepted or past.confidence is None else past.confidence


def _schema_text(turn: Turn) -> str:
    view = choose_view(turn.catalog, turn.links, SMALL_SCHEMA, {})
    return "\n".join(schema_lines(View(view.tables), turn))


def _topic(links: Links) -> dict[str, float]:
    """Focal loss leaves every name some probability, which makes all topics look alike."""
    ranked = sorted(links.probabilities().items(), key=lambda item: -item[1])
    return {name: round(float(p) ** SHARPNESS, 6) for name, p in ranked[:PROBABILITIES_KEPT]}
