"""A codec turns one control's results into typed answers and back, and names the method that suits them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic

from crowd_consensus import classification, structured
from crowd_consensus.aggregator import Aggregator
from crowd_consensus.result import Answer
from crowd_consensus.structured.kind import Kind, Pairwise
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result
from ls_consensus.options import Options


class Codec(ABC, Generic[Answer]):
    """Decoding raises `ValueError` for a malformed result, which is then reported and left out.

    `msgspec.convert(result.value, SomeStruct)` does so, with a message that names the field.
    """

    def __init__(self, control: Control) -> None:
        self.control = control
        self.to_name = control.to_name
        """The `to_name` of this control's results."""

    def see_tasks(self, data: Mapping[Any, Json]) -> None:
        """Called before `aggregator` with the task data of each question, for options that tasks bring."""

    @abstractmethod
    def aggregator(self, options: Options) -> Aggregator[Answer]: ...

    def similarity(self, first: Answer, second: Answer) -> float:
        """0..1, for scoring against gold."""
        return float(first == second)

    def describe(self, answer: Answer) -> str:
        """An answer in a few words, for pages and tables."""
        return str(answer)


class ValueCodec(Codec[Answer]):
    """For a control that gives one value to a task, an item or a region."""

    nothing: Answer | None = None
    """What a missing result says, or None if it is an abstention."""
    may_be_notes: ClassVar[bool] = False
    """Whether the control is taken for a notes field when it is mostly left empty."""
    counts_every_annotation: ClassVar[bool] = False
    """Whether a person's earlier annotations on a task count beside their latest."""

    @abstractmethod
    def decode(self, result: Result, data: Json) -> Answer | None:
        """The answer in a result on the task with this data, or None if the result is blank."""

    @abstractmethod
    def encode(self, answer: Answer, data: Json) -> Json | None:
        """The `value` of a result, or None if the answer is written as no result."""

    def specialised(self, answers: Sequence[Answer]) -> "ValueCodec[Any] | None":
        """A codec that suits these answers better, where the config alone cannot tell."""
        return None


class StructuredCodec(Codec[Answer]):
    """For answers that are compared by similarity."""

    @abstractmethod
    def kind(self) -> Kind[Answer]: ...

    def aggregator(self, options: Options) -> Aggregator[Answer]:
        method = structured.METHODS[options.method_among(structured.METHODS, default="auto")]
        own = options.similarity_for(self.control.name)
        kind = Pairwise(own, regions=self.kind()) if own else self.kind()
        return method(kind=kind, novice_below=options.novice_below, disputed_below=options.disputed_below)

    def similarity(self, first: Answer, second: Answer) -> float:
        return float(self.kind().similarities([first, second])[0, 1])

    def text(self, data: Json) -> str | None:
        """The task's text, if the kind has a use for it."""
        return None


def classifier(options: Options) -> Aggregator[Any]:
    """The single-label method that the options name."""
    method = classification.METHODS[options.method_among(classification.METHODS, default="aefn")]
    return method(novice_below=options.novice_below, disputed_below=options.disputed_below)
