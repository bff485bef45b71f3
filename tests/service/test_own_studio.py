"""With a Label Studio of its own: a restart, a second installation, the blocks on private addresses."""

import re
import shutil
from contextlib import ExitStack, contextmanager

import pytest

from ls_consensus.demo import label_studio
from ls_consensus.service import projects, queue
from ls_consensus.service.queue import Trigger
from ls_consensus.settings import Settings
from ls_consensus.web.server import running
from tests.service.support import Backend, labels, other_model, serve_process, wait_for
from tests.support.build import SENTIMENT, choice, voted
from tests.support.proxy import serving
from tests.support.studio import Studio

pytestmark = pytest.mark.soak

BLOCKED = {"ML_BLOCK_LOCAL_IP": "true", "SSRF_PROTECTION_ENABLED": "true"}


@pytest.fixture(scope="module")
def empty_installation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    local = label_studio.LocalStudio(f"http://127.0.0.1:{label_studio.free_port()}")
    with label_studio.running(folder, local):
        pass
    return folder, local


@pytest.fixture
def start(empty_installation, tmp_path, monkeypatch):
    """Starts the installation of this name, always at the same address and with the same token."""
    empty, local = empty_installation
    monkeypatch.setenv("LABEL_STUDIO_URL", local.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", local.token)

    @contextmanager
    def started(name, settings=None):
        if not (tmp_path / name).exists():
            shutil.copytree(empty, tmp_path / name)
        with label_studio.running(tmp_path / name, local, settings):
            yield Studio(local)

    return started


def test_the_service_converges_after_label_studio_restarts_in_mid_run(cli, start, store, monkeypatch):
    with ExitStack() as stack, ExitStack() as first_life:
        studio = first_life.enter_context(start("one"))
        project = studio.create_project(SENTIMENT, [voted(task, "good", "good") for task in range(1, 11)])
        cli("configure", project.id)
        proxy = stack.enter_context(serving(studio.url))
        monkeypatch.setenv("LABEL_STUDIO_URL", proxy.url)
        proxy.on("POST", "/api/predictions/", lambda exchange: exchange.relay(), times=4)
        proxy.on("POST", "/api/predictions/", lambda exchange: (exchange.forward(), first_life.close()))
        service = Backend(stack.enter_context(serve_process())[1], store)
        queue.request_run(store, projects.get(store, project.id), Trigger.RUN_NOW)
        assert "Cannot reach Label Studio" in service.finished(project.id, 1).error
        with start("one", {"TASK_API_PAGE_SIZE_MAX": "3"}):
            service.settle(project.id)
            assert labels(project) == dict.fromkeys(range(1, 11), "good")


def test_decisions_stay_with_their_installation(cli, start):
    with start("one") as studio:
        project = studio.create_project(SENTIMENT, [voted(1, "good", "good")])
        cli("sync", project.id)
        cli("decide", "annotator", project.id, studio.member(1), "exclude", "--sync")
        assert not labels(project)
    with start("two") as studio:
        twin = studio.create_project(SENTIMENT, [voted(1, "bad", "bad")])
        assert (twin.id, twin.task_ids) == (project.id, project.task_ids)
        cli("sync", twin.id)
        assert labels(twin) == {1: "bad"}
    with start("one"):
        cli("sync", project.id)
        assert not labels(project)


def test_a_database_restored_from_a_backup_is_followed(cli, start, tmp_path):
    with start("live") as studio:
        project = studio.create_project(SENTIMENT, [voted(1, "good", "good"), voted(2, "good", "good")])
    shutil.copytree(tmp_path / "live", tmp_path / "backup")
    with start("live") as studio:
        for annotation in project.tasks()[0]["annotations"]:
            studio.api("PATCH", f"/api/annotations/{annotation['id']}/", {"result": [choice("bad")]})
        cli("sync", project.id)
        assert labels(project) == {1: "bad", 2: "good"}
    with start("backup"):
        cli("sync", project.id)
        assert labels(project) == {1: "good", 2: "good"}


def test_both_blocks_are_named_and_the_settings_that_we_print_lift_them(cli, start, monkeypatch):
    monkeypatch.setenv("LS_CONSENSUS_DEBOUNCE", "0.2")
    with running(Settings.load(), port=0) as service:
        address = ("--backend-url", service.url)
        with start("one", BLOCKED) as studio:
            project = studio.create_project(SENTIMENT, [voted(1, "good")], maximum_annotations=2)
            assert "a private address" in cli("check", project.id, *address, status=1)
            remedy = cli("connect", project.id, *address, status=1)
        with start("one", {**BLOCKED, "ML_BLOCK_LOCAL_IP": "false"}):
            assert "Webhook: none" in cli("connect", project.id, *address)
            assert "second block" in cli("check", project.id, status=1)
        with start("one", {**BLOCKED, **dict(re.findall(r"LABEL_STUDIO_(\w+)=(\S+)", remedy))}):
            assert "Webhook: secured" in cli("connect", project.id)
            cli("check", project.id)
            cli("sync", project.id)
            project.annotate(1, 2, choice("good"))
            wait_for(lambda: labels(project))
            assert Backend(service.url, service.store).history(project.id)[-1].trigger == "project changed"
            with other_model("127.0.0.2") as neighbour:
                assert "a private address" in cli("check", project.id, "--backend-url", neighbour, status=1)
