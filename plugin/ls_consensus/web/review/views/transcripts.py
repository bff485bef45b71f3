"""Free text, with the words marked in which each answer differs from the consensus."""

from collections.abc import Iterator
from typing import NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

from crowd_consensus.structured.words import WORD
from ls_consensus.formats.tasks import Json
from ls_consensus.review.sections import Section

# Each word or sign comes with the space after it.
_TOKEN = regex.compile(rf"(?:{WORD}|\S)\s*", regex.VERSION1)
# Where more than this share of the words changed, marking them would hide the answer.
_MOST_CHANGED = 0.6


class Edit(NamedTuple):
    added: str = ""
    removed: str = ""
    kept: str = ""


def draw(section: Section, data: Json) -> list[list[Edit]]:
    if section.consensus.is_structure:
        return []
    consensus = _TOKEN.findall(section.consensus.text)
    return [list(_edits(consensus, _TOKEN.findall(candidate.text))) for candidate in section.candidates]


def _edits(consensus: list[str], answer: list[str]) -> Iterator[Edit]:
    ours, theirs = ([token.rstrip() for token in tokens] for tokens in (consensus, answer))
    if Levenshtein.normalized_distance(ours, theirs) > _MOST_CHANGED:
        yield Edit(kept="".join(answer))
        return
    for step in Levenshtein.opcodes(ours, theirs):
        words = "".join(answer[step.dest_start : step.dest_end])
        if step.tag == "equal":
            yield Edit(kept=words)
        else:
            removed = "".join(consensus[step.src_start : step.src_end])
            yield Edit(words.rstrip(), removed.rstrip(), kept=" " if (words or removed)[-1].isspace() else "")
