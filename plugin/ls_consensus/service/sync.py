"""One sync of a project: read, aggregate, publish."""

from collections.abc import Mapping
from typing import Any

from ls_consensus import pipeline
from ls_consensus.options import Options
from ls_consensus.pipeline.summary import Summary
from ls_consensus.progress import Progress, silent
from ls_consensus.settings import Settings
from ls_consensus.studio.client import Client
from ls_consensus.studio.publishing import publish
from ls_consensus.studio.reading import read_info, read_predictions, read_project, read_tasks


def sync_project(
    settings: Settings,
    project_id: int,
    flags: Mapping[str, Any] | None = None,
    *,
    dry_run: bool = False,
    progress: Progress = silent,
) -> Summary:
    options = Options.from_layers(settings.options, flags or {})
    client = Client.from_settings(settings)
    info = read_info(client, project_id)
    held = read_predictions(client, project_id)
    project = read_project(client, info, read_tasks(client, project_id, progress), held)
    outcome = pipeline.aggregate(project, options, progress=progress)
    published = publish(client, info, outcome, held, options, dry_run=dry_run, progress=progress)
    summary = Summary.of(outcome)
    summary.written, summary.failed = published.written, published.failed
    summary.notes += published.notes
    return summary
