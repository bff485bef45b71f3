"""Puts the simulated projects into Label Studio, and scores what comes back against their truth."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

import msgspec

from ls_consensus.demo.crowds import CARE, OVERLAP, SimulatedProject, simulated_projects
from ls_consensus.formats.config import parse_config
from ls_consensus.formats.project import Project
from ls_consensus.formats.tasks import Annotation, Result, Task, TaskId, User
from ls_consensus.options import Options
from ls_consensus.pipeline import Outcome, aggregate
from ls_consensus.pipeline.column import BASELINE_METHODS
from ls_consensus.studio.client import Client
from ls_consensus.studio.reading import ProjectInfo, read_predictions, read_users


class _Imported(msgspec.Struct):
    task_ids: list[int]


@dataclass(frozen=True)
class SeededProject:
    id: int
    simulated: SimulatedProject
    simulated_ids: dict[TaskId | None, TaskId]
    """The simulation's id of each task, by Label Studio's."""

    def accuracies(self, client: Client) -> tuple[float, float]:
        """How close to the truth the published consensus is, and how close a majority vote would be."""
        held = read_predictions(client, self.id)
        published = {self.simulated_ids[each.task]: each.result or [] for each in held}
        by_majority = {task.id: task.result for task in self._by_majority(self.simulated.tasks).tasks}
        return self._similarity_to_truth(published), self._similarity_to_truth(by_majority)

    def _similarity_to_truth(self, results: Mapping[TaskId, list[Result]]) -> float:
        """The agreement between the truth and the results, taken for two annotators."""
        pairs = []
        for task in self.simulated.tasks:
            answers = {"truth": self.simulated.truth[task.id], "ours": results[task.id]}
            annotations = [
                # Without ids, since ours would mark these results as a copy of the consensus.
                Annotation(
                    completed_by=who, result=[msgspec.structs.replace(each, id=None) for each in answer]
                )
                for who, answer in answers.items()
            ]
            pairs.append(Task(id=task.id, data=task.data, annotations=annotations))
        return fmean(task.agreement for task in self._by_majority(pairs).tasks)

    def _by_majority(self, tasks: list[Task]) -> Outcome:
        project = Project(self.simulated.title, parse_config(self.simulated.config), tasks)
        return aggregate(project, Options(method=BASELINE_METHODS))


def seed(client: Client) -> list[SeededProject]:
    members = [_member(client, number) for number in range(1, len(CARE) + 1)]
    return [_create(client, simulated, members) for simulated in simulated_projects()]


def _member(client: Client, number: int) -> User:
    email = f"simulated-{number}@example.com"
    if existing := [user for user in read_users(client).values() if user.email == email]:
        return existing[0]
    body = {"email": email, "username": email, "first_name": "Simulated", "last_name": f"annotator {number}"}
    return client.decode(client.send("POST", "/api/users/", body), User)


def _create(client: Client, simulated: SimulatedProject, members: list[User]) -> SeededProject:
    settings = {
        "title": simulated.title,
        "description": "Every task and annotation here is simulated.",
        "label_config": simulated.config,
        # One more than the crowd gave, so that a visitor can try labelling.
        "maximum_annotations": OVERLAP + 1,
    }
    info = client.decode(client.send("POST", "/api/projects/", settings), ProjectInfo)
    member_ids = {position: member.id for position, member in enumerate(members)}
    rows = msgspec.to_builtins(simulated.tasks)
    for row in rows:
        del row["id"]
        for annotation in row["annotations"]:
            annotation.update(completed_by=member_ids[annotation["completed_by"]], ground_truth=False)
    reply = client.send("POST", f"/api/projects/{info.id}/import", rows, params={"return_task_ids": "true"})
    ids = sorted(client.decode(reply, _Imported).task_ids)
    return SeededProject(
        info.id, simulated, {new: task.id for new, task in zip(ids, simulated.tasks, strict=True)}
    )
