"""Sets up and inspects a real Label Studio, without the client under test."""

import secrets
from functools import cached_property

import requests

PASSWORD = "annotator-password-1"


class Studio:
    def __init__(self, local):
        self.url, self.email, self.password, self.token = local.url, local.email, local.password, local.token
        self._members = {}

    def api(self, method, path, body=None, **params):
        headers = {"Authorization": f"Token {self.token}"}
        response = requests.request(method, self.url + path, json=body, params=params, headers=headers)
        assert response.ok, f"{method} {path}: {response.status_code} {response.text[:500]}"
        return response.json() if response.content else None

    def get(self, path, **params):
        return self.api("GET", path, **params)

    def member(self, name):
        """The id of the user `annotator-NAME@example.com`, who is made on first use."""
        email = f"annotator-{name}@example.com"
        if email not in self._members:
            self._members = {user["email"]: user["id"] for user in self.get("/api/users/")}
        if email not in self._members:
            self._members[email] = self.api("POST", "/api/users/", {"email": email, "username": email})["id"]
        return self._members[email]

    def sign_up(self, name):
        """The email of a member who can log in with PASSWORD."""
        email = f"annotator-{name}@example.com"
        self._signed_up(email)
        return email

    @cached_property
    def personal_token(self):
        """A user has one at most, and sees it whole only once, so it belongs to a member made for it."""
        session = self._signed_up(f"token-{secrets.token_hex(4)}@example.com")
        headers = {"X-CSRFToken": session.cookies["csrftoken"]}
        return session.post(f"{self.url}/api/token/", headers=headers).json()["token"]

    def _signed_up(self, email):
        session = requests.Session()
        session.get(f"{self.url}/user/signup/")
        form = {"email": email, "password": PASSWORD, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
        session.post(f"{self.url}/user/signup/", data=form, allow_redirects=False)
        return session

    def create_project(self, config, tasks=(), **settings):
        created = self.api("POST", "/api/projects/", {"title": "Test", "label_config": config, **settings})
        project = StudioProject(self, created["id"])
        if tasks:
            project.add_tasks(tasks)
        return project


class StudioProject:
    def __init__(self, studio, project_id):
        self.studio, self.id = studio, project_id
        self.task_ids = {}
        """Label Studio's id of each imported task, by the id that it had before."""

    def add_tasks(self, tasks):
        rows = [
            {
                "data": task["data"],
                "annotations": [
                    {"ground_truth": False, **each, "completed_by": self.studio.member(each["completed_by"])}
                    for each in task.get("annotations", ())
                ],
            }
            for task in tasks
        ]
        reply = self.studio.api("POST", f"/api/projects/{self.id}/import", rows, return_task_ids="true")
        self.task_ids.update(zip((task["id"] for task in tasks), sorted(reply["task_ids"]), strict=True))

    def annotate(self, task, annotator, *results, **fields):
        body = {"result": list(results), "completed_by": self.studio.member(annotator), **fields}
        return self.studio.api("POST", f"/api/tasks/{self.task_ids[task]}/annotations/", body)

    def tasks(self, **params):
        return self.studio.get("/api/tasks/", project=self.id, fields="all", page_size=10_000, **params)[
            "tasks"
        ]

    def predictions(self):
        return self.studio.get("/api/predictions/", project=self.id)

    def consensus(self):
        """Our one prediction on each task, by the id that the task had before its import."""
        ours = [each for each in self.predictions() if each["model_version"] == "consensus"]
        by_task = {each["task"]: each for each in ours}
        assert len(by_task) == len(ours), "a task has more than one consensus"
        return {before: by_task[now] for before, now in self.task_ids.items() if now in by_task}

    def tabs(self):
        return self.studio.get("/api/dm/views/", project=self.id)

    def tab_titles(self):
        return [tab["data"].get("title") for tab in self.tabs()]

    def tasks_in_tab(self, title):
        (view,) = (tab["id"] for tab in self.tabs() if tab["data"].get("title") == title)
        shown = {task["id"] for task in self.tasks(view=view)}
        return {before for before, now in self.task_ids.items() if now in shown}

    def settings(self):
        return self.studio.get(f"/api/projects/{self.id}/")

    def configure(self, **settings):
        self.studio.api("PATCH", f"/api/projects/{self.id}/", settings)
