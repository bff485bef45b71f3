"""The Flask application."""

from flask import Flask

from ls_consensus.service.secrets import Secrets
from ls_consensus.service.store import Store
from ls_consensus.service.triggers import Triggers
from ls_consensus.settings import Settings
from ls_consensus.web.backend import backend_blueprint
from ls_consensus.web.review.app import add_pages


def create_app(settings: Settings, store: Store) -> Flask:
    app = Flask(__name__, static_folder=None)
    secrets = Secrets.of(store)
    app.secret_key = secrets.session_key
    app.register_blueprint(backend_blueprint(store, secrets, Triggers(store, settings.debounce)))
    add_pages(app, settings, store, secrets.reviewer_password)
    return app
