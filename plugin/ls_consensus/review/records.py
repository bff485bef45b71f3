"""What a snapshot holds."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from crowd_consensus import AnnotatorStatus, TaskStatus
from ls_consensus.files.writing.rows import Row
from ls_consensus.formats.tasks import CONSENSUS_ID_PREFIX, AnnotatorId
from ls_consensus.merging import Place
from ls_consensus.pipeline.summary import ControlSummary


class Listing(StrEnum):
    """The lists that a snapshot keeps in order. Some are kept once for each status, control or annotator."""

    TO_REVIEW = "to-review"
    """Tasks, the most valuable first; also by status."""
    OVERTURNED = "overturned"
    """By control, the tasks whose consensus is not the majority's answer."""
    DIFFERS = "differs"
    """By control and annotator, the tasks on which they differ from the consensus, the clearest first."""
    NEXT_ANSWER = "next-answer"
    """Tasks, by the expected gain of one more answer."""
    ANNOTATORS = "annotators"
    """By control, worst first."""
    FLAGGED = "flagged"

    def of(self, *parts: object) -> str:
        return "\n".join(map(str, (self, *parts)))


class Mixup(NamedTuple):
    """A label that annotators take for another."""

    consensus: str
    given: str
    answers: int
    share: float
    """Of all mistaken answers."""


class Pair(NamedTuple):
    """How two annotators compare on the questions that both answered."""

    shared: int
    agreement: float
    either_differs: int
    """On how many of them one or both differ from the consensus."""
    same_mistake: int


class Pairs(Struct):
    annotators: list[AnnotatorId] = []
    """Those in the matrix, with alike ones side by side."""
    matrix: list[list[Pair | None]] = []
    alike: list[tuple[AnnotatorId, AnnotatorId, Pair]] = []
    """The pairs that mostly make the same mistakes, the clearest first."""
    is_sample: bool = False


class Component(NamedTuple):
    size: int
    terms: tuple[str, ...]


class ControlRecord(Struct):
    summary: ControlSummary
    statuses: dict[AnnotatorStatus, int]
    mixups: list[Mixup]
    overturned: int | None
    """How many labels differ from a majority vote; None if the answers are not classes."""
    ties_broken: int
    components: list[Component]


class Overview(Struct):
    title: str
    made_at: float
    tasks: int
    statuses: dict[TaskStatus, int]
    histogram: list[tuple[int, int]]
    """For equal steps of confidence from 0 to 1, how many tasks are disputed and how many are not."""
    mean_confidence: float | None
    annotators: int
    median_seconds: float | None
    novice_below: float
    controls: dict[str, ControlRecord]
    left_out: list[str]
    notes: list[str]

    @property
    def answered(self) -> int:
        return sum(self.statuses.values())


class Confusion(NamedTuple):
    classes: list[str]
    answers: list[list[float]]
    """By true class and given class. The last column is for all classes that are not listed."""


class Period(NamedTuple):
    """A stretch of one annotator's work."""

    start: float
    end: float
    answers: int
    skill: float


class SkillRecord(Struct, gc=False):
    """One annotator on one control."""

    answers: int
    skill: float
    interval: tuple[float, float]
    status: AnnotatorStatus
    reason: str
    confusion: Confusion | None
    component_skills: dict[int, float]
    periods: list[Period]


class AnnotatorRecord(Struct, gc=False):
    id: AnnotatorId
    name: str
    tasks: int
    median_seconds: float | None
    is_flagged: bool
    skills: dict[str, SkillRecord]
    """By control."""

    @property
    def worst_first(self) -> list[tuple[str, SkillRecord]]:
        order = list(AnnotatorStatus)
        return sorted(self.skills.items(), key=lambda entry: (order.index(entry[1].status), entry[1].skill))


class Answer(NamedTuple):
    annotator: AnnotatorId
    text: str
    weight: float
    similarity: float


class QuestionRecord(Struct, array_like=True, gc=False):
    """The consensus on one question of a task, and the answers behind it."""

    control: str
    part: str
    """The item or the region that it is about, or nothing if it is about the whole task."""
    text: str
    status: TaskStatus
    confidence: float
    # Four aligned lists are several times quicker to write than a record for each answer.
    annotators: list[AnnotatorId]
    texts: list[str]
    weights: list[float]
    similarities: list[float]

    @property
    def answers(self) -> list[Answer]:
        """The heaviest first."""
        answers = map(Answer, self.annotators, self.texts, self.weights, self.similarities)
        return sorted(answers, key=lambda answer: -answer.weight)


class NextAnswer(Struct, array_like=True, gc=False):
    gain: float
    annotator: AnnotatorId | None


class TaskRecord(Struct, array_like=True, gc=False):
    row: Row
    questions: list[QuestionRecord]
    next_answer: NextAnswer | None
    places: tuple[Place, ...]
    """In a group, the task's copies in the member projects."""

    @property
    def words(self) -> str:
        """The consensus in the codecs' words, without the questions on single regions."""
        whole = (each for each in self.questions if not each.part.startswith(CONSENSUS_ID_PREFIX))
        return " · ".join(question.text for question in whole)

    def furthest(self, control: str, annotator: AnnotatorId) -> tuple[QuestionRecord, Answer]:
        """Of an annotator's answers to a control, the least like the consensus, with its question."""
        given = (
            (question, answer)
            for question in self.questions
            for answer in question.answers
            if question.control == control and answer.annotator == annotator
        )
        return min(given, key=lambda entry: entry[1].similarity)
