"""The sets that we score, and the part of each that may guide our choices."""

from dataclasses import dataclass
from pathlib import Path

from sqlparley.evaluation.datasets import read_dialogues

OWN = Path(__file__).parents[1] / "data" / "everyday"
TUNING_HALF = frozenset(
    """car_1 course_teach dog_kennels flight_2 network_1 pets_1 real_estate_properties
    student_transcripts_tracking voter_1""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class QuestionSet:
    name: str
    file: Path
    match: str = "spider"
    is_for_tuning: bool | None = None
    """None for a public set, which has a half of each kind."""

    def databases(self, *, tuning: bool) -> list[str]:
        names = {dialogue.db_id for dialogue in read_dialogues(self.file)}
        if self.is_for_tuning is None:
            return sorted(name for name in names if (name in TUNING_HALF) == tuning)
        return sorted(names) if self.is_for_tuning == tuning else []


def question_sets(data: Path) -> dict[str, QuestionSet]:
    sets = [
        QuestionSet("chinook_chat", data / "everyday" / "chinook_chat.jsonl", "lenient", True),
        QuestionSet("everyday_tuning", OWN / "tuning.jsonl", "lenient", True),
        QuestionSet("everyday_held_out", OWN / "held_out.jsonl", "lenient", False),
        *(
            QuestionSet(n, data / n / "dev.jsonl")
            for n in ("spider", "sparc", "cosql", "spider_syn")
        ),
    ]
    return {one.name: one for one in sets}
