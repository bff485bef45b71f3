"""The Flask application."""

from flask import Flask

from ls_consensus.service.secrets import Secrets
from ls_consensus.service.store import Store
from ls_consensus.settings import Settings


def create_app(settings: Settings, store: Store) -> Flask:
    app = Flask(__name__, static_folder=None)
    secrets = Secrets.of(store)
    app.secret_key = secrets.session_key
    return app
