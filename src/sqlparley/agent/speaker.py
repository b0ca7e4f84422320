"""Gets replies from the model, in a prompt that fits."""

from collections.abc import Sequence
from dataclasses import replace

from sqlparley.agent.actions import Exchange, Format
from sqlparley.agent.compact import CompactFormat
from sqlparley.agent.general import GeneralFormat
from sqlparley.agent.listing import shown_names, size_in_tokens, value_lines
from sqlparley.agent.turn import Record, Turn
from sqlparley.errors import ContextOverflowError
from sqlparley.linking.view import View
from sqlparley.models.protocol import Fork, Model, Reply, Request
from sqlparley.text import counted

SHRINK = 0.6
MOST_SHRINKS = 5


class Speaker:
    def __init__(self, model: Model, turn: Turn, record: Record) -> None:
        self._model, self._turn, self._record = model, turn, record
        self._window: int | None = None
        self._view: View | None = None
        self._constrains = model.traits.format == "compact" and turn.settings.uses("constraints")
        self.format: Format = GeneralFormat()
        if model.traits.format == "compact":
            self.format = CompactFormat(short_sql=model.traits.sql_form == "short")

    def replies(
        self, past: Sequence[Exchange], *, temperature: float, count: int = 1, opening: str = ""
    ) -> list[Reply]:
        refused: Request | None = None
        for shrinks_left in reversed(range(MOST_SHRINKS + 1)):
            window = self._model.traits.context_tokens
            request, view = self.format.request(
                self._turn, past, min(window, self._window or window)
            )
            self._note(view)
            request = replace(
                request,
                temperature=max(temperature, request.temperature),
                count=count,
                seed=1000 * self._record.usage.replies,  # repeatable, yet new for each request
            )
            # A first try is left free: a name that it invents shows what the database lacks.
            if (opening or request.temperature) and self._constrains:
                request = replace(request, names=shown_names(view, self._turn.catalog))
            if opening:
                request = replace(request, opening=opening, seed=0)
            doing = "Trying again" if past else "Writing the query"
            self._record.progress("Weighing other readings" if opening else doing)
            try:
                return self._counted(self._model.generate(request))
            except ContextOverflowError:
                if not shrinks_left or (refused and refused.messages == request.messages):
                    raise
                refused = request
                self._window = int(SHRINK * (size_in_tokens(request.messages) + request.max_tokens))
        raise AssertionError("the last round returns or raises")

    def finished(self, past: Sequence[Exchange], fork: Fork) -> Reply:
        """The likeliest reply that starts so."""
        if fork.complete:
            return Reply(fork.text, log_probability=fork.log_probability)
        [reply] = self.replies(past, temperature=0, opening=fork.text)
        return replace(reply, log_probability=fork.log_probability + (reply.log_probability or 0))

    def _counted(self, replies: list[Reply]) -> list[Reply]:
        usage = self._record.usage
        for reply in replies:
            usage.replies += 1
            usage.model_seconds += reply.seconds
            usage.prompt_tokens += reply.prompt_tokens
            usage.reply_tokens += reply.reply_tokens
            self._record.warnings += reply.warnings
        return replies

    def _note(self, view: View) -> None:
        if view != self._view:
            self._view, total = view, len(self._turn.catalog.tables)
            shown = f"Showed the model {len(view.tables)} of {counted(total, 'table')}"
            if 0 < len(view.tables) < total:
                shown += ": " + ", ".join(table.name for table in view.tables)
            values = value_lines(view.values, self._turn.catalog)
            self._record.note("explore", ". ".join([shown, *values]) + ".")
