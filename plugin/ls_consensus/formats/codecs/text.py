"""TextArea."""

from collections.abc import Sequence

import msgspec

from crowd_consensus.structured.text import Text, TextKind
from ls_consensus.formats.codecs.base import StructuredCodec, ValueCodec
from ls_consensus.formats.codecs.structures import Structures, are_structures
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result


class _Value(msgspec.Struct):
    text: list[str] | str


class TextArea(StructuredCodec[Text], ValueCodec[Text]):
    may_be_notes = True

    def decode(self, result: Result, data: Json) -> Text | None:
        text = msgspec.convert(result.value, _Value).text
        return tuple(entry for entry in ([text] if isinstance(text, str) else text) if entry.strip()) or None

    def encode(self, answer: Text, data: Json) -> Json:
        return {"text": list(answer)}

    def specialised(self, answers: Sequence[Text]) -> Structures | None:
        return Structures(self.control) if are_structures(answers) else None

    def kind(self) -> TextKind:
        return TextKind()

    def describe(self, answer: Text) -> str:
        return "\n".join(answer)


def codec_for(control: Control) -> TextArea:
    return TextArea(control)
