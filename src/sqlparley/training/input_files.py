"""The files that training reads: workplace files, and dialogue files with their databases."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from sqlparley.errors import UsageError
from sqlparley.evaluation.datasets import DATABASE_SUFFIXES, Dialogue, find_database, read_dialogues
from sqlparley.training.workplace import read_workplace


def read_inputs(
    paths: Sequence[Path], databases: Path | None, scratch: Path
) -> Iterator[tuple[Path, list[Dialogue], Path | None]]:
    """Each database with its dialogues, and the workplace file that it was made from, if any.

    Those of workplace files come first, and are made in `scratch`.
    """
    by_name: dict[str, list[Dialogue]] = defaultdict(list)
    for number, path in enumerate(_files(paths)):
        if path.suffix == ".txt":
            database = scratch / f"{number}.sqlite"
            yield database, read_workplace(path, database), path
        elif path.suffix in DATABASE_SUFFIXES:
            raise UsageError(f"{path} is a database. Give it to `train data --generate`.")
        elif databases is None:
            raise UsageError(f"{path} needs --databases, the folder that holds its databases.")
        else:
            for dialogue in read_dialogues(path):
                by_name[dialogue.db_id].append(dialogue)
    found = {name: databases and find_database(databases, name) for name in by_name}
    if found and not any(found.values()):
        raise UsageError(f"{databases} has none of the databases, such as {next(iter(found))!r}.")
    yield from ((file, by_name[name], None) for name, file in found.items() if file)


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        files = sorted(path.glob("*.txt")) if path.is_dir() else [path]
        if not files:
            raise UsageError(f"The folder {path} holds no .txt file.")
        yield from files
