"""Installs Label Studio in an environment of its own, and runs it on loopback with outside traffic off."""

import hashlib
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import requests
from filelock import FileLock
from platformdirs import user_cache_path
from uv import find_uv_bin

from ls_consensus.errors import ConsensusError

_REQUIREMENTS = Path(__file__).with_name("label-studio.txt")
_START_SECONDS = 600
_STOP_SECONDS = 10
_NO_OUTSIDE_TRAFFIC = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}
_LOOPBACK_BACKENDS = {"ML_BLOCK_LOCAL_IP": "false", "SSRF_PROTECTION_ENABLED": "false"}
# Label Studio reads its settings from bare names such as HOST and DJANGO_DB too, so it inherits only these.
_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")


@dataclass(frozen=True)
class LocalStudio:
    url: str
    email: str = "admin@example.com"
    password: str = field(default_factory=lambda: secrets.token_hex(8), repr=False)
    token: str = field(default_factory=lambda: secrets.token_hex(20), repr=False)
    """A legacy token."""


def install() -> Path:
    """The folder of an environment with Label Studio in it, made on first use."""
    pins = hashlib.sha256(_REQUIREMENTS.read_bytes() + sys.version.encode()).hexdigest()[:12]
    environment = user_cache_path("ls-consensus", ensure_exists=True) / f"label-studio-{pins}"
    with FileLock(environment.with_suffix(".lock")):
        if not (environment / "complete").exists():
            _uv("venv", "--clear", "--no-project", "--python", sys.executable, environment)
            _uv(
                "pip",
                "install",
                "--compile-bytecode",
                "--python",
                environment,
                "--requirements",
                _REQUIREMENTS,
            )
            (environment / "complete").touch()
    return environment


@contextmanager
def running(folder: Path, studio: LocalStudio, settings: Mapping[str, str] | None = None) -> Iterator[None]:
    """Run Label Studio with all its data in `folder`, until the block ends."""
    port = studio.url.rpartition(":")[2]
    own = {
        **_NO_OUTSIDE_TRAFFIC,
        **_LOOPBACK_BACKENDS,
        "BASE_DATA_DIR": str(folder),
        "HOST": studio.url,
        "USERNAME": studio.email,
        "PASSWORD": studio.password,
        "USER_TOKEN": studio.token,
        "ENABLE_LEGACY_API_TOKEN": "true",
        **(settings or {}),
    }
    variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    variables |= {f"XDG_{kind}_HOME": str(folder / "xdg") for kind in ("CONFIG", "DATA", "CACHE")}
    variables |= {f"LABEL_STUDIO_{name}": value for name, value in own.items()}
    # One outside call, for the UI's tips, has no switch. It ends at a proxy that is Label Studio itself.
    variables |= {"HTTPS_PROXY": studio.url, "NO_PROXY": "127.0.0.1,localhost"}
    program = install() / ("Scripts" if os.name == "nt" else "bin") / "label-studio"
    flags = ["--no-browser", "--enable-legacy-api-token", "--internal-host", "127.0.0.1", "--port", port]
    log = folder / "server.log"
    with log.open("ab") as output:
        process = subprocess.Popen(
            [program, "start", *flags, "--log-level", "WARNING"],
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        _wait_until_healthy(studio.url, process, log)
        yield
    finally:
        process.terminate()
        try:
            process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()


def free_port(preferred: int = 0) -> int:
    """The preferred port if it is free, or else any that is."""
    try:
        listener = socket.create_server(("127.0.0.1", preferred))
    except OSError:
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        return int(listener.getsockname()[1])


def _uv(*arguments: str | Path) -> None:
    done = subprocess.run([find_uv_bin(), "--quiet", *arguments], capture_output=True, text=True)
    if done.returncode:
        raise ConsensusError(
            f"Label Studio could not be installed. Check the network.\n{done.stderr.strip()}"
        )


def _wait_until_healthy(url: str, process: "subprocess.Popen[bytes]", log: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(requests.RequestException):
            if requests.get(f"{url}/health", timeout=5).ok:
                return
        time.sleep(0.25)
    last_lines = "\n".join(log.read_text(errors="replace").splitlines()[-15:])
    raise ConsensusError(f"Label Studio did not start. Its log ends with:\n{last_lines}")
