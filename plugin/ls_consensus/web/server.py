"""Runs the application on waitress, beside the dispatcher."""

import copy
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from filelock import FileLock, Timeout
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

from ls_consensus.errors import ConsensusError
from ls_consensus.service.dispatcher import Dispatcher
from ls_consensus.service.secrets import Secrets
from ls_consensus.service.store import Store
from ls_consensus.settings import PREFIX, Settings
from ls_consensus.studio.client import Client
from ls_consensus.web.app import create_app
from ls_consensus.web.backend import has_password

_THREADS = 16
_CONNECTIONS = 400
_REQUEST_BYTES = 32 * 2**20
# Retrieve Predictions sends every selected task with its annotations.
_BACKEND_REQUEST_BYTES = 8 * 2**30


@dataclass(frozen=True)
class Service:
    url: str
    store: Store
    secrets: Secrets


@contextmanager
def running(settings: Settings, host: str = "127.0.0.1", port: int = 9090) -> Iterator[Service]:
    """Serve until the block ends. Port 0 is any that is free."""
    # Label Studio may start later than we do, but a missing address or token will not mend itself.
    Client.from_settings(settings)
    store = Store(settings.home)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(store.folder("locks") / "serve", blocking=False))
        except Timeout:
            raise ConsensusError(
                f"Another `ls-consensus serve` is using {store.home}. Stop it, or name another folder in "
                f"{PREFIX}HOME."
            ) from None
        stack.enter_context(store.kept_open())
        listener = stack.enter_context(_listen(host, port))
        secrets, dispatcher = Secrets.of(store), Dispatcher(settings, store)
        stack.enter_context(_serving(create_app(settings, store), listener, secrets))
        dispatcher.start()
        stack.callback(dispatcher.stop)
        yield Service(_address(host, listener.getsockname()[1]), store, secrets)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ConsensusError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Choose another with --host or --port."
        ) from None


def _address(host: str, port: int) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"


@contextmanager
def _serving(app: Any, listener: socket.socket, secrets: Secrets) -> Iterator[None]:
    channels: dict[int, Any] = {}
    server: Any = create_server(
        app,
        map=channels,
        sockets=[listener],
        threads=_THREADS,
        connection_limit=_CONNECTIONS,
        max_request_body_size=_REQUEST_BYTES,
        asyncore_use_poll=True,
        ident="ls-consensus",
    )
    server.channel_class = _channel_class(secrets)
    thread = threading.Thread(target=server.run, name="waitress", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        thread.join()


def _channel_class(secrets: Secrets) -> type[HTTPChannel]:
    """waitress stores a whole request before we see it, so the wide limit has to depend on the headers."""

    class Parser(HTTPRequestParser):
        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if has_password(self.headers.get("AUTHORIZATION"), secrets):
                self.adj = copy.copy(self.adj)
                self.adj.max_request_body_size = _BACKEND_REQUEST_BYTES

    class Channel(HTTPChannel):
        parser_class = Parser

    return Channel
