"""Which of a task's annotations are votes, and which one is gold."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TypeAlias

from msgspec import Struct, json

from ls_consensus.formats.project import Project
from ls_consensus.formats.tasks import (
    CONSENSUS_ID_PREFIX,
    CONSENSUS_VERSION,
    Annotation,
    AnnotatorId,
    Prediction,
    Result,
    Task,
    User,
    read_time,
)
from ls_consensus.options import Options
from ls_consensus.pipeline.decisions import Decisions, Ruling, TaskDecision
from ls_consensus.pipeline.left_out import LeftOut

MODEL_PREFIX = "model:"
"""Starts the annotator id of a model that votes."""
ANONYMOUS_PREFIX = "anonymous:"
"""Starts the made-up annotator id of an annotation that names nobody."""

_EARLIEST = datetime.min.replace(tzinfo=UTC)

ByControl: TypeAlias = dict[str, list[Result]]
"""An annotation's results by control name. Relations have no control, and are under the empty name."""


class Vote(Struct, omit_defaults=True, gc=False):
    annotator: AnnotatorId
    results: ByControl
    suggestion: Prediction | None = None
    """The pre-annotation that it started from, where that is known."""
    updated_at: str | None = None
    lead_time: float | None = None
    annotation_id: int | str | None = None

    def saved_at(self) -> datetime:
        """The earliest possible moment, if it is not known."""
        return read_time(self.updated_at) or _EARLIEST

    def all_results(self) -> Iterator[Result]:
        return (result for results in self.results.values() for result in results)


class TaskVotes(Struct, gc=False):
    task: Task
    latest: list[Vote]
    """One per annotator."""
    earlier: list[Vote]
    """Superseded by the same person's later annotation."""
    gold: Vote | None = None
    gold_is_accepted: bool = False
    is_annotated: bool = False
    """Whether a person's annotation is among these, and not only a model's vote or a decision."""
    has_extra_reviewer: bool = False
    """Whether someone who did not vote made a gold annotation."""

    def pack(self) -> bytes:
        """The votes and the gold as the JSON of `KeptVotes`, which takes a fraction of their memory."""
        return json.encode(KeptVotes(self.latest, self.earlier, self.gold))


class KeptVotes(Struct, gc=False):
    """Who said what on a task."""

    latest: list[Vote] = []
    earlier: list[Vote] = []
    gold: Vote | None = None


