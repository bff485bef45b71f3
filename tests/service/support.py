"""Ways to call the service as Label Studio does, and to wait for its runs."""

import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import requests
from flask import Flask
from werkzeug.serving import make_server

from ls_consensus.demo.label_studio import free_port
from ls_consensus.service import projects, runs
from ls_consensus.service.runs import State
from ls_consensus.service.secrets import Secrets

COMMAND = (sys.executable, "-m", "ls_consensus")
_PATIENCE_SECONDS = 120


def wait_for(condition):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def labels(project):
    """The published class of each task."""
    return {task: each["result"][0]["value"]["choices"][0] for task, each in project.consensus().items()}


def is_up(url):
    try:
        return requests.get(f"{url}/health").ok
    except requests.ConnectionError:
        return False


class Backend:
    def __init__(self, url, store):
        self.url, self.store = url, store
        self.password = Secrets.of(store).backend_password

    def add_by_hand(self, project, **fields):
        """What the Model page sends."""
        login = {
            "auth_method": "BASIC_AUTH",
            "basic_auth_user": "consensus",
            "basic_auth_pass": self.password,
        }
        body = {"project": project.id, "url": self.url, "title": "By hand", **login, **fields}
        return project.studio.api("POST", "/api/ml/", body)["id"]

    def history(self, key):
        """The runs, oldest first."""
        stored = projects.find(self.store, key)
        return runs.history(self.store, stored)[::-1] if stored else []

    def finished(self, key, count):
        """Wait until this many runs have ended, and return the last of those."""
        wait_for(lambda: sum(run.finished_at is not None for run in self.history(key)) >= count)
        return self.history(key)[count - 1]

    def settle(self, key):
        wait_for(lambda: runs.state(self.store, projects.get(self.store, key)) is State.DONE)


@contextmanager
def serve_process(port=None):
    """`ls-consensus serve` as users run it. Gives the process and its address."""
    port = port or free_port()
    url = f"http://127.0.0.1:{port}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*COMMAND, "serve", "--port", str(port)], **pipes) as process:
        try:
            wait_for(lambda: process.poll() is not None or is_up(url))
            assert process.poll() is None, process.stdout.read()
            yield process, url
        finally:
            process.terminate()


@contextmanager
def other_model(host="127.0.0.1"):
    """A second ML backend, which predicts nothing. Gives its address."""
    app = Flask(__name__)
    app.route("/<any(health, setup, webhook):route>", methods=["GET", "POST"])(
        lambda route: {"model_version": "v1"}
    )
    server = make_server(host, 0, app)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"http://{host}:{server.port}"
    finally:
        server.shutdown()


def rewriting(change):
    """A fault for the proxy, which passes Label Studio's JSON through `change`."""
    return lambda exchange: exchange.reply(200, json.dumps(change(exchange.forward().json())).encode())
