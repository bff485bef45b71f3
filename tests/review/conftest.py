import os

import pytest

from ls_consensus.settings import Settings
from tests.review.support import STUDIO_URL, Site
from tests.support.build import SENTIMENT, crowd_with_a_novice, voted


@pytest.fixture
def stranger(monkeypatch):
    """The pages, before logging in."""
    if "LABEL_STUDIO_URL" not in os.environ:
        monkeypatch.setenv("LABEL_STUDIO_URL", STUDIO_URL)
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", "secret-token")
    return Site(Settings.load())


@pytest.fixture
def site(stranger):
    stranger.log_in()
    return stranger


@pytest.fixture
def crowd(site):
    """Annotator 4 always says "good". On task 61, two careful annotators disagree."""
    site.names = {1: "Careful A", 2: "Careful B", 3: "Careful C", 4: "Hasty"}
    site.run(SENTIMENT, [*crowd_with_a_novice(), voted(61, "good", "bad")])
    return site
