"""Drives Label Studio's own pages."""

from urllib.parse import urlsplit


def new_page(browser, **options):
    """A page that can reach nothing but loopback."""
    context = browser.new_context(**{"viewport": {"width": 1400, "height": 900}, **options})
    context.set_default_timeout(60_000)
    context.route(_leaves_the_machine, lambda route: route.abort())
    return context.new_page()


def log_in(page, url, email, password):
    page.goto(f"{url}/user/login/")
    page.fill("#email", email)
    page.fill("#password", password)
    with page.expect_navigation(wait_until="commit"):
        page.get_by_role("button", name="Log in").click()


def open_consensus(page, project, task):
    """Open a task in quick view, with our prediction selected."""
    # Opening a task by its address can race with the list of tasks, which then blanks the editor.
    page.goto(f"{project.studio.url}/projects/{project.id}/data")
    page.locator(".lsf-table-row").get_by_text(str(project.task_ids[task]), exact=True).first.click()
    page.locator(".lsf-annotation-button", has_text="consensus").click()


def _leaves_the_machine(url):
    parts = urlsplit(url)
    # Label Studio's server fetches its tips from outside.
    return parts.hostname not in ("127.0.0.1", None) or "heidi-tips" in parts.path
