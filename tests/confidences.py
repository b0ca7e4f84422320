"""Answers with a chosen confidence, for testing what the front ends make of it."""

from dataclasses import replace

from sqlparley import Rival
from sqlparley.pipeline import Pipeline

ALL_ORDERS = "select count(*) from orders"
MARKUP = "<img src=x onerror=alert(1)>[red]"
RIVAL = Rival(f"{ALL_ORDERS} where id < 8", f"The first few orders {MARKUP}\x1b[2J.")
VERDICTS = {
    "sure": {"confidence": 0.95, "confident": True, "rival": None},
    "doubtful": {"confidence": 0.41, "confident": False, "rival": RIVAL},
    "unrated": {"confidence": None, "confident": None, "rival": None},
}


def rate_by_first_word(monkeypatch):
    answer = Pipeline.answer

    def rated(pipeline, question, record):
        found, past = answer(pipeline, question, record)
        verdict = VERDICTS[past.question.split()[0]]
        return replace(found, account="The number of orders.", **verdict), past

    monkeypatch.setattr(Pipeline, "answer", rated)
