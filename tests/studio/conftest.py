import pytest

from tests.support.build import SENTIMENT, crowd_with_a_novice, voted


@pytest.fixture
def project(studio):
    """Annotator 4 is a novice, and differs on the even tasks up to 30. Task 99 is a tie between newcomers."""
    tie = voted(99, "good", "bad")
    for annotation in tie["annotations"]:
        annotation["completed_by"] += 4
    return studio.create_project(SENTIMENT, [*crowd_with_a_novice(30), tie])
