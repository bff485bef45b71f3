"""The login, the guards on forms, and that users' text stays text."""

import time

import pytest

from ls_consensus.service import queue
from ls_consensus.service.decisions import DecisionLog
from ls_consensus.service.secrets import Secrets
from tests.review.support import PAGES, Page
from tests.support.build import annotation, choice, result, span, task

MARKUP = '<script>x</script>"><img src=x onerror=x>{{7*7}}'


def routes(site, method):
    examples = {"key": "1", "task": "61", "annotator": "4", "position": 0}
    return [
        site.app.url_map.bind("").build(
            rule.endpoint, {name: examples[name] for name in rule.arguments}, method
        )
        for rule in site.app.url_map.iter_rules()
        if rule.endpoint.startswith("review.") and method in rule.methods and "filename" not in rule.arguments
    ]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_every_route_needs_the_reviewers_login(crowd, method):
    backend = ("consensus", Secrets.of(crowd.store).backend_password)
    paths = [path for path in routes(crowd, method) if path != "/login"]
    assert len(paths) > 4
    for path in paths:
        reply = crowd.app.test_client().open(path, method=method, auth=backend)
        assert (reply.status_code, reply.location) in ((303, "/login"), (401, None)), path
        assert "Hasty" not in reply.text


def test_the_backends_password_does_not_log_in(stranger):
    refused = stranger.log_in(Secrets.of(stranger.store).backend_password)
    assert refused.status == 401
    assert stranger.get("/").path == "/login"


def test_logging_in_leads_to_the_page_that_was_wanted_and_logging_out_ends_it(stranger):
    stranger.get("runs")
    assert stranger.log_in().path == "/projects/1/runs"
    cookie = stranger.client.get_cookie("ls_consensus_session")
    assert (cookie.http_only, cookie.same_site) == (True, "Lax")
    stranger.post("/logout")
    assert stranger.get("runs").path == "/login"


def test_after_five_wrong_passwords_even_the_right_one_must_wait_a_minute(stranger, monkeypatch):
    assert [stranger.log_in("wröng").status for _ in range(6)] == [401] * 5 + [429]
    assert stranger.log_in().status == 429
    later = time.monotonic() + 61
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert stranger.log_in().path == "/"


def test_a_form_without_its_token_changes_nothing(crowd):
    form = {"ruling": "excluded", "password": crowd.password, "schedule": "off", "csrf_token": "stale"}
    for path in routes(crowd, "POST"):
        refused = Page(crowd.client.post(path, data=form))
        assert (refused.status, "This form has expired" in refused.text) == (400, True), path
    assert not DecisionLog(crowd.store, crowd.project).load().annotators
    assert queue.due_at(crowd.store, crowd.project) is None


def test_an_oversized_form_is_refused(site):
    assert site.post("options", schedule="x" * 2_000_000).status == 413


def test_pages_need_nothing_inline_or_from_outside(crowd):
    for path in ("/", "/login", *PAGES, "annotators/4", "tasks/61"):
        page = crowd.get(path)
        policy = page.headers["Content-Security-Policy"]
        assert "default-src 'none'; script-src 'self'; style-src 'self'" in policy
        assert "unsafe" not in policy
        assert page.headers["Referrer-Policy"] == "same-origin"
        assert "secret-token" not in page.source
        assert not page.find("style")
        for tag, attributes in page.elements:
            assert not [name for name in attributes if name == "style" or name.startswith("on")]
            if tag in ("script", "link"):
                crowd.get(attributes.get("src") or attributes["href"])


def test_texts_labels_names_and_notes_stay_text(site):
    config = """<View><Text name="text" value="$text"/><HyperText name="page" value="$text"/>
      <Choices name="label" toName="text" value="$options"/>
      <Labels name="&lt;img src=x&gt;" toName="text" value="$options"/>
      <TextArea name="words" toName="text"/></View>"""

    def by(annotator, text):
        words = result("words", "textarea", {"text": [text]})
        return annotation(annotator, choice(text), span(0, len(text), text, "<img src=x>"), words)

    site.names = {1: MARKUP}
    answers = by(1, MARKUP), by(2, f"{MARKUP} b"), by(MARKUP, f"{MARKUP} b")
    site.run(config, [task(1, *answers, data={"text": f"{MARKUP} b"})])
    pages = [site.settle(1, 1, 1, 1, note=MARKUP), site.post("annotators/1", ruling="excluded", note=MARKUP)]
    pages += map(site.get, (*PAGES, "tasks/1", f"annotators/{MARKUP}"))
    pages += [site.get("tasks", control="label", differs=MARKUP), site.get("annotators", name=MARKUP)]
    pages += [site.get(f"tasks/{MARKUP}", 404), site.post("options", schedule=MARKUP)]
    for page in pages:
        assert not page.find("img")
        assert [script.get("src") for script in page.find("script")] == ["/assets/progress.js"]
    assert MARKUP in site.get("tasks/1").text
    assert MARKUP in site.get("decisions").text
