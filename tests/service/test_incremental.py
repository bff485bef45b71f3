"""The local copy: whatever happens in Label Studio, a sync publishes what one from scratch would."""

import json
import random
import time
from urllib.parse import unquote_plus

import pytest

from ls_consensus.service import projects
from tests.service.support import labels, rewriting
from tests.support.build import SENTIMENT, choice, voted

NEUTRAL = SENTIMENT.replace("</Choices>", '<Choice value="neutral"/></Choices>')


@pytest.fixture
def assert_converged(cli, monkeypatch, tmp_path):
    """Checks that a sync with an empty state folder would write nothing."""

    def check(project):
        with monkeypatch.context() as fresh:
            fresh.setenv("LS_CONSENSUS_HOME", str(tmp_path / "empty"))
            summary = cli("sync", project.id, "--dry-run")
        assert not any(change in summary for change in ("created", "updated", "withdrawn", "removed")), (
            summary
        )

    return check


class Editor:
    """Changes a project in the ways that its members can."""

    def __init__(self, project, seed):
        self.project, self.api, self.random = project, project.studio.api, random.Random(seed)
        self.edits = [getattr(self, name) for name in dir(self) if name.startswith("edit_")]

    def label(self):
        return self.random.choice(["good", "bad"])

    def task(self):
        return self.random.choice(self.project.tasks())

    def action(self, name, *tasks):
        selected = {"selectedItems": {"all": False, "included": [task["id"] for task in tasks]}}
        self.api("POST", "/api/dm/actions", selected, id=name, project=self.project.id)

    def edit_add_tasks(self):
        first = max(self.project.task_ids) + 1
        self.project.add_tasks(
            [voted(task, self.label(), self.label(), self.label()) for task in (first, first + 1)]
        )

    def edit_annotate(self):
        body = {
            "result": [choice(self.label())],
            "completed_by": self.project.studio.member(self.random.randint(1, 4)),
        }
        self.api(
            "POST",
            f"/api/tasks/{self.task()['id']}/annotations/",
            {**body, "was_cancelled": self.random.random() < 0.2},
        )

    def edit_change_annotations(self):
        label = self.label()
        for annotation in self.task()["annotations"]:
            self.api("PATCH", f"/api/annotations/{annotation['id']}/", {"result": [choice(label)]})

    def edit_delete_annotation(self):
        for annotation in self.task()["annotations"][:2]:
            self.api("DELETE", f"/api/annotations/{annotation['id']}/")

    def edit_clear_tasks_at_one_timestamp(self):
        self.action("delete_tasks_annotations", self.task(), self.task())

    def edit_replace_task(self):
        self.edit_add_tasks()
        self.api("DELETE", f"/api/tasks/{self.task()['id']}/")
        self.action("delete_tasks", self.task())

    def edit_change_data(self):
        self.api("PATCH", f"/api/tasks/{self.task()['id']}/", {"data": {"text": f"It is {self.label()}"}})

    def edit_delete_predictions(self):
        self.action("delete_tasks_predictions", self.task(), self.task())

    def edit_change_config(self):
        self.project.configure(
            label_config=NEUTRAL.replace("<View>", f"<View><!-- {self.random.random()} -->")
        )


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(1, 11))])
def test_after_any_edits_a_sync_publishes_what_one_from_scratch_would(cli, project, assert_converged, seed):
    editor = Editor(project, seed)
    editor.edit_add_tasks()
    cli("sync", project.id)
    edits = editor.edits * (3 if seed else 1)
    editor.random.shuffle(edits)
    while edits:
        for _ in range(min(editor.random.randint(1, 2), len(edits))):
            edits.pop()()
        cli("sync", project.id)
        assert_converged(project)


def read_in_full(proxy):
    """The requests that fetched annotations, since the last call."""
    found = [unquote_plus(path) for _, path in proxy.requests if "fields=all" in path]
    proxy.requests.clear()
    return found


