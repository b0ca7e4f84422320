"""The linking stage: one of two scorers, chosen and built when it is first needed."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sqlparley.database.snapshot import Snapshot
from sqlparley.errors import UsageError
from sqlparley.linking.links import Links
from sqlparley.linking.ranker import Ranker
from sqlparley.sql.names import Proposal

if TYPE_CHECKING:
    from sqlparley.linking.sese.scorer import Scorer


class Linker:
    def __init__(
        self,
        snapshot: Snapshot,
        scorer: Literal["sese", "simple"] = "sese",
        weights: Path | None = None,
    ) -> None:
        if scorer not in ("sese", "simple"):
            raise UsageError(f"There is no linker called {scorer!r}: choose sese or simple.")
        if weights and scorer == "simple":
            raise UsageError("The simple linker has no weights.")
        self._snapshot, self._scorer, self._weights = snapshot, scorer, weights

    def link(
        self,
        question: str,
        earlier: Sequence[str] = (),
        previous: Proposal | None = None,
        *,
        evidence: str = "",
        names: bool = True,
        values: bool = True,
    ) -> Links:
        """`earlier` holds the questions before, oldest first; `previous`, what the last turn used.

        Without `names` nothing is ranked, and without `values` no row is read.
        """
        if names and self._scorer == "sese" and self._snapshot.catalog.tables:
            return self._sese.link(question, earlier, previous or {}, evidence, values=values)
        return self._simple.link(question, (*earlier, evidence), names=names, values=values)

    @cached_property
    def _simple(self) -> Ranker:
        return Ranker(self._snapshot)

    @cached_property
    def _sese(self) -> "Scorer":
        # Not at the top: a command that links nothing need not wait for onnxruntime to load.
        from sqlparley.linking.sese.scorer import Scorer
        from sqlparley.linking.sese.weights import SHIPPED, Weights

        return Scorer(self._snapshot, Weights.read(self._weights or SHIPPED))
