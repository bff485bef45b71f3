"""Keeps what reviewers decide, and has the next run apply it."""

import time
from collections.abc import Iterable, Sequence
from typing import TypeVar

import msgspec
from msgspec import Struct, structs

from ls_consensus.errors import ConsensusError, SettingError
from ls_consensus.formats.config import LabelingConfig
from ls_consensus.formats.tasks import AnnotatorId, Result, TaskId
from ls_consensus.pipeline.decisions import AnnotatorDecision, Decisions, Ruling, TaskDecision
from ls_consensus.review.candidates import Candidate
from ls_consensus.review.snapshot import Snapshot, UnknownError
from ls_consensus.review.words import shortened
from ls_consensus.service import queue
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.store import Store

MAX_NOTE_CHARACTERS = 2000


class Decision(Struct, kw_only=True):
    subject: AnnotatorId | TaskId
    note: str
    made_at: float = msgspec.field(default_factory=time.time)


class Ruled(Decision):
    """A decision on an annotator."""

    name: str
    """Kept here because a snapshot knows nothing of those who no longer vote."""
    ruling: Ruling
    answers: dict[str, int]


class Adjudicated(Decision):
    """A decision on a task."""

    result: list[Result]
    text: str
    """The result in a few words."""
    accepted: bool
    """Whether any of it is our own consensus."""

    def fits(self, config: LabelingConfig) -> bool:
        return TaskDecision(self.result, self.accepted).fits(config)


Kind = TypeVar("Kind", Ruled, Adjudicated)
_ABOUT = {Ruled: "annotator", Adjudicated: "task"}


class DecisionLog:
    """A project's decisions. Each annotator and task has one at most; a new one replaces it."""

    def __init__(self, store: Store, project: StoredProject) -> None:
        self._store = store
        self._project = project

    def load(self) -> Decisions:
        return Decisions(
            {each.subject: AnnotatorDecision(each.ruling, each.answers) for each in self.newest(Ruled)},
            {each.subject: TaskDecision(each.result, each.accepted) for each in self.newest(Adjudicated)},
        )

    def rule(self, snapshot: Snapshot, annotator: str, ruling: Ruling, note: str = "") -> None:
        """Rule on the annotator with this id, who may be one whose votes an earlier ruling took out."""
        if found := snapshot.annotator(annotator):
            answers = {control: skill.answers for control, skill in found.skills.items()}
            self._save(Ruled(subject=found.id, name=found.name, ruling=ruling, answers=answers, note=note))
        elif earlier := self.find(Ruled, annotator):
            self._save(structs.replace(earlier, ruling=ruling, note=note, made_at=time.time()))
        else:
            raise UnknownError(
                f"The last run counted no answer from an annotator with the id {annotator}. "
                "Give one that `ls-consensus annotators` lists."
            )

    def adjudicate(self, task: TaskId, picked: Sequence[Candidate], note: str = "") -> None:
        """Settle a task with one candidate from each of its sections."""
        if not picked:
            raise ConsensusError(
                f"Task {task} has no answer to settle on. Annotate it in Label Studio first."
            )
        decision = Adjudicated(
            subject=task,
            result=[result for candidate in picked for result in candidate.results],
            text=shortened("; ".join(candidate.text for candidate in picked)),
            accepted=any(candidate.is_consensus for candidate in picked),
            note=note,
        )
        self._save(decision)

    def undo(self, kind: type[Kind], subject: object) -> None:
        query = "DELETE FROM decisions WHERE project = ? AND about = ? AND subject = ? RETURNING 1"
        if not self._store.query(query, self._project.serial, _ABOUT[kind], str(subject)):
            raise UnknownError(f"There is no decision on {_ABOUT[kind]} {subject} to undo.")
        queue.request_run(self._store, self._project, queue.Trigger.DECISION)

    def find(self, kind: type[Kind], subject: object) -> Kind | None:
        return self.among(kind, [subject]).get(str(subject))

    def among(self, kind: type[Kind], subjects: Iterable[object]) -> dict[str, Kind]:
        """The decisions on these annotators or tasks, by their id as text."""
        wanted = msgspec.json.encode([str(subject) for subject in subjects]).decode()
        found = self._select(kind, "AND subject IN (SELECT value FROM json_each(?))", wanted)
        return {str(each.subject): each for each in found}

    def newest(self, kind: type[Kind], limit: int = -1, offset: int = 0) -> list[Kind]:
        return self._select(kind, "ORDER BY made_at DESC LIMIT ? OFFSET ?", limit, offset)

    def count(self, kind: type[Kind]) -> int:
        query = "SELECT count(*) FROM decisions WHERE project = ? AND about = ?"
        return int(self._store.query(query, self._project.serial, _ABOUT[kind])[0][0])

    def _select(self, kind: type[Kind], clause: str, *parameters: object) -> list[Kind]:
        query = f"SELECT decision FROM decisions WHERE project = ? AND about = ? {clause}"
        rows = self._store.query(query, self._project.serial, _ABOUT[kind], *parameters)
        return [msgspec.json.decode(row["decision"], type=kind) for row in rows]

    def _save(self, decision: Ruled | Adjudicated) -> None:
        if len(decision.note) > MAX_NOTE_CHARACTERS:
            raise SettingError(f"The note is over {MAX_NOTE_CHARACTERS:,} characters. Shorten it.")
        self._store.query(
            "INSERT OR REPLACE INTO decisions VALUES (?, ?, ?, ?, ?)",
            self._project.serial,
            _ABOUT[type(decision)],
            str(decision.subject),
            decision.made_at,
            msgspec.json.encode(decision).decode(),
        )
        queue.request_run(self._store, self._project, queue.Trigger.DECISION)
