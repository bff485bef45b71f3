"""One control's answers across the project, from the first vote to the aggregated result."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Generic

from msgspec import Struct, structs

from crowd_consensus import AnnotatorStatus, TaskStatus
from crowd_consensus.aggregator import Features
from crowd_consensus.gold import gold_accuracy
from crowd_consensus.result import Answer, Support
from crowd_consensus.votes import Votes
from ls_consensus.formats.codecs.base import Codec, StructuredCodec
from ls_consensus.formats.config import LabelingConfig
from ls_consensus.formats.tasks import CONSENSUS_ID_PREFIX, AnnotatorId, Json, Result, TaskId
from ls_consensus.options import Options
from ls_consensus.pipeline.decisions import Decisions
from ls_consensus.pipeline.features import find_features
from ls_consensus.pipeline.left_out import LeftOut
from ls_consensus.pipeline.outcome import ControlOutcome, Question, TaskOutcome, task_of
from ls_consensus.pipeline.usage import Usage
from ls_consensus.pipeline.votes import ANONYMOUS_PREFIX, TaskVotes, Vote

BASELINE_METHODS = ("majority", "plain-medoid")


@dataclass(frozen=True)
class Context:
    """What the columns of one run share."""

    config: LabelingConfig
    options: Options
    decisions: Decisions
    memory: Path | None
    tasks: dict[TaskId, TaskOutcome] = field(default_factory=dict)
    left_out: LeftOut = field(default_factory=LeftOut)
    notes: list[str] = field(default_factory=list)


class Settled(Struct, Generic[Answer], gc=False):
    """The consensus on one question."""

    question: Question
    answer: Answer
    status: TaskStatus = TaskStatus.ADJUDICATED
    confidence: float = 1.0
    agreement: float = 1.0
    annotators: int = 0
    agreeing: int = 0
    supports: Sequence[Support] = ()


class Column(ABC, Generic[Answer]):
    """Rows are added task by task; then `aggregate` writes the consensus into the tasks' outcomes."""

    def __init__(self, codec: Codec[Answer], context: Context) -> None:
        self.codec = codec
        self.control = codec.control
        self.context = context
        self.questions: list[Question] = []
        self.annotator: list[AnnotatorId] = []
        self.answers: list[Answer] = []
        self.gold: dict[Question, Answer] = {}
        self.outcome: ControlOutcome | None = None
        self._accepted_gold: set[Question] = set()
        self._gold_authors: dict[Question, AnnotatorId] = {}
        self._unchanged_rows: list[int] = []
        self._usage = Usage()
        position = [control.name for control in context.config.controls].index(self.control.name)
        self._id_prefix = f"{CONSENSUS_ID_PREFIX}{position}"

    @abstractmethod
    def read(self, votes: TaskVotes) -> None:
        """Add the rows for one task."""

    def aggregate(self) -> None:
        if reason := self._prepare():
            self.context.notes.append(f'Control "{self.control.name}" was left out: {reason}.')
            return
        answered = set(self.questions) if self.gold else set()
        settled = [Settled(each, answer) for each, answer in self.gold.items() if each not in answered]
        for each in (*self._fit(), *settled) if self.questions else settled:
            task = self.context.tasks[task_of(each.question)]
            if self._write(each, task):
                task.include(each.status, each.confidence, each.agreement)
                task.annotators = max(task.annotators, each.annotators)

    @abstractmethod
    def _prepare(self) -> str | None:
        """Finish the rows. Returns why the control is not to be aggregated, if that is so."""

    @abstractmethod
    def _write(self, settled: Settled[Answer], task: TaskOutcome) -> bool:
        """Append the results to the task's. Returns False if the other controls' consensus hides it."""

    def _add(self, question: Question, vote: Vote, answer: Answer, results: Sequence[Result]) -> None:
        is_suggested = results and (vote.suggestion or results[0].origin == "prediction")
        if is_suggested and _accepts_suggestion(vote, results):
            self._unchanged_rows.append(len(self.questions))
        self.questions.append(question)
        self.annotator.append(vote.annotator)
        self.answers.append(answer)

    def _add_gold(self, question: Question, vote: Vote, answer: Answer, *, accepted: bool) -> None:
        self.gold[question], self._gold_authors[question] = answer, vote.annotator
        if accepted:
            self._accepted_gold.add(question)

    def _leave_out_replaced(self, task: TaskId) -> None:
        self.context.left_out.add(f'an answer to "{self.control.name}" that its author later replaced', task)

    def _drop_blanks_before_use(self) -> int:
        """Returns how many there were."""
        early = self._usage.blanks_before_use()
        reason = f'a blank from before "{self.control.name}" came into use'
        for blank in early:
            self.context.left_out.add(reason, task_of(blank.question))
        if unasked := {(blank.question, blank.annotator) for blank in early}:
            rows = zip(self.questions, self.annotator, self.answers, strict=True)
            self._keep_rows([bool(answer) or (each, who) not in unasked for each, who, answer in rows])
            for question, _ in unasked.intersection(self._gold_authors.items()):
                if not self.gold[question]:
                    del self.gold[question]
        return len(early)

    def _keep_rows(self, keep: Sequence[bool]) -> None:
        new_rows = {row: new_row for new_row, row in enumerate(compress(range(len(keep)), keep))}
        self._unchanged_rows = [new_rows[row] for row in self._unchanged_rows if row in new_rows]
        self.questions = list(compress(self.questions, keep))
        self.annotator = list(compress(self.annotator, keep))
        self.answers = list(compress(self.answers, keep))

    def _evidence(self) -> list[float] | None:
        """Equal answers that accepted a pre-annotation are one piece of evidence between them."""
        if not self._unchanged_rows:
            return None
        describe = self.codec.describe
        groups = {row: (self.questions[row], describe(self.answers[row])) for row in self._unchanged_rows}
        sizes = Counter(groups.values())
        return [1 / sizes[groups[row]] if row in groups else 1.0 for row in range(len(self.questions))]

    def _features(self, data: Mapping[Question, Json]) -> Features | None:
        if isinstance(self.codec, StructuredCodec):
            texts = {each: text for each, fields in data.items() if (text := self.codec.text(fields))}
            return texts or None
        if self.control.per_region or self.control.per_item:
            # A task's text says little about one of its parts, and would leak between its parts' folds.
            return None
        return find_features(self.context.config, data, self.context.options.features) or None

    def _fit(self) -> Iterator[Settled[Answer]]:
        data = {each: self.context.tasks[task_of(each)].data for each in dict.fromkeys(self.questions)}
        options, features, evidence = self.context.options, self._features(data), self._evidence()
        rows = (self.questions, self.annotator, self.answers)
        self.codec.see_tasks(data)
        aggregator = self.codec.aggregator(options)
        if isinstance(self.codec, StructuredCodec):
            aggregator.set_params(memory=self.context.memory)
        consensus = aggregator.fit(*rows, features, gold=self.gold, sample_weight=evidence).result_
        accuracy = gold_accuracy(
            aggregator,
            self.codec.aggregator(structs.replace(options, method=BASELINE_METHODS)),
            *rows,
            features,
            gold=self.gold,
            sample_weight=evidence,
            unscored=self._accepted_gold,
            similarity=self.codec.similarity,
        )
        annotators = [
            self.context.decisions.overrule(self.control.name, found)
            for found in consensus.annotators
            if not str(found.annotator).startswith(ANONYMOUS_PREFIX)
        ]
        annotators.sort(key=lambda found: (list(AnnotatorStatus).index(found.status), found.skill))
        votes = Votes.index(*rows)
        self.outcome = ControlOutcome(self.codec, *rows, consensus, votes, annotators, accuracy)
        self.context.notes.extend(f'Control "{self.control.name}": {each}' for each in consensus.warnings)

        return map(
            Settled,
            consensus.tasks.tolist(),
            consensus.answers,
            consensus.status,
            consensus.confidence.tolist(),
            consensus.agreement.tolist(),
            votes.overlap.tolist(),
            votes.sum_by_task(consensus.similarity[votes.row] == 1).astype(int).tolist(),
            consensus.supports or [()] * len(consensus.tasks),
        )


def _accepts_suggestion(vote: Vote, results: Sequence[Result]) -> bool:
    """Whether these results of one control are a pre-annotation that the annotator left as it was."""
    if vote.suggestion is None or vote.suggestion.result is None:
        return all(result.origin == "prediction" for result in results)
    control = results[0].from_name
    suggested = [each.picked() for each in vote.suggestion.result if each.from_name == control]
    return len(vote.results[control]) == len(suggested) and all(
        result.origin in (None, "prediction") and result.picked() in suggested for result in results
    )