class VoteRules:
    """Sorts annotations into votes, gold and the rest, and records what was left out."""

    def __init__(self, project: Project, options: Options, decisions: Decisions, left_out: LeftOut) -> None:
        self._users = project.users
        self._config = project.config
        self._options = options
        self._settled = decisions.tasks
        self._excluded = decisions.ruled(Ruling.EXCLUDED)
        self._reviewers = {
            str(name).lower() for name in (*options.reviewers, *decisions.ruled(Ruling.TRUSTED))
        }
        self._has_gold = bool(self._reviewers) or options.trust_ground_truth
        self._left_out = left_out
        self.untrusted_marks = 0
        """How many votes carry a `ground_truth` mark that no setting trusts."""

    def sort(self, task: Task) -> TaskVotes:
        counted, gold = self._sift(task)
        votes = TaskVotes(task, counted, [], is_annotated=bool(counted or gold))
        if len({vote.annotator for vote in counted}) < len(counted):
            ordered = sorted(counted, key=_recency)
            latest = {vote.annotator: vote for vote in ordered}
            votes.latest = list(latest.values())
            votes.earlier = [vote for vote in ordered if latest[vote.annotator] is not vote]
        if self._options.models:
            votes.latest += self._model_votes(task)
        if gold:
            votes.gold = max(gold, key=_recency)
            votes.gold_is_accepted = _is_untouched_consensus(votes.gold)
            votes.has_extra_reviewer = all(vote.annotator != votes.gold.annotator for vote in counted)
        if (decision := self._settled.get(task.id)) and self._still_fits(decision, task):
            votes.gold, votes.gold_is_accepted = Vote("", by_control(decision.result)), decision.accepted
        return votes

    def _sift(self, task: Task) -> tuple[list[Vote], list[Vote]]:
        """The annotations that count, and those that are gold."""
        counted, gold = [], []
        for annotation in task.annotations:
            author = annotation.completed_by
            annotator = author if isinstance(author, int) else self._annotator(annotation, task)
            has_origin = annotation.parent_prediction is not None or annotation.prediction is not None
            suggestion = _suggestion(annotation, task) if has_origin else None
            results = by_control(annotation.result)
            vote = Vote(
                annotator, results, suggestion, annotation.updated_at, annotation.lead_time, annotation.id
            )
            if annotation.was_cancelled:
                self._left_out.add("a skip", task.id)
            elif annotator in self._excluded:
                self._left_out.add("an annotation by an excluded annotator", task.id)
            elif self._has_gold and self._is_gold(annotation, annotator):
                gold.append(vote)
            elif _is_from_consensus(annotation, suggestion):
                self._left_out.add("a copy of the consensus", task.id)
            elif annotation.parent_annotation is not None and (original := _copied_from(annotation, task)):
                self._left_out.add(f"a copy of {original}", task.id)
            else:
                self.untrusted_marks += annotation.ground_truth is True
                counted.append(vote)
        return counted, gold

    def _annotator(self, annotation: Annotation, task: Task) -> AnnotatorId:
        if (author := annotation.author) is not None:
            if isinstance(annotation.completed_by, User):
                self._users.setdefault(author, annotation.completed_by)
            return author
        position = next(index for index, each in enumerate(task.annotations) if each is annotation)
        return f"{ANONYMOUS_PREFIX}{task.id}:{position if annotation.id is None else annotation.id}"

    def _is_gold(self, annotation: Annotation, annotator: AnnotatorId) -> bool:
        if annotation.ground_truth and self._options.trust_ground_truth:
            return True
        email = user.email if (user := self._users.get(annotator)) else None
        return any(str(name).lower() in self._reviewers for name in (annotator, email) if name is not None)

    def _model_votes(self, task: Task) -> list[Vote]:
        predictions = (each for each in task.predictions if isinstance(each, Prediction))
        latest = {
            f"{MODEL_PREFIX}{prediction.model_version}": prediction
            for prediction in sorted(predictions, key=lambda each: each.id or 0)
            if prediction.model_version in self._options.models
            and prediction.model_version != CONSENSUS_VERSION
        }
        return [
            Vote(model, by_control(prediction.result), prediction)
            for model, prediction in latest.items()
            if model not in self._excluded
        ]

    def _still_fits(self, decision: TaskDecision, task: Task) -> bool:
        if not (fits := decision.fits(self._config)):
            self._left_out.add("a decision whose label has left the config", task.id)
        return fits


def by_control(results: list[Result] | None) -> ByControl:
    grouped: ByControl = {}
    for result in results or ():
        grouped.setdefault(result.from_name, []).append(result)
    return grouped


def _suggestion(annotation: Annotation, task: Task) -> Prediction | None:
    if annotation.parent_prediction is not None:
        for prediction in task.predictions:
            if isinstance(prediction, Prediction) and prediction.id == annotation.parent_prediction:
                return prediction
    # Exports give an empty object where there is none.
    embedded = annotation.prediction
    return embedded if embedded and (embedded.result or embedded.model_version) else None


def _is_from_consensus(annotation: Annotation, suggestion: Prediction | None) -> bool:
    for result in annotation.result or ():
        if isinstance(result.id, str) and result.id.startswith(CONSENSUS_ID_PREFIX):
            return True
    return suggestion is not None and suggestion.model_version == CONSENSUS_VERSION


def _copied_from(annotation: Annotation, task: Task) -> str | None:
    """Whose work this is a copy of, however many copies back; None if it is the author's own."""
    unvisited: dict[object, Annotation] = {each.id: each for each in task.annotations}
    while annotation.parent_annotation is not None:
        parent = unvisited.pop(annotation.parent_annotation, None)
        if parent is None or parent.completed_by != annotation.completed_by:
            return "a colleague's annotation"
        if _is_from_consensus(parent, _suggestion(parent, task)):
            return "the consensus"
        annotation = parent
    return None


def _is_untouched_consensus(vote: Vote) -> bool:
    regions = [result for name, results in vote.results.items() if name for result in results]
    return bool(regions) and all(
        str(result.id).startswith(CONSENSUS_ID_PREFIX) and result.origin != "prediction-changed"
        for result in regions
    )


def _recency(vote: Vote) -> tuple[datetime, int, str]:
    # By length first, so that id 10 comes after id 9 whether ids are numbers or text.
    identifier = str(vote.annotation_id or "")
    return vote.saved_at(), len(identifier), identifier
