"""Which of a task's annotations are votes, and which one is gold."""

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
)
from ls_consensus.options import Options
from ls_consensus.pipeline.decisions import Decisions, Ruling, TaskDecision
from ls_consensus.pipeline.left_out import LeftOut

MODEL_PREFIX = "model:"
"""Starts the annotator id of a model that votes."""
ANONYMOUS_PREFIX = "anonymous:"
"""Starts the made-up annotator id of an annotation that names nobody."""

ByControl: TypeAlias = dict[str, list[Result]]
"""An annotation's results by control name. Relations have no control, and are under the empty name."""


class Vote(Struct, omit_defaults=True, gc=False):
    annotator: AnnotatorId
    results: ByControl
    suggestion: Prediction | None = None
    """The pre-annotation that it started from, where that is known."""
    updated_at: str | None = None
    lead_time: float | None = None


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
        self._controls = {control.name: control for control in project.config.controls}
        self._options = options
        self._settled = decisions.tasks
        self._excluded = decisions.ruled(Ruling.EXCLUDED)
        self._reviewers = {
            str(name).lower() for name in (*options.reviewers, *decisions.ruled(Ruling.TRUSTED))
        }
        self._left_out = left_out
        self.untrusted_marks = 0
        """How many votes carry a `ground_truth` mark that no setting trusts."""

    def sort(self, task: Task) -> TaskVotes:
        votes = TaskVotes(task, [], [])
        counted: list[tuple[Annotation, AnnotatorId]] = []
        gold: list[tuple[Annotation, AnnotatorId]] = []
        for position, annotation in enumerate(task.annotations):
            annotator = self._annotator(annotation, task, position)
            if annotation.was_cancelled:
                self._left_out.add("a skip", task.id)
            elif annotator in self._excluded:
                self._left_out.add("an annotation by an excluded annotator", task.id)
            elif self._is_gold(annotation, annotator):
                gold.append((annotation, annotator))
            elif original := self._copied_from(annotation, task):
                self._left_out.add(f"a copy of {original}", task.id)
            else:
                self.untrusted_marks += bool(annotation.ground_truth)
                counted.append((annotation, annotator))

        if len({annotator for _, annotator in counted}) < len(counted):
            counted, earlier = _split_off_earlier(counted)
            votes.earlier = [_vote(annotation, annotator, task) for annotation, annotator in earlier]
        votes.latest = [_vote(annotation, annotator, task) for annotation, annotator in counted]
        votes.is_annotated = bool(counted or gold)
        if self._options.models:
            votes.latest += self._model_votes(task)
        if gold:
            annotation, annotator = max(gold, key=_recency)
            votes.gold = _vote(annotation, annotator, task)
            votes.gold_is_accepted = _is_untouched_consensus(annotation)
            votes.has_extra_reviewer = all(vote.annotator != annotator for vote in votes.latest)
        if (decision := self._settled.get(task.id)) and self._still_fits(decision, task):
            votes.gold, votes.gold_is_accepted = Vote("", by_control(decision.result)), decision.accepted
        return votes

    def _annotator(self, annotation: Annotation, task: Task, position: int) -> AnnotatorId:
        author = annotation.completed_by
        if isinstance(author, User):
            user, author = author, author.email if author.id is None else author.id
            if author is not None:
                self._users.setdefault(author, user)
        if author is None:
            return f"{ANONYMOUS_PREFIX}{task.id}:{position if annotation.id is None else annotation.id}"
        return author

    def _is_gold(self, annotation: Annotation, annotator: AnnotatorId) -> bool:
        if annotation.ground_truth and self._options.trust_ground_truth:
            return True
        if not self._reviewers:
            return False
        email = user.email if (user := self._users.get(annotator)) else None
        return any(str(name).lower() in self._reviewers for name in (annotator, email) if name is not None)

    def _copied_from(self, annotation: Annotation, task: Task) -> str | None:
        """Whose work this is a copy of, however many copies back; None if it is the author's own."""
        for _ in task.annotations:
            if _started_from_consensus(annotation, task):
                return "the consensus"
            if annotation.parent_annotation is None:
                break
            parent = next(
                (each for each in task.annotations if each.id == annotation.parent_annotation), None
            )
            if parent is None or parent.completed_by != annotation.completed_by:
                return "a colleague's annotation"
            annotation = parent
        return None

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
        for result in decision.result:
            control = self._controls.get(result.from_name)
            if control and control.lists_all_labels and not result.picked() <= set(control.labels):
                self._left_out.add("a decision whose label has left the config", task.id)
                return False
        return True


def by_control(results: list[Result] | None) -> ByControl:
    grouped: ByControl = {}
    for result in results or ():
        grouped.setdefault(result.from_name, []).append(result)
    return grouped


def _vote(annotation: Annotation, annotator: AnnotatorId, task: Task) -> Vote:
    results, suggestion = by_control(annotation.result), _suggestion(annotation, task)
    return Vote(annotator, results, suggestion, annotation.updated_at, annotation.lead_time)


def _suggestion(annotation: Annotation, task: Task) -> Prediction | None:
    if annotation.parent_prediction is not None:
        for prediction in task.predictions:
            if isinstance(prediction, Prediction) and prediction.id == annotation.parent_prediction:
                return prediction
    return annotation.prediction if annotation.prediction and annotation.prediction.result else None


def _started_from_consensus(annotation: Annotation, task: Task) -> bool:
    for result in annotation.result or ():
        if isinstance(result.id, str) and result.id.startswith(CONSENSUS_ID_PREFIX):
            return True
    suggestion = _suggestion(annotation, task) or annotation.prediction
    return suggestion is not None and suggestion.model_version == CONSENSUS_VERSION


def _is_untouched_consensus(annotation: Annotation) -> bool:
    regions = [result for result in annotation.result or () if result.from_name]
    return bool(regions) and all(
        str(result.id).startswith(CONSENSUS_ID_PREFIX) and result.origin != "prediction-changed"
        for result in regions
    )


def _split_off_earlier(
    counted: list[tuple[Annotation, AnnotatorId]],
) -> tuple[list[tuple[Annotation, AnnotatorId]], list[tuple[Annotation, AnnotatorId]]]:
    ordered = sorted(counted, key=_recency)
    latest = {entry[1]: entry for entry in ordered}
    return list(latest.values()), [entry for entry in ordered if latest[entry[1]] is not entry]


def _recency(entry: tuple[Annotation, AnnotatorId]) -> tuple[datetime, int, str]:
    annotation = entry[0]
    try:
        moment = datetime.fromisoformat(annotation.updated_at or "")
    except ValueError:
        moment = datetime.min
    # By length first, so that id 10 comes after id 9 whether ids are numbers or text.
    identifier = str(annotation.id or "")
    return moment.replace(tzinfo=moment.tzinfo or UTC), len(identifier), identifier
