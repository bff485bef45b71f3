"""An answer that a reviewer can pick."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from msgspec import json

from ls_consensus.formats.codecs.structures import are_structures
from ls_consensus.formats.tasks import AnnotatorId, Result
from ls_consensus.review.words import labels_of


class Voter(NamedTuple):
    annotator: AnnotatorId
    weight: float


@dataclass
class Candidate:
    """An answer to a section, and who gave it."""

    results: list[Result]
    text: str
    is_consensus: bool = False
    similarity: float = 1.0
    """To the consensus."""
    voters: list[Voter] = field(default_factory=list)

    @property
    def weight(self) -> float:
        return sum(voter.weight for voter in self.voters)

    @property
    def is_structure(self) -> bool:
        """Whether it is a 3D structure, which a config cannot tell from any other text."""
        return are_structures(
            [each.value.get("text", ()) for each in self.results if each.type == "textarea"]
        )

    @cached_property
    def regions(self) -> dict[object, list[Result]]:
        """The results by region id, without relations."""
        regions: defaultdict[object, list[Result]] = defaultdict(list)
        for position, result in enumerate(self.results):
            if result.from_name:
                regions[(position,) if result.id is None else result.id].append(result)
        return dict(regions)

    @cached_property
    def labels(self) -> list[str]:
        """Aligned with `regions`."""
        return [" + ".join(labels_of(results)) for results in self.regions.values()]

    @cached_property
    def relations(self) -> list[Result]:
        ends = self.regions.keys()
        return [each for each in self.results if not each.from_name and {each.from_id, each.to_id} <= ends]

    @cached_property
    def key(self) -> str:
        """A digest of what it says. A form names it, so a later run cannot change what was picked."""
        regions = {region: sorted(map(_content, results)) for region, results in self.regions.items()}
        relations = [
            json.encode(
                [regions[each.from_id], regions[each.to_id], each.direction or "right", each.labels or []]
            )
            for each in self.relations
        ]
        content = json.encode([sorted(regions.values()), sorted(relations)])
        return sha256(content).hexdigest()[:16]


def _content(result: Result) -> bytes:
    """What a result says. A span's quote of its text is optional, and says nothing more."""
    value = {key: each for key, each in result.value.items() if not (key == "text" and isinstance(each, str))}
    return json.encode([result.from_name, result.item_index or 0, value], order="sorted")
