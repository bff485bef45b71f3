import csv
import json
import os
import shutil
from dataclasses import dataclass

import pytest
from click.testing import CliRunner
from hypothesis import settings
from playwright.sync_api import sync_playwright

from ls_consensus.cli import main
from ls_consensus.demo import label_studio
from tests.support import browser as pages
from tests.support.proxy import serving
from tests.support.studio import Studio

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def clean_settings(monkeypatch, tmp_path):
    """Keep the developer's own settings, `.env` file and state out of every test."""
    for name in list(os.environ):
        if name.startswith(("LS_CONSENSUS_", "LABEL_STUDIO_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LS_CONSENSUS_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli():
    """Runs `ls-consensus` and checks its exit status."""

    def run(*arguments, status=0):
        done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output

    return run


@dataclass
class Aggregated:
    summary: str
    tasks: list
    annotators: list

    def prediction(self, task_id):
        (task,) = (each for each in self.tasks if each["id"] == task_id)
        return task["predictions"][0] if task.get("predictions") else None

    def values(self, task_id, control="label"):
        results = self.prediction(task_id)["result"]
        return [result["value"] for result in results if result.get("from_name") == control]


@pytest.fixture
def aggregate(cli, tmp_path):
    """Runs `ls-consensus aggregate` on a config and a list of tasks."""

    def run(config, tasks, *flags):
        (tmp_path / "config.xml").write_text(config, encoding="utf-8")
        (tmp_path / "export.json").write_text(json.dumps(tasks))
        files = ("--config", "config.xml", "--out", "consensus.json", "--annotators", "annotators.csv")
        summary = cli("aggregate", "export.json", *files, *flags)
        annotators = csv.DictReader((tmp_path / "annotators.csv").read_text("utf-8-sig").splitlines())
        return Aggregated(summary, json.loads((tmp_path / "consensus.json").read_bytes()), list(annotators))

    return run


@pytest.fixture(scope="session")
def running_studio(tmp_path_factory):
    """A real Label Studio. TEST_STUDIO="URL EMAIL PASSWORD LEGACY_TOKEN" names a throw-away one to reuse."""
    if reused := os.environ.get("TEST_STUDIO"):
        yield Studio(label_studio.LocalStudio(*reused.split()))
        return
    local = label_studio.LocalStudio(f"http://127.0.0.1:{label_studio.free_port()}")
    with label_studio.running(tmp_path_factory.mktemp("label-studio"), local):
        yield Studio(local)


@pytest.fixture
def studio(running_studio, clean_settings, monkeypatch):
    """The real Label Studio, with the product's settings pointing at it."""
    monkeypatch.setenv("LABEL_STUDIO_URL", running_studio.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", running_studio.token)
    return running_studio


@pytest.fixture
def proxy(studio, monkeypatch):
    """Puts a recording, fault-injecting proxy between the product and Label Studio."""
    with serving(studio.url) as running:
        monkeypatch.setenv("LABEL_STUDIO_URL", running.url)
        yield running


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install Chromium to run the browser tests.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="session")
def admin_cookies(browser, running_studio):
    page = pages.new_page(browser)
    pages.log_in(page, running_studio.url, running_studio.email, running_studio.password)
    with page.context:
        return page.context.storage_state()


@pytest.fixture
def page(browser, studio, admin_cookies):
    """A Chromium page, logged in to Label Studio as its administrator."""
    opened = pages.new_page(browser, storage_state=admin_cookies)
    with opened.context:
        yield opened
