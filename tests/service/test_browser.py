import re

from playwright.sync_api import expect

from tests.support import browser as pages
from tests.support.build import SENTIMENT, crowd_with_a_novice
from tests.support.studio import PASSWORD


def connect_by_hand(page, project, url, password):
    page.goto(f"{project.studio.url}/projects/{project.id}/settings/ml")
    page.get_by_role("button", name="Add machine learning model").click()
    # The riskiest title: Label Studio makes it the project's model version, which our predictions have.
    page.fill("input[name=title]", "consensus")
    page.fill("input[name=url]", url)
    page.get_by_text("No Authentication").first.click()
    page.get_by_role("option", name="Basic Authentication").click()
    page.fill("input[name=basic_auth_user]", "consensus")
    page.fill("input[name=basic_auth_pass]", password)
    page.get_by_role("button", name="Save machine learning form").click()


def test_connect_in_the_ui_start_training_and_label_blind(cli, studio, service, page, browser):
    project = studio.create_project(SENTIMENT, crowd_with_a_novice(24), maximum_annotations=5)
    connect_by_hand(page, project, service.url, re.search(r"Backend password: +(\w+)", cli("secrets"))[1])
    page.get_by_role("button", name="Machine learning model options").click()
    page.get_by_text("Start Training", exact=True).click()
    page.get_by_role("button", name="Start Training").click()
    page.get_by_text("Request Sent!").wait_for()
    run = service.finished(project.id, 1)
    assert (run.trigger, run.error) == ("Start Training", "")
    assert project.settings()["model_version"] == "consensus"

    pages.open_consensus(page, project, 1)
    expect(page.locator("input[name=good]")).to_be_checked()
    page.goto(f"{studio.url}/projects/{project.id}/data")
    page.get_by_text("⚑ Novice differs").click()
    expect(page.get_by_text("Tasks: 12 / 24")).to_be_visible(timeout=30_000)
    expect(page.get_by_text("Text 2", exact=True)).to_be_in_viewport()

    annotator = pages.new_page(browser)
    with annotator.context:
        pages.log_in(annotator, studio.url, studio.sign_up("blind"), PASSWORD)
        with annotator.expect_response(lambda response: "next_task" in response.url) as served:
            annotator.goto(f"{studio.url}/projects/{project.id}/data?labeling=1")
        assert served.value.json()["predictions"] == []
        annotator.get_by_role("button", name="submit").first.wait_for()
        for label in ("good", "bad"):
            expect(annotator.locator(f"input[name={label}]")).not_to_be_checked()
