import socket

import pytest

from ls_consensus.service import projects
from tests.service.support import labels, other_model
from tests.support.build import SENTIMENT, choice, voted


@pytest.fixture
def nowhere():
    """The address of a port that we hold and do not listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def backends(project):
    return project.studio.get("/api/ml/", project=project.id)


def webhooks(project):
    return project.studio.get("/api/webhooks/", project=project.id)


def test_connect_registers_secures_and_is_safe_to_repeat(cli, project, proxy, service):
    before = project.settings()
    assert "Overlap: 1" in cli("connect", project.id)
    assert project.settings() == before
    (backend,), (webhook,) = backends(project), webhooks(project)
    assert (backend["state"], backend["url"]) == ("CO", service.url)
    assert not webhook["send_payload"] and service.password not in str(webhook)

    assert "set to 3" in cli("connect", project.id, "--overlap", 3)
    assert project.settings()["maximum_annotations"] == 3
    proxy.requests.clear()
    assert cli("connect", project.id, "--overlap", 3).count("already") == 3
    assert not proxy.writes()
    report = cli("check")
    assert {line.split()[0] for line in report.splitlines()} == {"ok"}, report
    assert len(backends(project)) == len(webhooks(project)) == 1

    service.settle(project.id)
    for annotator in (1, 2, 3):
        project.annotate(1, annotator, choice("bad"))
    service.settle(project.id)
    assert labels(project)[1] == "bad" and service.history(project.id)[-1].trigger == "project changed"

    assert "disconnected" in cli("disconnect", project.id)
    assert not backends(project) and not webhooks(project) and len(labels(project)) == 4
    assert "not connected, no run planned" in cli("status")


def test_connect_mends_a_backend_that_was_added_by_hand(cli, studio, project, service):
    service.add_by_hand(project, extra_params='{"min_annotators": 3}')
    assert "the webhook has no token" in cli("check", project.id)
    elsewhere = service.url.replace("127.0.0.1", "localhost")
    assert "updated to" in cli("connect", project.id, "--backend-url", elsewhere)
    (backend,), (webhook,) = backends(project), webhooks(project)
    assert (backend["title"], backend["url"], webhook["url"]) == (
        "By hand",
        elsewhere,
        f"{elsewhere}/webhook",
    )
    assert projects.get(service.store, project.id).options == {"min_annotators": 3}


def test_a_backend_without_the_password_is_not_accepted(project, service):
    with pytest.raises(AssertionError, match="401"):
        service.add_by_hand(project, auth_method="NONE", basic_auth_user="", basic_auth_pass="x")
    assert not backends(project) and not projects.listed(service.store)


def test_connect_names_what_is_in_the_way(cli, project, service, nowhere, monkeypatch, tmp_path):
    for command in ("connect", "check"):
        message = cli(command, project.id, "--backend-url", nowhere, status=1)
        assert "`ls-consensus serve` is running" in message and "in a container" in message
    assert "plain http" in cli("connect", project.id, "--backend-url", "127.0.0.1:9090", status=2)
    monkeypatch.setenv("LS_CONSENSUS_HOME", str(tmp_path / "another"))
    assert "the same LS_CONSENSUS_HOME" in cli("connect", project.id, status=1)
    assert not backends(project) and not webhooks(project)
    service.add_by_hand(project)
    assert "the same LS_CONSENSUS_HOME" in cli("connect", project.id, status=1)


def test_a_project_that_was_deleted_can_be_disconnected(cli, studio):
    project = studio.create_project(SENTIMENT)
    cli("configure", project.id, "--schedule", "1h")
    studio.api("DELETE", f"/api/projects/{project.id}/")
    assert "gone from Label Studio" in cli("disconnect", project.id)
    assert "knows no project" in cli("status")


def test_a_real_model_keeps_its_place_or_the_user_is_told(cli, studio, project, service):
    with other_model() as url:
        model = {"project": project.id, "url": url, "title": "Detector"}
        cli("connect", project.id)
        studio.api("POST", "/api/ml/", model)
        assert "takes every /predict call away from 'Detector'" in cli("check", project.id, status=1)
        cli("disconnect", project.id)
        assert "another model's backend" in cli("connect", project.id, "--backend-url", url, status=1)
        assert "'Detector' comes first" in cli("connect", project.id)
        assert project.settings()["model_version"] == "Detector" and len(webhooks(project)) == 2


def test_check_names_no_overlap_and_prefilling(cli, studio, project, service):
    lonely = studio.create_project(SENTIMENT, [voted(1, "good")])
    assert f"connect {lonely.id} --overlap 3" in cli("check", lonely.id, status=1)
    cli("sync", project.id)
    project.configure(model_version="consensus")
    assert "pre-fills annotations" in cli("check", project.id, status=1)
    assert not backends(project) and not webhooks(project)


def test_check_names_a_wrong_token_or_address(cli, studio, nowhere, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "0" * 40)
    assert "legacy tokens are off by default" in cli("check", status=1)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "e30.eyJ0b2tlbl90eXBlIjoiYWNjZXNzIn0.x")
    assert "five-minute access token" in cli("check", status=1)
    monkeypatch.setenv("LABEL_STUDIO_URL", nowhere)
    assert "localhost is that container" in cli("check", status=1)


def test_a_backend_titled_consensus_never_prefills_and_is_missed_when_deleted(cli, studio, project, service):
    def prefilled():
        task = studio.get(f"/api/projects/{project.id}/next/")
        return task["predictions"]

    project.configure(maximum_annotations=5)
    cli("sync", project.id)
    backend = service.add_by_hand(project, title="consensus")
    assert project.settings()["model_version"] == "consensus"
    assert not prefilled()
    assert "pre-fills nobody's work" in cli("check", project.id)
    service.settle(project.id)

    studio.api("DELETE", f"/api/ml/{backend}")
    assert not prefilled()
    cli("unpublish", project.id)
    count = len(service.history(project.id))
    project.annotate(1, 4, choice("good"))
    assert "no longer on the project's Model page" in service.finished(project.id, count + 1).error
    assert not labels(project) and not projects.get(service.store, project.id).is_connected
