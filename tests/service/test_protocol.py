"""The routes and what they put into the queue. No run is started here, and the clock is ours."""

import json
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ls_consensus.service import projects, queue, runs
from ls_consensus.service.queue import Trigger
from ls_consensus.service.secrets import Secrets
from ls_consensus.settings import Settings
from ls_consensus.web.app import create_app

UID = "12.1700000000"
EVENT = {"action": "ANNOTATION_CREATED", "project": {"id": 12}}


class Caller:
    def __init__(self, store):
        self.store, self.secrets, self.now = store, Secrets.of(store), 1_800_000_000.0
        self.http = create_app(Settings.load(), store).test_client()

    def post(self, path, body):
        content = body if isinstance(body, bytes) else json.dumps(body)
        return self.http.post(path, data=content, auth=("consensus", self.secrets.backend_password))

    def set_up(self, extra_params=None):
        assert self.post("/setup", {"project": UID, "extra_params": extra_params}).status_code == 200
        return self.project

    def signed_event(self):
        headers = {"X-Consensus-Project": "12", "X-Consensus-Token": self.secrets.webhook_token}
        self.http.post("/webhook", json={"action": "ANNOTATION_CREATED"}, headers=headers)

    def anonymous_event(self):
        return self.http.post("/webhook", json=EVENT)

    def open_a_task(self):
        self.post("/predict", {"tasks": [{"id": 1}], "project": UID})

    @property
    def project(self):
        return projects.get(self.store, 12)

    @property
    def wait(self):
        """Seconds until the queued run, or None."""
        due = queue.due_at(self.store, self.project)
        return due and due - self.now

    def runs_during(self, seconds, call, every):
        """When runs start, if `call` is repeated for this long and then silence follows."""
        began, starts = self.now, []
        for step in range(int(seconds / every)):
            self.now = began + step * every
            if queue.due(self.store):
                runs.Recorder(self.store, self.project).finish(None)
                starts.append(self.now - began)
            call()
        return [*starts, self.now - began + self.wait]


@pytest.fixture
def caller(store, monkeypatch):
    made = Caller(store)
    monkeypatch.setattr(time, "time", lambda: made.now)
    made.set_up()
    return made


def test_every_route_but_health_needs_the_backends_password(caller):
    assert caller.http.get("/health").json["status"] == "UP"
    secrets = caller.secrets
    for wrong in (None, "", "pässword", secrets.reviewer_password, secrets.webhook_token):
        auth = None if wrong is None else ("consensus", wrong)
        body = {"action": "START_TRAINING", "project": "13.1"}
        replies = [
            caller.http.post(path, json=body, auth=auth)
            for path in ("/setup", "/predict", "/train", "/webhook")
        ]
        replies.append(caller.http.get("/versions", auth=auth))
        assert [reply.status_code for reply in replies] == [401] * 5
        assert "ls-consensus secrets" in replies[0].json["error"]
    assert [each.key for each in projects.listed(caller.store)] == ["12"] and caller.wait is None


def test_setup_reports_a_version_that_no_prediction_has_and_keeps_no_secret(caller):
    body = {
        "project": UID,
        "hostname": "http://elsewhere.example",
        "access_token": "their-token",
        "schema": "<!",
    }
    assert caller.post("/setup", body).json["model_version"] not in ("consensus", "", None)
    stored = b"".join(path.read_bytes() for path in caller.store.home.glob("store*"))
    assert b"their-token" not in stored and b"elsewhere" not in stored
    assert projects.next_scheduled(caller.project, "1h") == caller.now + 3600
    assert caller.wait is None


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/webhook", {"action": "START_TRAINING", "project": {"id": 12}}),
        ("/webhook", {"action": "PROJECT_UPDATED", "project": {"id": 12}}),
        ("/train", {"annotations": [], "project": UID}),
    ],
)
def test_start_training_in_each_form_is_due_at_once(caller, path, body):
    caller.signed_event()
    assert caller.post(path, body).status_code == 201
    caller.signed_event()
    assert caller.wait == 0
    assert runs.Recorder(caller.store, caller.project).trigger is Trigger.START_TRAINING


def test_predict_declines_and_queues_a_run(caller):
    assert caller.post("/predict", {"tasks": [{"id": 1}, {"id": 2}], "project": UID}).json == {
        "results": [[], []]
    }
    assert caller.wait == 0


