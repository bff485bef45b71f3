"""Free text as a kind of answer."""

import re
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from crowd_consensus.arrays import Floats
from crowd_consensus.structured.kind import Kind

Text: TypeAlias = tuple[str, ...]
"""The entries of a text area."""


class TextKind(Kind[Text]):
    """Free text, compared word by word."""

    def similarities(self, answers: Sequence[Text]) -> Floats:
        words = [re.findall(r"[\w']+", " ".join(answer).casefold()) for answer in answers]
        return np.asarray(cdist(words, words, scorer=Levenshtein.normalized_similarity, dtype=np.float64))
