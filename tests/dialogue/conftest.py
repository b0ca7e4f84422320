import math
import zlib

import numpy as np
import pytest

from sqlparley.models.protocol import Traits
from sqlparley.models.scripted import ScriptedModel
from sqlparley.text import words

DIMENSIONS = 2048


class StandIn(ScriptedModel):
    """Texts are alike by the long words that they share, or by the `cosines` given to one text.

    `perplexities` holds the last line's perplexity after each earlier question, and alone under "".
    """

    def __init__(self, replies=(), *, form="compact", cosines=None, perplexities=None):
        super().__init__(replies, Traits("stand-in", form))
        self.cosines, self.perplexities = cosines, perplexities
        self.embedded, self.scored = [], []

    def embed(self, texts):
        self.embedded += texts
        return [self._vector(text) for text in texts]

    def score(self, messages, continuation):
        if self.perplexities is None:
            return None
        self.scored.append(messages[0].content)
        *context, line = continuation.split("\n")
        perplexity = self.perplexities["".join(context).removeprefix("Question: ")]
        unlikely_lead = [-50.0] * (len("".join(context).split()) + 1)
        return unlikely_lead + [-math.log(perplexity)] * (len(line.split()) - 1)

    def _vector(self, text):
        if self.cosines is not None:
            cosine = self.cosines.get(text, 1.0)
            return [cosine, math.sqrt(1 - cosine**2)]
        vector = np.zeros(DIMENSIONS)
        for word in [word for word in words(text) if len(word) > 3] or [text]:
            vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
        return (vector / np.linalg.norm(vector)).tolist()


@pytest.fixture
def stand_in():
    return StandIn
