"""The running service: triggers from a real Label Studio, the schedule, failures and stopping."""

import http.client
import subprocess
import threading
import time
from itertools import pairwise

import pytest
import requests

from ls_consensus.service import projects, queue, runs
from ls_consensus.service.queue import Trigger
from tests.service.support import COMMAND, Backend, labels, serve_process, wait_for
from tests.support.build import SENTIMENT, choice, voted

AS_VOTED = {1: "good", 2: "bad", 3: "good", 4: "bad"}


class Gate:
    """A fault that holds a request until it is opened."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def __call__(self, exchange):
        self.reached.set()
        self.opened.wait(120)
        exchange.relay()


def test_retrieve_predictions_stores_only_the_consensus_and_starts_no_loop(studio, project, service):
    project.configure(evaluate_predictions_automatically=True)
    project.add_tasks([voted(5), voted(6)])
    service.add_by_hand(project)
    everything = {"selectedItems": {"all": True, "excluded": []}}
    studio.api("POST", "/api/dm/actions", everything, id="retrieve_tasks_predictions", project=project.id)
    service.finished(project.id, 1)
    assert labels(project) == AS_VOTED and len(project.predictions()) == 4
    assert queue.due_at(service.store, projects.get(service.store, project.id)) is None
    assert [run.trigger for run in service.history(project.id)] == ["Retrieve Predictions"]


def test_an_event_during_a_run_is_not_lost_and_cron_waits_its_turn(cli, studio, project, proxy, service):
    backend = service.add_by_hand(project)
    proxy.on("GET", "/api/predictions/", gate := Gate())
    studio.api("POST", f"/api/ml/{backend}/train")
    assert gate.reached.wait(120)
    assert "running" in cli("status")
    for annotator in (1, 2, 3):
        project.annotate(2, annotator, choice("good"))
    gate.opened.set()
    assert service.finished(project.id, 2).trigger == "project changed"
    assert labels(project) == {**AS_VOTED, 2: "good"}

    cli("unpublish", project.id)
    studio.api("POST", f"/api/ml/{backend}/train")
    crons = [
        subprocess.Popen([*COMMAND, "sync", str(project.id)], stdout=subprocess.DEVNULL) for _ in range(2)
    ]
    assert [cron.wait() for cron in crons] == [0, 0]
    service.settle(project.id)
    history = service.history(project.id)
    assert all(earlier.finished_at <= later.started_at for earlier, later in pairwise(history))
    assert len(project.predictions()) == 4


def test_a_hanging_and_a_failing_project_do_not_hold_up_another(cli, studio, project, proxy, service):
    hanging, deleted = studio.create_project(SENTIMENT), studio.create_project(SENTIMENT)
    for each in (hanging, deleted, project):
        cli("configure", each.id)
    studio.api("DELETE", f"/api/projects/{deleted.id}/")
    proxy.on("GET", f"/api/projects/{hanging.id}/", gate := Gate())
    for each in projects.listed(service.store):
        queue.request_run(service.store, each, Trigger.RUN_NOW)

    assert not service.finished(project.id, 1).error and labels(project) == AS_VOTED
    assert f"There is no project {deleted.id}" in service.finished(deleted.id, 1).error
    assert queue.due_at(service.store, projects.get(service.store, deleted.id)) is not None, "no retry"
    assert gate.reached.wait(120) and service.history(hanging.id)[0].finished_at is None
    gate.opened.set()


def test_sigterm_stops_cleanly_and_a_restart_resumes_the_run_and_the_schedule(
    cli, studio, project, proxy, store
):
    cli("configure", project.id, "--schedule", "2h")
    proxy.on("GET", "/api/predictions/", gate := Gate())
    with serve_process() as (process, url):
        service = Backend(url, store)
        planned = wait_for(lambda: projects.get(store, project.id).scheduled_at)
        assert "Another `ls-consensus serve`" in subprocess.getoutput(
            " ".join([*COMMAND, "serve", "--port", "0"])
        )
        queue.request_run(store, projects.get(store, project.id), Trigger.RUN_NOW)
        assert gate.reached.wait(120)
        process.terminate()
        output = process.communicate()[0]
    gate.opened.set()
    assert process.returncode == 0 and "Traceback" not in output
    assert "ls-consensus secrets" in output and service.password not in output and studio.token not in output
    assert [run.error for run in service.history(project.id)] == [runs.INTERRUPTED]

    with serve_process():
        assert not service.finished(project.id, 2).error and labels(project) == AS_VOTED
        stored = projects.get(store, project.id)
        assert stored.scheduled_at == planned
        projects.set_scheduled(store, stored, "2h", time.time() - 86_400)
        assert service.finished(project.id, 3).trigger == "schedule"
        assert projects.get(store, project.id).scheduled_at > planned
        assert queue.due_at(store, stored) is None


def test_only_the_backends_password_lifts_the_limit_on_size(project, service):
    service.add_by_hand(project)
    connection = http.client.HTTPConnection(service.url.removeprefix("http://"))
    connection.request("POST", "/webhook", headers={"Content-Length": str(40 * 2**20)})
    assert connection.getresponse().status == 413
    body = {"tasks": [{"data": "x" * 40 * 2**20}], "project": f"{project.id}.1"}
    assert requests.post(f"{service.url}/predict", json=body, auth=("consensus", service.password)).ok
    assert service.finished(project.id, 1).trigger == "Retrieve Predictions"


@pytest.mark.parametrize(("name", "value"), [("LABEL_STUDIO_URL", ""), ("LS_CONSENSUS_SCHEDULE", "often")])
def test_serve_refuses_a_wrong_setting_at_once(studio, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    done = subprocess.run([*COMMAND, "serve", "--port", "0"], capture_output=True, text=True, timeout=120)
    assert done.returncode == 2 and done.stderr.count("\n") == 1
