"""The codec for a control that draws regions. The pipeline deals with ids, attributes and relations."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, NamedTuple

import msgspec

from crowd_consensus.structured.kind import Geometry, Regions
from ls_consensus.formats.codecs.base import StructuredCodec
from ls_consensus.formats.tasks import Json, Result


class Drawn(NamedTuple, Generic[Geometry]):
    """A region as an annotator drew it."""

    geometry: Geometry
    result: Result


class RegionCodec(StructuredCodec[Regions[Geometry]]):
    family: ClassVar[str | None] = None
    """Controls of one family on one object are different tools for the same regions, and share a vote."""

    @abstractmethod
    def decode(self, result: Result, data: Json) -> Geometry:
        """The geometry in a result on the task with this data."""

    @abstractmethod
    def encode(self, geometry: Geometry, drawn: Sequence[Drawn[Geometry]], data: Json) -> Json:
        """The `value` of a result, without its labels.

        `drawn` holds the regions that it was made from, closest first, or, if nobody drew it, all regions
        on its item. The fields beside `value`, such as `original_width`, are taken from the first.
        """

    @property
    def labels_key(self) -> str:
        """The key of `value` that holds the labels."""
        return self.control.tag if self.control.tag.endswith("labels") else "labels"

    def decode_labels(self, result: Result) -> list[str]:
        return msgspec.convert(result.value.get(self.labels_key) or [], list[str])

    def encode_labels(self, labels: Sequence[str]) -> list[Any]:
        return list(labels)

    def item(self, result: Result) -> int:
        """Which image or channel of the task a result is on."""
        return result.item_index or 0

    def describe(self, answer: Regions[Geometry]) -> str:
        counts = Counter(" + ".join(region.labels) or "unlabelled" for region in answer)
        return ", ".join(f"{count} {label}" for label, count in sorted(counts.items())) or "nothing"
