import pytest

from ls_consensus.service.store import Store
from ls_consensus.settings import Settings
from ls_consensus.web.server import running
from tests.service.support import Backend
from tests.support.build import SENTIMENT, voted


@pytest.fixture
def store():
    made = Store(Settings.load().home)
    with made.kept_open():
        yield made


@pytest.fixture
def project(studio):
    """Three annotators who agree: "good" on the odd tasks, "bad" on the even ones."""
    return studio.create_project(
        SENTIMENT, [voted(task, *[("bad", "good")[task % 2]] * 3) for task in range(1, 5)]
    )


@pytest.fixture
def service(studio, monkeypatch, request):
    """The service, in this process. It goes through `proxy` if the test uses that."""
    if "proxy" in request.fixturenames:
        request.getfixturevalue("proxy")
    monkeypatch.setenv("LS_CONSENSUS_DEBOUNCE", "0.2")
    with running(Settings.load(), port=0) as started:
        monkeypatch.setenv("LS_CONSENSUS_BACKEND_URL", started.url)
        yield Backend(started.url, started.store)
