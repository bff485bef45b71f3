"""After any fault the next run converges, with no duplicate and nothing of the user's lost."""

import os
import random
import signal
import subprocess
import threading
import time

import pytest

from ls_consensus.service import projects, queue, runs
from ls_consensus.service.queue import Trigger
from tests.service.support import COMMAND, Backend, labels, rewriting, serve_process
from tests.support.build import SENTIMENT, choice, crowd_with_a_novice

N_TASKS = 24
TRUTH = {task: ("bad", "good")[task % 2] for task in range(1, N_TASKS + 1)}
THEIR_TAB = "Mine"


@pytest.fixture
def project(studio):
    """Enough tasks for a bulk import, a flag for a tab, and a prediction and a tab of the user's."""
    made = studio.create_project(SENTIMENT, crowd_with_a_novice(N_TASKS))
    studio.api(
        "POST", "/api/predictions/", {"task": made.task_ids[1], "model_version": "theirs", "result": []}
    )
    studio.api("POST", "/api/dm/views/", {"project": made.id, "data": {"title": THEIR_TAB}})
    return made


def assert_whole(project):
    assert labels(project) == TRUTH
    assert [each["model_version"] for each in project.predictions()].count("theirs") == 1
    assert project.tab_titles() == [THEIR_TAB, "⚑ Novice differs"]
    assert project.settings()["total_annotations_number"] == 4 * N_TASKS


def too_many(exchange):
    exchange.reply(429, headers={"Retry-After": "1"})


def unavailable(exchange):
    exchange.reply(503)


def done_but_unanswered(exchange):
    exchange.forward()
    exchange.reply(502)


def cut_off(exchange):
    exchange.relay(cut=True)


def late(exchange):
    time.sleep(2.5)
    exchange.relay()


def capped(exchange):
    exchange.path = exchange.path.replace("page_size=1000", "page_size=7")
    exchange.relay()


def test_passing_faults_on_every_kind_of_call_do_not_fail_a_run(cli, project, proxy, monkeypatch):
    monkeypatch.setenv("LS_CONSENSUS_TIMEOUT", "2")
    for fault in (unavailable, cut_off):
        proxy.on("GET", "/api/projects/", fault)
        proxy.on("GET", "page_size=1&", fault)
        proxy.on("GET", "/api/predictions/", fault)
    proxy.on("GET", "fields=all", late)
    proxy.on("GET", "fields=all", capped, times=4)
    proxy.on("POST", "/import/predictions", too_many)
    proxy.on("POST", "/import/predictions", done_but_unanswered)
    cli("sync", project.id)
    assert not proxy.unused_faults
    assert_whole(project)


@pytest.mark.parametrize(
    "fault",
    [
        lambda exchange: exchange.reply(401),
        lambda exchange: exchange.reply(404),
        lambda exchange: exchange.reply(200, b"<html>Maintenance</html>"),
        rewriting(lambda page: {**page, "tasks": []}),
    ],
    ids=["expired token", "not found", "not JSON", "empty page"],
)
def test_an_incomplete_read_withdraws_nothing(cli, project, proxy, fault):
    cli("sync", project.id)
    proxy.requests.clear()
    proxy.on("GET", "fields=all", capped)
    proxy.on("GET", "fields=all", fault)
    assert cli("sync", project.id, "--full", status=1).count("\n") == 1
    assert not proxy.writes() and "failed" in cli("status")
    assert f"{N_TASKS} unchanged" in cli("sync", project.id)


def test_tasks_that_a_read_silently_misses_keep_their_consensus_and_return(cli, project, proxy):
    cli("sync", project.id)
    proxy.on(
        "GET",
        "fields=all",
        rewriting(lambda page: {**page, "tasks": page["tasks"][4:], "total": N_TASKS - 4}),
    )
    cli("sync", project.id, "--full")
    assert_whole(project)
    assert f"{N_TASKS} unchanged" in cli("sync", project.id)


def test_an_import_that_lands_after_its_sender_was_killed_is_not_doubled(cli, project, proxy):
    landed = threading.Event()

    def kill_then_store(exchange):
        sync.kill()
        time.sleep(0.5)
        exchange.forward()
        landed.set()

    proxy.on("POST", "/import/predictions", kill_then_store)
    sync = subprocess.Popen([*COMMAND, "sync", str(project.id)])
    assert sync.wait() == -signal.SIGKILL
    assert "failed" in cli("status")
    cli("sync", project.id)
    assert landed.wait(60)
    assert_whole(project)


def test_an_import_that_lands_beside_ours_is_undone_in_the_same_run(cli, studio, proxy):
    project = studio.create_project(SENTIMENT, crowd_with_a_novice(20))
    proxy.on("POST", "/import/predictions", lambda exchange: (exchange.forward(), exchange.relay()))
    cli("sync", project.id)
    assert len(project.predictions()) == len(project.consensus()) == 20


@pytest.mark.parametrize("kills", [3, pytest.param(50, marks=pytest.mark.soak)])
def test_kill_9_at_random_points(cli, studio, project, proxy, kills):
    chance, relay = random.Random(kills), proxy.handle
    cli("sync", project.id)
    for _ in range(kills):
        # Something to create, to update and to withdraw.
        if chance.random() < 0.5:
            cli("unpublish", project.id)
        for prediction in chance.sample(list(project.consensus().values()) or [None] * 3, 3):
            if prediction:
                studio.api(
                    "PATCH", f"/api/predictions/{prediction['id']}/", {"result": [choice("bad")], "score": 0}
                )
                studio.api("POST", "/api/predictions/", {**prediction, "id": None})
        requests_left, delay = chance.randrange(12), chance.uniform(0, 0.1)

        def handle(exchange):
            nonlocal requests_left
            if (requests_left := requests_left - 1) == -1:
                threading.Timer(delay, sync.kill).start()  # noqa: B023
            relay(exchange)

        proxy.handle = handle
        sync = subprocess.Popen([*COMMAND, "sync", str(project.id), "--full"], stdout=subprocess.DEVNULL)
        assert sync.wait() in (0, -signal.SIGKILL)
        proxy.handle = relay
        cli("sync", project.id)
        assert_whole(project)


@pytest.mark.soak
def test_the_service_makes_up_for_a_run_that_was_killed(cli, project, proxy, store):
    def kill_the_run(exchange):
        (worker,) = subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(process.pid)]).split()
        os.kill(int(worker), signal.SIGKILL)

    cli("configure", project.id)
    proxy.on("GET", "/api/predictions/", kill_the_run)
    with serve_process() as (process, url):
        service = Backend(url, store)
        queue.request_run(store, projects.get(store, project.id), Trigger.RUN_NOW)
        assert service.finished(project.id, 1).error == runs.INTERRUPTED
        assert service.finished(project.id, 2).trigger == "retry"
    assert_whole(project)
