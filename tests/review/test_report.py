"""`aggregate --report`."""

from playwright.sync_api import expect

from tests.support.browser import new_page
from tests.support.build import SENTIMENT, annotation, choice, crowd_with_a_novice, task


def test_the_report_opens_offline_and_leads_to_a_flags_evidence(aggregate, browser, tmp_path):
    tasks = crowd_with_a_novice()
    for each in tasks:
        each["data"]["text"] = "</style><img src=x> stays text"
    aggregate(SENTIMENT, tasks, "--report", "report.html")

    page, errors, loaded = new_page(browser, offline=True), [], []
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: loaded.append(request.url))
    with page.context:
        page.goto((tmp_path / "report.html").as_uri())
        expect(page.get_by_role("heading", name="The labels are in good shape")).to_be_visible()
        flagged = page.get_by_role("heading", name="Flagged as a novice")
        expect(flagged).to_be_hidden()
        page.get_by_role("link", name="Annotator 4", exact=True).first.click()
        expect(flagged).to_be_visible()
        expect(page.locator(".sheet:target")).to_contain_text("</style><img src=x> stays text")
        assert page.locator("script, form, img, a:not([href^='#'])").count() == 0
    assert (errors, len(loaded)) == ([], 1)


def test_a_report_lists_everybody_but_stays_small_enough_to_send(aggregate, tmp_path):
    tasks = [
        task(
            number,
            *(
                annotation((number + step) % 500, choice("good" if number % 2 else "bad"))
                for step in range(3)
            ),
        )
        for number in range(1000)
    ]
    aggregate(SENTIMENT, tasks, "--report", "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert all(f"Annotator {number}" in report for number in range(500))
    assert len(report) < 2_000_000