@pytest.mark.parametrize("path", ["/predict", "/train"])
def test_a_call_too_large_to_parse_still_queues_the_run(caller, path):
    tasks = [{"id": 1, "data": {"project": "99.1", "text": "x" * 1000}}] * 20_000
    config = '<View>"project": 98</View>'
    assert caller.post(path, {"tasks": tasks, "project": UID, "label_config": config}).status_code < 300
    assert caller.wait == 0


def test_a_burst_of_events_is_one_run(caller):
    assert caller.runs_during(2, caller.signed_event, every=0.002) == [pytest.approx(7, abs=0.01)]


def test_steady_work_cannot_put_a_run_off_for_ever(caller):
    assert caller.runs_during(200, caller.signed_event, every=2) == [60, 120, 180, 203]


@pytest.mark.parametrize("call", [Caller.anonymous_event, Caller.open_a_task])
def test_strangers_and_opened_tasks_start_a_run_a_minute_at_most(caller, call):
    assert caller.runs_during(200, lambda: call(caller), every=10) == [10, 70, 130, 190, 250]


def test_an_event_without_credentials_reveals_and_creates_nothing(caller):
    projects.register(caller.store, "14", {14: 1})
    replies = [caller.http.post("/webhook", json={**EVENT, "project": {"id": each}}) for each in (12, 13, 14)]
    assert {(reply.status_code, reply.data) for reply in replies} == {(200, b"{}\n")}
    assert [(each.key, bool(queue.due_at(caller.store, each))) for each in projects.listed(caller.store)] == [
        ("12", True),
        ("14", False),
    ]


def test_an_event_of_a_member_queues_its_group(caller):
    group = projects.register(caller.store, "team", {12: 1700000000, 13: 1})
    caller.set_up()
    caller.http.post("/webhook", json={**EVENT, "project": {"id": 13}})
    caller.now += 10
    assert queue.due(caller.store) == [group.serial]


@pytest.mark.parametrize("spelled", [lambda value: value, json.dumps])
def test_extra_params_apply_when_they_change_and_only_then(caller, spelled):
    first = spelled({"min_annotators": 3, "schedule": "15m"})
    assert caller.set_up(first).options == {"min_annotators": 3, "schedule": "15m"}
    projects.set_options(caller.store, caller.project, {"min_annotators": 4})
    assert caller.set_up(first).options == {"min_annotators": 4, "schedule": "15m"}
    assert caller.set_up(spelled({"novice_below": 0.3})).options == {"min_annotators": 4, "novice_below": 0.3}
    assert caller.set_up("").options == {"min_annotators": 4}


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("{“min_annotators”: 3}", "straight double quotes"),
        ("[1]", "JSON object"),
        ({"min_annotator": 3}, "no option 'min_annotator'"),
        ({"min_annotators": 0, "novice_below": 0.1}, "min_annotators cannot be 0"),
        ({"schedule": "1s"}, "too short"),
        ({"similarity": "label=module:function"}, "cannot be set there"),
        ({"reviewers": [3]}, "cannot be set there"),
        ({"url": "http://elsewhere.example"}, "no option 'url'"),
        ({"features": "x" * 20_000}, "longer than"),
    ],
)
def test_a_mistake_in_extra_params_is_reported_and_changes_nothing(cli, caller, value, said):
    caller.set_up({"min_annotators": 5})
    assert caller.set_up(value).options == {"min_annotators": 5}
    assert said in cli("status")
    ((entry,),) = caller.post("/predict", {"tasks": [{}], "project": UID}).json["results"]
    assert said in entry["status"] and "result" not in entry
    assert not caller.set_up({"min_annotators": 5}).mistake


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=8)
    | st.sampled_from([UID, 12]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["id", "schedule", "method", "models", "novice_below"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)
ACTIONS = st.sampled_from(["START_TRAINING", "ANNOTATION_CREATED"])
CALLS = st.fixed_dictionaries(
    {"project": st.just(UID) | JSON}, optional={"action": ACTIONS | JSON, "tasks": JSON, "extra_params": JSON}
)


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["/setup", "/predict", "/train", "/webhook"]), CALLS | st.binary(max_size=20))
def test_no_call_makes_the_service_fail(caller, path, body):
    assert caller.post(path, body).status_code < 500


def test_deep_nesting_is_refused(caller):
    body = b'{"extra_params":' + b"[" * 100_000 + b"]" * 100_000 + b"}"
    assert caller.post("/setup", body).status_code == 400
