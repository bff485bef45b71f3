"""The example backend on PyPI's label-studio-ml 1.0.9, whose packages stay out of our own environment."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from uv import find_uv_bin

from ls_consensus.demo.label_studio import free_port
from tests.service.support import Backend, is_up, labels, wait_for
from tests.support.build import SENTIMENT, choice, voted

EXAMPLE = Path(__file__).parents[2] / "examples" / "label-studio-ml"


@pytest.fixture
def backend(studio, store, tmp_path):
    packages, port = tmp_path / "packages", free_port()
    install = ["pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target", packages]
    subprocess.run([find_uv_bin(), *install, "-r", EXAMPLE / "requirements-1.0.9.txt"], check=True)
    variables = {**os.environ, "PYTHONPATH": str(packages), "LS_CONSENSUS_DEBOUNCE": "0.1"}
    with subprocess.Popen(
        [sys.executable, EXAMPLE / "_wsgi.py", "--port", str(port)], env=variables
    ) as process:
        try:
            wait_for(lambda: process.poll() is not None or is_up(f"http://127.0.0.1:{port}"))
            yield Backend(f"http://127.0.0.1:{port}", store)
        finally:
            process.terminate()


def test_start_training_and_events_sync_and_predict_declines(studio, project, backend):
    stranger = studio.create_project(SENTIMENT, [voted(1, "good", "good")])
    requests.post(f"{backend.url}/webhook", json={"action": "START_TRAINING", "project": {"id": stranger.id}})

    connected = studio.api("POST", "/api/ml/", {"project": project.id, "url": backend.url, "title": "ml"})
    studio.api("POST", f"/api/ml/{connected['id']}/train")
    assert backend.finished(project.id, 1).trigger == "Start Training"
    assert labels(project) == {1: "good", 2: "bad", 3: "good", 4: "bad"}

    for annotator in (1, 2, 3):
        project.annotate(1, annotator, choice("bad"))
    wait_for(lambda: labels(project)[1] == "bad")

    project.configure(maximum_annotations=5)
    assert not studio.get(f"/api/projects/{project.id}/next/")["predictions"]
    backend.settle(project.id)
    assert len(project.predictions()) == 4
    assert not stranger.predictions() and not backend.history(stranger.id)
