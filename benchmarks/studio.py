"""A throw-away Label Studio with a simulated crowd, for the benchmarks of syncing and serving."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ls_consensus.demo import label_studio
from ls_consensus.settings import Settings
from tests.support.build import annotation, choice, task
from tests.support.studio import Studio, StudioProject

CLASSES = ("red", "green", "blue")
CONFIG = f"""<View>
  <Text name="text" value="$text"/>
  <Choices name="label" toName="text">{"".join(f'<Choice value="{name}"/>' for name in CLASSES)}</Choices>
</View>"""
ANNOTATORS = range(1, 21)
_ANSWERS_PER_TASK = 5
_TASKS_PER_IMPORT = 2500


@contextmanager
def studio_and_settings() -> Iterator[tuple[Studio, Settings]]:
    """As in the tests, TEST_STUDIO may name a Label Studio to reuse."""
    with TemporaryDirectory() as folder, _label_studio(Path(folder)) as local:
        yield Studio(local), Settings(url=local.url, api_key=local.token, home=Path(folder) / "home")


def simulated_project(studio: Studio, n_tasks: int) -> StudioProject:
    """Five answers a task, from 20 annotators who know between 40% and 97% of the classes."""
    chance, project = random.Random(0), studio.create_project(CONFIG)

    def simulated(task_id: int) -> dict[str, object]:
        truth = chance.choice(CLASSES)
        words = [f"{truth if chance.random() < 0.1 else 'word'}{chance.randrange(300)}" for _ in range(20)]
        answers = [
            annotation(who, choice(truth if chance.random() < 1 - 0.03 * who else chance.choice(CLASSES)))
            for who in chance.sample(ANNOTATORS, _ANSWERS_PER_TASK)
        ]
        return task(task_id, *answers, data={"text": " ".join(words)})

    for start in range(0, n_tasks, _TASKS_PER_IMPORT):
        project.add_tasks([simulated(each) for each in range(start, min(start + _TASKS_PER_IMPORT, n_tasks))])
    return project


def environment(settings: Settings) -> dict[str, str]:
    """For a process that is to have these settings."""
    ours = {"LABEL_STUDIO_URL": settings.url, "LABEL_STUDIO_API_KEY": settings.api_key}
    return {**os.environ, **ours, "LS_CONSENSUS_HOME": str(settings.home)}


@contextmanager
def _label_studio(folder: Path) -> Iterator[label_studio.LocalStudio]:
    if reused := os.environ.get("TEST_STUDIO"):
        yield label_studio.LocalStudio(*reused.split())
        return
    local = label_studio.LocalStudio(f"http://127.0.0.1:{label_studio.free_port()}")
    with label_studio.running(folder, local):
        yield local
