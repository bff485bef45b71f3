"""The review pages without Label Studio: runs go straight from a list of tasks to a snapshot."""

import html
import re
from html.parser import HTMLParser

import msgspec

from ls_consensus import pipeline
from ls_consensus.formats.config import parse_config
from ls_consensus.formats.project import Project
from ls_consensus.formats.tasks import Task, User
from ls_consensus.options import Options
from ls_consensus.pipeline.summary import Summary
from ls_consensus.review.writing import write_snapshot
from ls_consensus.service import projects, runs
from ls_consensus.service.decisions import DecisionLog
from ls_consensus.service.queue import Trigger
from ls_consensus.service.secrets import Secrets
from ls_consensus.service.store import Store
from ls_consensus.web.app import create_app

STUDIO_URL = "http://127.0.0.1:1"
"""Only links point here."""
PAGES = ("", "annotators", "tasks", "next", "decisions", "download", "runs", "options")


class Page(HTMLParser):
    """A reply, with its elements as (tag, attributes) and its words."""

    def __init__(self, response):
        super().__init__()
        self.status, self.headers, self.path = response.status_code, response.headers, response.request.path
        self.source, self.elements = response.text, []
        response.close()
        self.feed(self.source)
        self.text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.source)).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def find(self, tag, **wanted):
        return [found for name, found in self.elements if name == tag and wanted.items() <= found.items()]

    def inside(self, tag, kind=""):
        """The text with which each element of this tag and class starts."""
        return [html.unescape(text) for text in re.findall(rf"<{tag}\b[^>]*{kind}[^>]*>([^<]*)", self.source)]

    def picks(self, section=0):
        return [each["value"] for each in self.find("input", name=f"pick-{section}")]

    def linked(self, kind):
        """The ids of the tasks or annotators that it links to, in order."""
        return list(dict.fromkeys(re.findall(rf'href="/projects/[^/]+/{kind}/([^"?]+)', self.source)))


class Site:
    """Project 1, and a reviewer's browser."""

    def __init__(self, settings):
        self.store = Store(settings.home)
        self.app = create_app(settings, self.store)
        self.client = self.app.test_client()
        self.project = projects.register(self.store, "1", {1: 1}, "Reviews")
        self.password = Secrets.of(self.store).reviewer_password
        self.config, self.tasks, self.names = None, [], {}

    def log_in(self, password=None):
        return self.post("/login", password=password or self.password)

    def run(self, config=None, tasks=None, **options):
        self.config, self.tasks = config or self.config, self.tasks if tasks is None else tasks
        users = {each: User(id=each, first_name=name) for each, name in self.names.items()}
        project = Project(
            "Reviews", parse_config(self.config), msgspec.convert(self.tasks, list[Task]), users
        )
        decisions, chosen = DecisionLog(self.store, self.project).load(), Options.from_layers(options)
        with runs.Recorder(self.store, self.project, Trigger.COMMAND) as run:
            outcome = pipeline.aggregate(project, chosen, decisions, keep_votes=True)
            write_snapshot(self.project.folder(self.store), outcome, chosen)
            run.summary = Summary.of(outcome)
        return {task.id: task for task in outcome.tasks}

    def get(self, path, expected=200, **query):
        page = Page(self.client.get(_whole(path), query_string=query or None, follow_redirects=True))
        assert page.status == expected, page.text
        return page

    def post(self, path, **form):
        (token,) = self.get("/login").find("input", name="csrf_token")
        form = {"csrf_token": token["value"], **form}
        return Page(self.client.post(_whole(path), data=form, follow_redirects=True))

    def settle(self, task, *positions, **form):
        """Pick, in each section of a task's page, the answer at this position."""
        page = self.get(f"tasks/{task}")
        picks = {f"pick-{section}": page.picks(section)[each] for section, each in enumerate(positions)}
        return self.post(f"tasks/{task}", **picks, **form)


def _whole(path):
    return path if path.startswith("/") else f"/projects/1/{path}"