def test_only_what_changed_is_fetched(cli, project, proxy):
    for _ in range(2):
        cli("sync", project.id)
    read_in_full(proxy)
    cli("sync", project.id)
    assert not proxy.writes() and not read_in_full(proxy)
    project.annotate(3, 4, choice("good"))
    cli("sync", project.id)
    (request,) = read_in_full(proxy)
    assert f'"value":[{project.task_ids[3]}]' in request


def test_a_change_that_moves_no_timestamp_is_found_in_full_or_within_a_day(cli, studio, project, monkeypatch):
    def rename(old, new):
        body = {"project": project.id, "old_label": [old], "new_label": [new]}
        assert studio.api("POST", "/api/labels/bulk", body)["annotations_updated"] == 6

    project.configure(label_config=NEUTRAL)
    for _ in range(2):
        cli("sync", project.id)
    rename("bad", "neutral")
    cli("sync", project.id, "--full")
    assert labels(project)[2] == "neutral"
    cli("sync", project.id)
    rename("neutral", "bad")
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 86_400)
    cli("sync", project.id)
    assert labels(project)[2] == "bad"


def test_a_damaged_copy_is_read_again(cli, project, store):
    cli("sync", project.id)
    (copy,) = projects.get(store, project.id).folder(store).glob("tasks-*")
    copy.write_bytes(copy.read_bytes()[:5000])
    assert "4 unchanged" in cli("sync", project.id)
    assert copy.stat().st_mode & 0o077 == 0


def test_a_dry_run_changes_nothing_here_or_there(cli, project, proxy, tmp_path):
    def state():
        return {path: path.read_bytes() for path in (tmp_path / "home").rglob("*") if path.is_file()}

    assert "4 created" in cli("sync", project.id, "--dry-run")
    assert not (tmp_path / "home").exists() and not proxy.writes()
    cli("sync", project.id)
    cli("configure", project.id, "--min-annotators", 4)
    project.annotate(1, 4, choice("good"))
    before = state()
    proxy.requests.clear()
    assert "3 withdrawn" in cli("sync", project.id, "--dry-run")
    assert state() == before and not proxy.writes()


def test_a_flag_beats_a_stored_option_which_beats_the_environment(cli, project, monkeypatch):
    monkeypatch.setenv("LS_CONSENSUS_MIN_ANNOTATORS", "5")
    assert "fewer than 5" in cli("sync", project.id)
    assert "min_annotators = 4" in cli("configure", project.id, "--min-annotators", 4)
    assert "fewer than 4" in cli("sync", project.id)
    assert "4 created" in cli("sync", project.id, "--min-annotators", 3)
    cli("configure", project.id, "--min-annotators", 0, status=2)
    assert "default" in cli("configure", project.id, "--reset", "min-annotators")
    assert "default" in cli("configure", project.id, "--reset", "min_annotators")
    assert cli("status", project.id).count("command line") == 3


def test_another_label_studio_with_the_same_ids_gets_none_of_our_state(cli, project, proxy, service):
    cli("configure", project.id, "--min-annotators", 4)
    cli("sync", project.id)
    first = projects.get(service.store, project.id)
    backend = service.add_by_hand(project)

    created_later = rewriting(lambda info: {**info, "created_at": "2030-01-01T00:00:00Z"})
    proxy.on("GET", f"/api/projects/{project.id}/", created_later, times=2)
    project.studio.api("POST", f"/api/ml/{backend}/train")
    assert "is not the Label Studio in which" in service.finished(project.id, 2).error
    assert not proxy.writes()

    read_in_full(proxy)
    assert "4 created" in cli("sync", project.id)
    assert "in_list" not in json.dumps(read_in_full(proxy))
    assert not projects.get(service.store, project.id).is_connected

    assert "4 withdrawn" in cli("sync", project.id)
    assert projects.get(service.store, project.id).serial == first.serial
