"""The reviewer's login, and the headers and form tokens that guard every page."""

import time
from collections import deque
from hmac import compare_digest
from threading import Lock
from urllib.parse import urlsplit

from flask import Response, current_app, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import validate_csrf
from werkzeug.exceptions import BadRequest, Unauthorized

from ls_consensus.web.review.blueprint import pages, render

_TRIES = 5
_WAIT_SECONDS = 60
_FAILURES_KEPT = 10_000
_FORM_BYTES = 1_000_000
_HEADERS = {
    # Task data may point at images, audio and video on any host. Nothing else comes from outside.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data: http: https:; media-src 'self' data: http: https:; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_OPEN_TO_ALL = ("review.login", "review.static")
_NOT_PAGES = ("review.run_state", "review.medium")


class Gate:
    """Checks the password, and makes an address wait after a few wrong ones."""

    def __init__(self, password: str) -> None:
        self._password = password.encode()
        self._failures: deque[tuple[str | None, float]] = deque(maxlen=_FAILURES_KEPT)
        self._lock = Lock()

    def opens_for(self, password: str, address: str | None) -> bool | None:
        """None if the address must wait, whatever its password."""
        with self._lock:
            now = time.monotonic()
            if sum(who == address and now - when < _WAIT_SECONDS for who, when in self._failures) >= _TRIES:
                return None
            is_right = compare_digest(password.strip().encode(), self._password)
            if not is_right:
                self._failures.append((address, now))
            return is_right


@pages.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    if request.method != "POST":
        return render("login.html", problem="")
    gate: Gate = current_app.extensions[__name__]
    opens = gate.opens_for(request.form.get("password", ""), request.remote_addr)
    if opens is None:
        problem = "There were too many wrong passwords. Wait a minute, then try again."
        return render("login.html", problem=problem), 429, {"Retry-After": str(_WAIT_SECONDS)}
    if not opens:
        return render("login.html", problem="That is not the reviewer's password."), 401
    wanted = session.get("wanted") or url_for(".project_list")
    session.clear()
    session.permanent, session["is_reviewer"] = True, True
    return redirect(wanted, 303)


@pages.post("/logout")
def logout() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for(".login"), 303)


@pages.before_request
def _guard() -> ResponseReturnValue | None:
    request.max_content_length = _FORM_BYTES
    if request.endpoint not in _OPEN_TO_ALL and not session.get("is_reviewer"):
        if request.endpoint in _NOT_PAGES:
            raise Unauthorized("Log in first.")
        if request.method == "GET":
            session["wanted"] = urlsplit(request.url)._replace(scheme="", netloc="").geturl()
        return redirect(url_for(".login"), 303)
    if request.method == "POST":
        try:
            validate_csrf(request.form.get("csrf_token"))
        except ValueError:
            raise BadRequest("This form has expired. Go back, reload the page and try again.") from None
    return None


@pages.after_request
def _add_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response
