"""Tokens, paging, retries and the messages for a wrong setup."""

import pytest

from ls_consensus.demo.label_studio import free_port


def only_line(output):
    (line,) = output.splitlines()
    return line


def test_a_personal_token_is_refreshed_in_mid_run(cli, studio, project, proxy, monkeypatch):
    def expire(exchange):
        exchange.headers["Authorization"] = "Bearer no.longer.valid"
        exchange.relay()

    monkeypatch.setenv("LABEL_STUDIO_API_KEY", studio.personal_token)
    proxy.on("POST", "/import/predictions", expire)
    cli("sync", project.id)
    assert proxy.requests.count(("POST", "/api/token/refresh")) == 2
    assert len(project.consensus()) == 31


def test_no_task_is_skipped_when_pages_are_capped_and_a_task_is_deleted(cli, studio, project, proxy):
    def cap(exchange):
        exchange.path = exchange.path.replace("page_size=1000", "page_size=8")
        exchange.relay()

    def delete_a_task_already_read(exchange):
        studio.api("DELETE", f"/api/tasks/{project.task_ids[1]}/")
        cap(exchange)

    proxy.on("GET", "annotations", cap)
    proxy.on("GET", "annotations", delete_a_task_already_read)
    proxy.on("GET", "annotations", cap, times=2)
    cli("sync", project.id)
    assert not proxy.unused_faults
    assert project.consensus().keys() == {*range(2, 31), 99}


def test_passing_faults_are_retried(cli, project, proxy):
    proxy.on("GET", "/api/tasks/", lambda exchange: exchange.reply(503))
    proxy.on("GET", "/api/tasks/", lambda exchange: exchange.relay(cut=True))
    proxy.on(
        "POST", "/import/predictions", lambda exchange: exchange.reply(429, headers={"Retry-After": "1"})
    )
    cli("sync", project.id)
    assert not proxy.unused_faults
    assert len(project.consensus()) == 31


@pytest.mark.parametrize("token", ["f" * 40, "not.a.token"])
def test_a_wrong_token_names_the_remedy_and_is_not_shown(cli, studio, monkeypatch, token):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", token)
    line = only_line(cli("sync", 1, status=1))
    assert "LABEL_STUDIO_API_KEY" in line
    assert token not in line


def test_a_wrong_address_names_the_remedy(cli, studio, monkeypatch):
    for url, status in [
        (f"http://127.0.0.1:{free_port()}", 1),
        (f"{studio.url}/x", 1),
        ("localhost", 2),
        ("", 2),
    ]:
        monkeypatch.setenv("LABEL_STUDIO_URL", url)
        assert "LABEL_STUDIO_URL" in only_line(cli("sync", 1, status=status))


def test_the_address_of_a_page_serves_as_well(cli, studio, project, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_URL", f"{studio.url}/projects/{project.id}/data?tab=4")
    assert "31 created" in cli("sync", project.id)


def test_a_wrong_project_is_named_and_the_others_still_run(cli, project):
    assert "There is no project 999999" in cli("sync", 999_999, project.id, status=1)
    assert len(project.consensus()) == 31
