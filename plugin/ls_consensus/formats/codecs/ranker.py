"""Ranker, with or without buckets."""

import msgspec

from crowd_consensus.structured.rankings import Ranking, RankingKind
from ls_consensus.formats.codecs.base import StructuredCodec, ValueCodec
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result

# Where no bucket is the default, the editor keeps the items that were not picked here. They are not ranked.
_UNPICKED = "_"


class _Value(msgspec.Struct):
    ranker: dict[str, list[str | int]]


class Ranker(StructuredCodec[Ranking], ValueCodec[Ranking]):
    def decode(self, result: Result, data: Json) -> Ranking | None:
        buckets = msgspec.convert(result.value, _Value).ranker
        ranking = {name: tuple(map(str, items)) for name, items in buckets.items() if name != _UNPICKED}
        ranked = [item for items in ranking.values() for item in items]
        if len(set(ranked)) < len(ranked):
            raise ValueError("it ranks an item twice")
        return ranking if buckets else None

    def encode(self, answer: Ranking, data: Json) -> Json:
        buckets = {name: list(items) for name, items in answer.items()}
        if unpicked := self._unpicked(answer, data):
            buckets[_UNPICKED] = unpicked
        return {"ranker": buckets}

    def kind(self) -> RankingKind:
        return RankingKind()

    def describe(self, answer: Ranking) -> str:
        lists = {name: " > ".join(items) for name, items in sorted(answer.items()) if items}
        named = (text if name == self.control.name else f"{name}: {text}" for name, text in lists.items())
        return "; ".join(named) or "nothing picked"

    def _unpicked(self, answer: Ranking, data: Json) -> list[str]:
        buckets = [tag for tag in self.control.descendants() if tag.tag == "bucket"]
        listed = self.control.target.value_in(data)
        if not buckets or any(bucket.is_set("default") for bucket in buckets) or not isinstance(listed, list):
            return []
        picked = {item for items in answer.values() for item in items}
        ids = (str(item["id"]) for item in listed if isinstance(item, dict) and "id" in item)
        return [item for item in ids if item not in picked]


def codec_for(control: Control) -> Ranker:
    return Ranker(control)
