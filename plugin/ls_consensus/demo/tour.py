"""The demo from start to end: Label Studio, three projects, the service and a first sync."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ls_consensus.demo import label_studio
from ls_consensus.demo.seeding import seed
from ls_consensus.progress import Progress
from ls_consensus.service.connecting import connect
from ls_consensus.service.sync import sync_project
from ls_consensus.settings import Settings
from ls_consensus.studio.client import Client
from ls_consensus.web import server


@contextmanager
def tour(
    say: Callable[[str], None], shown_progress: Callable[[], AbstractContextManager[Progress]]
) -> Iterator[None]:
    """Set everything up and say where to look. It all runs until the block ends."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="ls-consensus-demo-")))
        studio = label_studio.LocalStudio(f"http://127.0.0.1:{label_studio.free_port(8080)}")
        settings = Settings(url=studio.url, api_key=studio.token, home=folder / "state")
        client = Client.from_settings(settings)

        say("Starting Label Studio. This takes about a minute, and longer the first time, to install it.")
        with shown_progress() as progress:
            progress("Starting Label Studio")
            stack.enter_context(label_studio.running(folder, studio))
            progress("Importing three simulated crowds")
            projects = seed(client)
        port = label_studio.free_port(9090)
        service = stack.enter_context(server.running(settings, host="127.0.0.1", port=port))

        for project in projects:
            with shown_progress() as progress:
                summary = sync_project(settings, str(project.id), progress=progress)
            connect(settings, project.id, service.url)
            ours, majority = project.accuracies(client)
            say(f"\n{summary.text()}")
            say(f"  Accuracy  {ours:.1%} against the simulated truth; majority vote has {majority:.1%}")

        say(f"\nReview pages  {service.url}  password {service.secrets.reviewer_password}")
        say(f"Label Studio  {studio.url}  email {studio.email}  password {studio.password}")
        say("In Label Studio, open a project: the flags are in its tabs, and a row shows its consensus.")
        say("Press Ctrl-C to stop and delete everything.")
        yield
