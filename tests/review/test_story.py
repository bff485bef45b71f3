"""A reviewer's whole visit in Chromium, with the real service and a real Label Studio."""

import csv

import pytest
from playwright.sync_api import expect

from ls_consensus.service.connecting import connect
from ls_consensus.service.sync import register_live
from ls_consensus.settings import Settings
from ls_consensus.web.server import running
from tests.support import shapes
from tests.support.browser import new_page
from tests.support.build import SENTIMENT, annotation, crowd_with_a_novice, task, voted

RUN_MILLISECONDS = 120_000


@pytest.fixture
def service(studio):
    with running(Settings.load(), port=0) as started:
        yield started


@pytest.fixture
def reviewer(browser, service):
    """Logs in by keyboard. Afterwards, nothing may have broken the content security policy."""
    page, errors = new_page(browser), []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", errors.append)
    with page.context:
        page.goto(service.url)
        page.get_by_label("Reviewer's password").press_sequentially(service.secrets.reviewer_password)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        yield page
    assert errors == []


def wait_for_the_run(page, words):
    """The page follows the run and reloads by itself."""
    expect(page.locator("main")).to_contain_text(words, timeout=RUN_MILLISECONDS)
    expect(page.locator(".state")).to_contain_text("Updated", timeout=RUN_MILLISECONDS)


def test_run_exclude_settle_and_download(studio, service, reviewer):
    project = studio.create_project(SENTIMENT, [*crowd_with_a_novice(), voted(61, "good", "bad")])
    connect(Settings.load(), project.id, service.url)
    page = reviewer

    page.goto(f"{service.url}/projects/{project.id}/")
    page.get_by_role("button", name="Run now").click()
    wait_for_the_run(page, "The labels are in good shape")
    assert project.tasks_in_tab("⚑ Disputed") == {61}
    assert len(project.tasks_in_tab("⚑ Novice differs")) == 30

    page.get_by_role("link", name="Look at 1 flagged annotator").click()
    page.get_by_role("link", name="annotator-4@example.com").first.click()
    expect(page.get_by_role("heading", name="Flagged as a novice")).to_be_visible()
    page.get_by_label("Exclude their votes").check()
    page.get_by_role("button", name="Save the decision").click()
    wait_for_the_run(page, "They do not vote")
    assert "all 3 annotators agree" in str(project.consensus()[2]["result"])

    page.get_by_role("link", name="Tasks to review").click()
    page.get_by_role("link", name=f"#{project.task_ids[61]}").click()
    expect(page.get_by_role("link", name="Label Studio")).to_have_attribute(
        "href", f"{studio.url}/projects/{project.id}/data?task={project.task_ids[61]}"
    )
    before = project.consensus()[61]["result"][0]["value"]["choices"]
    page.get_by_role("radio", checked=True).press("ArrowDown")
    page.get_by_label("Note").fill("Read it twice")
    page.get_by_label("Note").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("is settled")
    page.get_by_role("link", name="Overview").click()
    wait_for_the_run(page, "Adjudicated")
    settled = project.consensus()[61]
    (after,) = settled["result"][0]["value"]["choices"]
    assert ([after] != before, settled["score"]) == (True, 1)
    assert not any(project.tasks_in_tab(title) for title in project.tab_titles() if title.startswith("⚑"))

    page.get_by_role("link", name="Download", exact=True).click()
    page.get_by_label("Unanimous").uncheck()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the labels").click()
    (row,) = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert {str(project.task_ids[61]), after, "adjudicated"} <= set(row.values())


def test_a_group_links_to_each_copy_and_its_image_loads_with_our_token(studio, cli, service, reviewer):
    def project_of(annotator, x):
        answer = annotation(annotator, shapes.on_image("rectanglelabels", shapes.box(x)))
        tasks = [task(1, answer, data={"media": "/static/samples/sample.jpg"})]
        return studio.create_project(shapes.config("RectangleLabels"), tasks)

    members = [project_of(1, 10), project_of(2, 12)]
    register_live(Settings.load(), "pair", [member.id for member in members])
    cli("sync", "pair")

    reviewer.goto(f"{service.url}/projects/pair/tasks")
    with reviewer.expect_response(lambda reply: "/media/" in reply.url) as image:
        reviewer.locator("tbody th a").click()
    assert (image.value.status, image.value.headers["content-type"]) == (200, "image/jpeg")
    for member in members:
        expect(reviewer.get_by_role("link", name=f"Project {member.id}")).to_have_attribute(
            "href", f"{studio.url}/projects/{member.id}/data?task={member.task_ids[1]}"
        )

    cli("decide", "task", "pair", reviewer.url.rpartition("/")[2], "--pick", studio.member(2))
    assert [member.consensus()[1]["result"][0]["value"]["x"] for member in members] == [12, 12]
