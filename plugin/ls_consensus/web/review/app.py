"""Adds the review pages to the Flask application. Importing a module of routes puts them on the blueprint."""

from datetime import timedelta

from flask import Flask, request
from werkzeug.exceptions import HTTPException

from ls_consensus.errors import ConsensusError, SettingError
from ls_consensus.review.snapshot import UnknownError
from ls_consensus.service.store import Store
from ls_consensus.settings import Settings
from ls_consensus.web.review import access, annotators, downloads, media, projects, tasks  # noqa: F401
from ls_consensus.web.review.blueprint import Site, pages, render
from ls_consensus.web.review.templating import templates


def add_pages(app: Flask, settings: Settings, store: Store, password: str) -> None:
    app.config.update(
        SESSION_COOKIE_NAME="ls_consensus_session",
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=timedelta(hours=12),
        # Otherwise a late reply to a progress request would bring back the cookie after logging out.
        SESSION_REFRESH_EACH_REQUEST=False,
        WTF_CSRF_TIME_LIMIT=None,
    )
    app.extensions[pages.name] = Site(settings, store)
    app.extensions[access.__name__] = access.Gate(password)
    app.register_blueprint(pages)
    # Compiled now, so that the first visit to each page is as quick as the rest.
    for name in templates.list_templates():
        templates.get_template(name)


@pages.errorhandler(HTTPException)
def _explain_refusal(error: HTTPException) -> tuple[str, int]:
    return render("error.html", heading=error.name, text=error.description, key=None), error.code or 500


@pages.errorhandler(ConsensusError)
def _explain_failure(error: ConsensusError) -> tuple[str, int]:
    key = (request.view_args or {}).get("key")
    status = 404 if isinstance(error, UnknownError) else 400 if isinstance(error, SettingError) else 409
    return render("error.html", heading="That did not work", text=str(error), key=key), status
