"""The REST client: tokens, time-outs, retries and errors that name their remedy."""

import time
from collections.abc import Mapping
from typing import Any, Self, TypeVar
from urllib.parse import SplitResult, urlsplit

import msgspec
import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from ls_consensus.errors import ConsensusError, SettingError
from ls_consensus.settings import PREFIX, Settings

Reply = TypeVar("Reply")

_CONNECT_SECONDS = 10
_CUT_REPLY_TRIES = 3
# Access tokens last 300 s. Renewing early spares a large upload from being sent twice.
_ACCESS_SECONDS = 240
_REFRESH_PATH = "/api/token/refresh"
_WHERE_TOKENS_ARE = "Set LABEL_STUDIO_API_KEY to a personal access token from Account & Settings."


class RefusedError(ConsensusError):
    """Label Studio answered that it will not do this, so nothing was changed."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class UnansweredError(ConsensusError):
    """No usable reply came. A write may or may not have been carried out."""


class _SafeRetry(Retry):
    """Repeats a POST only when it is certain that it was not carried out."""

    def is_retry(self, method: str, status_code: int, has_retry_after: bool = False) -> bool:
        return status_code == 429 or super().is_retry(method, status_code, has_retry_after)


_RETRY = _SafeRetry(
    total=5,
    connect=2,
    read=2,
    other=0,
    backoff_factor=0.25,
    # Our PATCH calls set absolute values, so they are safe to repeat.
    allowed_methods={"GET", "PATCH", "DELETE"},
    status_forcelist={500, 502, 503, 504},
    raise_on_status=False,
)


class Client:
    def __init__(self, url: str, token: str, timeout: float = Settings.timeout) -> None:
        self.url = _checked_url(url)
        self.timeout = timeout
        self._token = _checked_token(token)
        self._access = ""
        self._access_expires = 0.0
        self._session = requests.Session()
        self._session.mount(self.url, HTTPAdapter(max_retries=_RETRY))
        # Without an `auth`, requests would replace our header with credentials from ~/.netrc.
        self._session.auth = lambda request: request

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(settings.url, settings.api_key, settings.timeout)

    def get(self, path: str, shape: type[Reply], **params: Any) -> Reply:
        return self.decode(self.send("GET", path, params=params), shape)

    def send(
        self, method: str, path: str, body: Any = None, *, params: Mapping[str, Any] | None = None
    ) -> requests.Response:
        """Returns a reply with a 2xx status, or raises `RefusedError` or `UnansweredError`."""
        response = self._exchange(method, path, body, params, self.authorization())
        if response.status_code == 401 and self._is_personal:
            self._access_expires = 0.0
            response = self._exchange(method, path, body, params, self.authorization())
        self._check(response, f"{method} {path}")
        return response

    def decode(self, response: requests.Response, shape: type[Reply]) -> Reply:
        try:
            return msgspec.json.decode(response.content, type=shape)
        except msgspec.DecodeError as error:
            raise UnansweredError(
                f"{self.url} did not answer as Label Studio does ({error}). Check LABEL_STUDIO_URL."
            ) from None

    def authorization(self) -> dict[str, str]:
        """The header for one request."""
        if not self._is_personal:
            return {"Authorization": f"Token {self._token}"}
        if time.monotonic() >= self._access_expires:
            response = self._exchange("POST", _REFRESH_PATH, {"refresh": self._token}, None, {})
            self._check(response, f"POST {_REFRESH_PATH}")
            self._access = self.decode(response, _Access).access
            self._access_expires = time.monotonic() + _ACCESS_SECONDS
        return {"Authorization": f"Bearer {self._access}"}

    @property
    def _is_personal(self) -> bool:
        """A personal access token is a JWT; a legacy token is 40 hex digits."""
        return self._token.count(".") == 2

    def _exchange(
        self, method: str, path: str, body: Any, params: Mapping[str, Any] | None, headers: dict[str, str]
    ) -> requests.Response:
        content = None if body is None else msgspec.json.encode(body)
        # urllib3 does not retry a reply that breaks off after its headers.
        tries_left = _CUT_REPLY_TRIES if method != "POST" or path == _REFRESH_PATH else 1
        while True:
            tries_left -= 1
            try:
                response = self._session.request(
                    method,
                    self.url + path,
                    params=params,
                    data=content,
                    headers={**headers, "Content-Type": "application/json"},
                    timeout=(_CONNECT_SECONDS, self.timeout),
                    allow_redirects=False,
                )
            except requests.RequestException as error:
                if tries_left and (
                    isinstance(error, requests.exceptions.ChunkedEncodingError) or method == "POST"
                ):
                    continue
                raise UnansweredError(self._explain(error)) from None
            if not (tries_left and method == "POST" and response.status_code >= 500):
                return response

    def _explain(self, error: requests.RequestException) -> str:
        if isinstance(error, requests.exceptions.SSLError):
            return f"TLS failed with {self.url}. Check http or https, or name your CA in REQUESTS_CA_BUNDLE."
        if "timed out" in str(error) and not isinstance(error, requests.ConnectTimeout):
            return f"{self.url} did not answer in {self.timeout:g} s. Try again, or raise {PREFIX}TIMEOUT."
        return f"Cannot reach Label Studio at {self.url}. Check that it runs, and check LABEL_STUDIO_URL."

    def _check(self, response: requests.Response, call: str) -> None:
        status = response.status_code
        if status < 300:
            return
        if status >= 500:
            raise UnansweredError(f"Label Studio answered {call} with {status}. See its log, and try again.")
        if status < 400:
            message = f"{self.url} redirects elsewhere. Set LABEL_STUDIO_URL to Label Studio's own address."
        elif status == 401:
            kind = "the token" if self._is_personal else "the token (legacy tokens are off by default)"
            message = f"Label Studio refused {kind}. {_WHERE_TOKENS_ARE}"
        elif status == 429:
            message = f"Label Studio keeps answering {call} with 429, too many requests. Try again later."
        elif "json" not in response.headers.get("Content-Type", ""):
            message = (
                f"{self.url} answered {call} with {status}, not as Label Studio does. Check LABEL_STUDIO_URL."
            )
            status = 0
        else:
            message = f"Label Studio refused {call} with {status}: {self._detail(response)}"
        raise RefusedError(message, status)

    def _detail(self, response: requests.Response) -> str:
        try:
            problem = msgspec.json.decode(response.content, type=_Problem)
        except msgspec.DecodeError:
            return "no reason given"
        return str(problem.validation_errors or problem.detail).replace(self._token, "[token]")[:300]


class _Access(msgspec.Struct):
    access: str


class _Problem(msgspec.Struct):
    detail: Any = "no reason given"
    validation_errors: Any = None


def split_plain_address(url: str) -> SplitResult | None:
    """The parts of an http or https address, or None if it is malformed or holds a user name."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return parts if is_valid and not parts.username else None


def _checked_url(url: str) -> str:
    example = "such as http://localhost:8080"
    if not url:
        raise SettingError(f"LABEL_STUDIO_URL is not set. Set it to Label Studio's address, {example}.")
    if not (parts := split_plain_address(url)):
        raise SettingError(f"LABEL_STUDIO_URL must be a plain address with http or https, {example}.")
    # People paste the address of the page that they are on.
    return f"{parts.scheme}://{parts.netloc}{parts.path.split('/projects')[0].rstrip('/')}"


def _checked_token(token: str) -> str:
    token = token.removeprefix("Token ").removeprefix("Bearer ")
    if not token:
        raise SettingError(f"There is no token. {_WHERE_TOKENS_ARE}")
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise SettingError(f"The token has spaces or other stray characters. {_WHERE_TOKENS_ARE}")
    return token
