"""Everything that is printed. Results go to stdout; notices and progress go to stderr."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.syntax import Syntax
from rich.text import Text

from sqlparley.agent.turn import LOADING
from sqlparley.answer import Answer, Step
from sqlparley.cli.tables import render_rows
from sqlparley.client import Conversation
from sqlparley.sql.layout import lay_out
from sqlparley.text import clip, counted, visible

if TYPE_CHECKING:
    from sqlparley.teacher import Taught

PIPE_WIDTH = 10_000  # a pipe has no edge to wrap at
LONGEST_SQL = 10_000


class Terminal:
    def __init__(self, rival_command: str = "") -> None:
        """With no command that takes a rival reading, its SQL is shown."""
        self._rival_command = rival_command
        self._out = Console(width=None if sys.stdout.isatty() else PIPE_WIDTH)
        self._err = Console(stderr=True)
        self._warned: set[str] = set()

    def ask(self, talk: Conversation, question: str, evidence: str = "") -> Answer:
        with self.waiting() as progress:
            return talk.ask(question, evidence=evidence, progress=progress)

    @contextmanager
    def waiting(self) -> Iterator[Callable[[str], None]]:
        """A spinner that says what is going on."""
        status = self._err.status("")

        def progress(doing: str) -> None:
            status.update(Text(f"{doing}…", "dim"))
            if doing == LOADING:  # the first time, this draws progress bars of its own
                status.stop()
                if self._err.is_terminal:
                    self.note(f"{doing}…")
            elif self._err.is_terminal:
                status.start()

        try:
            yield progress
        finally:
            status.stop()

    def show(
        self,
        answer: Answer,
        *,
        trace: bool = False,
        with_sql: bool = True,
        most_rows: int | None = None,
        instead_of_table: str | None = None,
    ) -> None:
        answered = answer.outcome == "answered"
        console = self._out if answered and instead_of_table is None else self._err
        for warning in answer.warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                self.note(f"Warning: {warning}", "yellow")
        if trace:
            self.trace(answer.trace)
        if answer.sql and with_sql:
            self.sql(answer.sql, console)
        if answer.account and (with_sql or instead_of_table is None):
            _say(console if with_sql else self._err, answer.account, "italic")
        if answered and instead_of_table is not None:
            self.data(instead_of_table)
        elif answered:
            rows = answer.rows[:most_rows]
            console.print(render_rows(answer.columns, rows, console.width))
            if len(rows) < len(answer.rows):
                self.note(
                    f"Showing {len(rows)} of {counted(len(answer.rows), 'row')}; /all shows all."
                )
        for hint in answer.hints:
            _say(console, f"Hint used: {hint}", "dim")
        if answer.message:
            style = "red" if answer.outcome == "failed" else "" if answer.confirmed else "yellow"
            _say(console, answer.message, style)
        self._confidence(answer, console)

    def _confidence(self, answer: Answer, console: Console) -> None:
        """Last, where a long table cannot push it off the screen."""
        if answer.confident:
            _say(console, "✓ Probably right", "dim")
        elif answer.confident is False:
            chance = f"about {answer.confidence:.0%} likely to be right"
            _say(console, f"sqlparley is not sure of this answer: {chance}.", "bold yellow")
        if answer.rival:
            _say(console, f"You may have meant: {answer.rival.account}", "yellow")
            if self._rival_command:
                _say(console, f"Type {self._rival_command} to take that instead.", "yellow")
            else:
                self.sql(answer.rival.sql, console, "  ")

    def taught(self, taught: "Taught") -> None:
        if taught.message:
            self.line(taught.message)
        for conflict in taught.conflicts:
            self.note(conflict, "yellow")

    def sql(self, sql: str, console: Console | None = None, indent: str = "") -> None:
        lines = visible(clip(lay_out(sql, "sqlite"), LONGEST_SQL).replace("\r\n", "\n")).split("\n")
        code = "\n".join(indent + line for line in lines)
        text = Syntax(code, "sql", theme="ansi_dark", background_color="default").highlight(code)
        text.rstrip()
        (console or self._out).print(text, soft_wrap=True)

    def trace(self, steps: Sequence[Step]) -> None:
        indent = " " * 10
        for step in steps:
            body = visible(step.text).replace("\n", "\n" + indent)
            self._err.print(
                Text.assemble((f"{step.phase.title():10}", "bold"), body), soft_wrap=True
            )
            if step.sql:
                self.sql(step.sql, self._err, indent)

    def echo(self, question: str) -> None:
        self._out.print(Text(f"\n> {question}", "bold"))

    def line(self, text: str) -> None:
        _say(self._out, text)

    def note(self, text: str, style: str = "dim") -> None:
        _say(self._err, text, style)

    def data(self, text: str) -> None:
        """UTF-8 and untouched for a file or a pipe; made safe for a screen."""
        if sys.stdout.isatty():
            sys.stdout.write(visible(text.replace("\r\n", "\n")))
        else:
            sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.flush()


def _say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(visible(text), style), soft_wrap=True)
