"""The rules of pushing, on a real Label Studio."""

import json
import time
from threading import Thread

import pytest

from tests.support.build import SENTIMENT, annotation, choice, task, voted

BULK = "/import/predictions"


@pytest.fixture(params=["legacy", "personal"])
def either_token(request, studio, monkeypatch):
    if request.param == "personal":
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", studio.personal_token)


def add_prediction(project, task_id, version, label="bad"):
    body = {
        "task": project.task_ids[task_id],
        "model_version": version,
        "result": [choice(label)],
        "score": 0.1,
    }
    return project.studio.api("POST", "/api/predictions/", body)


def what_users_own(project):
    tasks = [(each["id"], each["data"], each["meta"], each["annotations"]) for each in project.tasks()]
    predictions = [each for each in project.predictions() if each["model_version"] != "consensus"]
    settings = {name: value for name, value in project.settings().items() if "predictions_number" not in name}
    owned = json.dumps([tasks, predictions, settings], sort_keys=True)
    return json.loads(owned, object_hook=lambda fields: {**fields, "created_ago": None})


@pytest.mark.usefixtures("either_token")
def test_a_project_from_the_first_sync_to_unpublish(cli, project, proxy):
    project.add_tasks([voted(100, "good"), task(101)])
    add_prediction(project, 1, "their-model")
    project.configure(model_version="their-model")
    before = what_users_own(project)

    assert "31 created" in cli("sync", project.id, "--dry-run")
    assert proxy.writes() == []

    assert "31 created" in cli("sync", project.id)
    published = project.consensus()
    assert published.keys() == {*range(1, 31), 99}
    assert [each["value"]["choices"] for each in published[2]["result"]] == [["bad"]]
    assert published[2]["result"][0]["meta"]["text"] == ["Resolved: 3 of 4 annotators gave this answer."]
    assert published[99]["score"] < 0.6 < 0.9 < published[1]["score"]
    assert "example.com" not in json.dumps([published, project.tabs()])
    assert what_users_own(project) == before

    proxy.requests.clear()
    assert "31 unchanged" in cli("sync", project.id)
    assert proxy.writes() == []

    assert "removed 31 predictions and 3 tabs" in cli("unpublish", project.id)
    assert (project.consensus(), project.tabs()) == ({}, [])
    assert what_users_own(project) == before


@pytest.mark.usefixtures("either_token")
def test_predictions_are_updated_in_place_withdrawn_and_made_single(cli, studio, project):
    cli("sync", project.id)
    first = project.consensus()
    for annotator in (1, 2, 3):
        project.annotate(1, annotator, choice("bad"))
    (emptied,) = (each for each in project.tasks() if each["id"] == project.task_ids[3])
    for each in emptied["annotations"][1:]:
        studio.api("DELETE", f"/api/annotations/{each['id']}/")
    add_prediction(project, 5, "consensus")
    studio.api("DELETE", f"/api/predictions/{first[7]['id']}/")

    cli("sync", project.id)
    second = project.consensus()
    assert (second[1]["id"], second[1]["result"][0]["value"]) == (first[1]["id"], {"choices": ["bad"]})
    assert second.keys() == first.keys() - {3}
    assert second[5]["id"] == first[5]["id"]

    cli("sync", project.id, "--min-annotators", 1)
    assert 3 in project.consensus()


def test_a_small_change_of_score_or_new_wording_is_no_change(cli, studio, project, proxy):
    cli("sync", project.id)
    slightly, far = project.consensus()[1], project.consensus()[3]
    slightly["result"][0]["meta"]["text"] = ["Other words."]
    edit = {"score": slightly["score"] - 0.04, "result": slightly["result"]}
    studio.api("PATCH", f"/api/predictions/{slightly['id']}/", edit)
    studio.api("PATCH", f"/api/predictions/{far['id']}/", {"score": far["score"] - 0.06})
    proxy.requests.clear()
    cli("sync", project.id)
    assert proxy.writes() == [("PATCH", f"/api/predictions/{far['id']}/")]


def test_rows_that_bulk_import_drops_still_arrive(cli, studio, proxy):
    # Bulk import refuses a choice's value where it has an alias, yet imported annotations can hold one.
    config = SENTIMENT.replace('value="bad"', 'value="bad" alias="b"')
    project = studio.create_project(
        config, [voted(n, *["good" if n > 3 else "bad"] * 2) for n in range(1, 25)]
    )
    cli("sync", project.id)
    assert len(project.consensus()) == 24
    assert proxy.writes().count(("POST", "/api/predictions/")) == 3


def test_a_row_that_never_arrives_is_reported(cli, studio, proxy):
    project = studio.create_project(SENTIMENT, [voted(n, "good", "good") for n in (1, 2, 3)])
    proxy.on("POST", "/api/predictions/", lambda exchange: exchange.reply(400, b'{"detail": "Not today."}'))
    summary = cli("sync", project.id, status=1)
    assert f"Not today. (task {project.task_ids[1]})" in summary
    assert project.consensus().keys() == {2, 3}


def test_a_task_deleted_during_the_sync_does_not_hold_up_the_rest(cli, studio, project, proxy):
    def delete_first(exchange):
        studio.api("DELETE", f"/api/tasks/{project.task_ids[1]}/")
        exchange.relay()

    proxy.on("POST", BULK, delete_first)
    cli("sync", project.id)
    assert project.consensus().keys() == {*range(2, 31), 99}


def stored_but_unanswered(exchange):
    exchange.forward()
    time.sleep(4.1)


def stored_after_the_gateway_gave_up(exchange):
    Thread(target=lambda: (time.sleep(0.3), exchange.forward())).start()
    exchange.reply(504)


@pytest.mark.parametrize(
    ("path", "n_tasks", "fault"),
    [
        (BULK, 25, stored_but_unanswered),
        (BULK, 25, stored_after_the_gateway_gave_up),
        (BULK, 25, lambda exchange: exchange.reply(502)),
        ("/api/predictions/", 3, lambda exchange: exchange.relay(cut=True)),
    ],
    ids=["time-out", "late", "lost", "cut"],
)
def test_a_post_of_unknown_fate_is_neither_lost_nor_duplicated(
    cli, studio, proxy, monkeypatch, path, n_tasks, fault
):
    monkeypatch.setenv("LS_CONSENSUS_TIMEOUT", "4")
    project = studio.create_project(SENTIMENT, [voted(n, "good", "good") for n in range(n_tasks)])
    proxy.on("POST", path, fault)
    cli("sync", project.id)
    assert not proxy.unused_faults
    assert len(project.consensus()) == n_tasks


def test_a_copy_of_the_consensus_is_no_vote_even_after_unpublish(cli, studio, project):
    cli("sync", project.id)
    ours = project.consensus()[99]
    project.annotate(99, 1, *ours["result"], parent_prediction=ours["id"])
    project.annotate(99, 2, choice("bad"), parent_prediction=ours["id"])
    assert "2 x a copy of the consensus" in cli("sync", project.id)
    cli("unpublish", project.id)
    assert "1 x a copy of the consensus" in cli("sync", project.id)


def test_a_task_that_only_models_answered_gets_no_consensus(cli, studio):
    project = studio.create_project(SENTIMENT, [task(1), task(2, annotation(1, choice("bad")))])
    for task_id, version in [(1, "a"), (1, "b"), (2, "a")]:
        add_prediction(project, task_id, version)
    cli("sync", project.id, "--models", "a,b")
    assert project.consensus().keys() == {2}
