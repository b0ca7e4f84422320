"""The interactive conversation."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from sqlparley.answer import Answer
from sqlparley.cli.terminal import Terminal
from sqlparley.client import Database
from sqlparley.errors import SqlparleyError
from sqlparley.folders import home_folder
from sqlparley.hints.recall import describe
from sqlparley.hints.typed import looks_like_sql
from sqlparley.sql.spelling import quote
from sqlparley.text import counted, visible

ROWS_SHOWN = 40
RECALLED = 3
COMMANDS = {
    "/sql": "show the last query; /sql SELECT ... runs your own",
    "/why": "show how the last answer was found",
    "/all": "show all the rows of the last answer",
    "/accept": "mark the last answer as right, learn from it, and keep this conversation",
    "/rival": "take the other reading that was offered with a doubtful answer",
    "/correct": "/correct SELECT ... gives the right query for the last question, to learn from",
    "/teach": "/teach TERM = SQL, or /teach TERM = its meaning in words",
    "/hints": "list what has been learned",
    "/new": "start a new topic, with no history",
    "/tables": "list the tables and their columns",
    "/help": "list these commands",
    "/quit": "leave (or Ctrl-D); Ctrl-C cancels a turn",
}


class Chat:
    def __init__(self, database: Database, name: str | None) -> None:
        self._database, self._terminal = database, Terminal("/rival")
        self._talk = database.conversation(name)
        self._last: Answer | None = None

    def loop(self) -> None:
        self._database.load_model()
        tables = counted(len(self._database.tables()), "table")
        self._terminal.note(f"{tables}. Ask a question, or type /help.")
        for question, _ in self._talk.turns()[-RECALLED:]:
            self._terminal.note(f"Earlier: {question}")
        read = self._reader()
        while True:
            try:
                line = read().strip()
                if line.lower() in ("/quit", "/exit", "quit", "exit"):
                    return
                if line:
                    self._handle(line)
            except EOFError:
                return
            except KeyboardInterrupt:
                self._terminal.note("Cancelled. Ctrl-D leaves.")
            except SqlparleyError as error:
                self._terminal.note(f"Error: {error}", "red")

    def _reader(self) -> Callable[[], str]:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            return input
        session: PromptSession[str] = PromptSession(
            "\n> ",
            history=_history(),
            completer=NameCompleter(self._database),
            complete_while_typing=False,
        )
        return session.prompt

    def _handle(self, line: str) -> None:
        first, *rest = line.split(maxsplit=1)
        command, terminal, last = first.lower(), self._terminal, self._last
        if not command.startswith("/"):
            self._last = terminal.ask(self._talk, line)
            terminal.show(self._last, most_rows=ROWS_SHOWN)
        elif command == "/sql" and rest:
            self._last = self._database.run(rest[0])
            terminal.show(self._last, with_sql=False, most_rows=ROWS_SHOWN)
        elif command == "/sql" and last and last.sql:
            terminal.sql(last.sql)
        elif command == "/why" and last and last.trace:
            terminal.trace(last.trace)
        elif command == "/all" and last and last.rows:
            terminal.show(last, with_sql=False)
        elif command in ("/sql", "/why", "/all"):
            terminal.note("There is nothing to show yet.")
        elif command == "/accept" and last and not last.candidates and last.turn is None:
            terminal.note("Only the answer to a question can be accepted, straight after it.")
        elif command == "/accept":
            taught = self._talk.accept()
            terminal.note(f"Accepted the answer to: {self._talk.turns()[-1][0]}")
            terminal.note(f"The conversation is kept as {self._talk.name}.")
            terminal.taught(taught)
        elif command == "/rival":
            self._take_rival()
        elif command in ("/correct", "/teach", "/hints"):
            self._learn(command, "".join(rest))
        elif command == "/new":
            self._talk, self._last = self._database.conversation(), None
            terminal.note("New conversation. It has no name, so it is not kept.")
        elif command == "/tables":
            for table, columns in self._database.tables().items():
                terminal.line(f"{table}: {', '.join(columns)}")
        elif command == "/help":
            for name, meaning in COMMANDS.items():
                terminal.line(f"{name:10}{meaning}")
        else:
            terminal.note(f"There is no command {first}. Type /help.")

    def _take_rival(self) -> None:
        if self._last and self._last.rival:
            self._last = self._talk.correct(self._last.rival.sql, learn=False)
            self._terminal.show(self._last, most_rows=ROWS_SHOWN)
        else:
            self._terminal.note("The last answer came with no other reading.")

    def _learn(self, command: str, text: str) -> None:
        terminal, (term, sign, meaning) = self._terminal, text.partition("=")
        if command == "/hints":
            for hint in (hints := self._database.hints.list(text)):
                terminal.line(describe(hint, (hint.ranked() or hint.strategies)[0]))
            terminal.note(counted(len(hints), "hint") + ".")
        elif command == "/correct" and text:
            self._last = self._talk.correct(text)
            terminal.show(self._last, with_sql=False, most_rows=ROWS_SHOWN)
        elif command == "/teach" and sign:
            is_sql = looks_like_sql(meaning, self._database.dialect)
            sql, means = (meaning, None) if is_sql else (None, meaning)
            terminal.taught(self._database.teach(term=term, sql=sql, means=means))
        else:
            terminal.note(COMMANDS[command])


class NameCompleter(Completer):
    """Commands at the start of a line; names of tables and columns anywhere else."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        typed, names = document.text_before_cursor, list(COMMANDS)
        if not typed.startswith("/") or " " in typed:
            typed, names = document.get_word_before_cursor(), []
            with suppress(SqlparleyError):  # the next question will report it
                tables = self._database.tables()
                names = [*tables, *(column for columns in tables.values() for column in columns)]
        is_sql = document.text.lower().startswith(("/sql ", "/correct ", "/teach "))
        for name in dict.fromkeys(names):
            if name.lower().startswith(typed.lower()):
                text = visible(quote(name) if is_sql else name)
                yield Completion(text, -len(typed), display_meta=COMMANDS.get(name))


def _history() -> History:
    path = home_folder() / "history"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("a").close()
        path.chmod(0o600)
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)
