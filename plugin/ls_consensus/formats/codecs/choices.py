"""Choices."""

from typing import Any

import msgspec

from crowd_consensus.aggregator import Aggregator
from ls_consensus.formats.codecs.base import ValueCodec, classifier
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result
from ls_consensus.options import Options


class _Value(msgspec.Struct):
    choices: list[str]


class SingleChoice(ValueCodec[str]):
    def decode(self, result: Result, data: Json) -> str | None:
        choices = msgspec.convert(result.value, _Value).choices
        if len(choices) > 1:
            raise ValueError('it has several choices, but the control lacks choice="multiple"')
        return choices[0] if choices else None

    def encode(self, answer: str, data: Json) -> Json:
        return {"choices": [answer]}

    def aggregator(self, options: Options) -> Aggregator[str]:
        return classifier(options)


def codec_for(control: Control) -> ValueCodec[Any] | None:
    is_single = control.attributes.get("choice") != "multiple" and not control.is_set("allownested")
    return SingleChoice(control) if is_single else None
