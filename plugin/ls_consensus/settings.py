"""Where Label Studio is and where state is kept, from the environment or a `.env` file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from dotenv import dotenv_values
from platformdirs import user_state_path

from ls_consensus.errors import SettingError
from ls_consensus.options import Options

PREFIX = "LS_CONSENSUS_"


@dataclass(frozen=True, kw_only=True)
class Settings:
    url: str = ""
    api_key: str = field(default="", repr=False)
    home: Path = field(default_factory=lambda: user_state_path("ls-consensus"))
    timeout: float = 120.0
    """Seconds to wait for one reply from Label Studio."""
    debounce: float = 5.0
    """Seconds without an annotation event after which a project is synced."""
    backend_url: str = "http://127.0.0.1:9090"
    """Where Label Studio finds `serve`."""
    link_url: str = ""
    """Label Studio's address for a reviewer's browser, if `url` works only from here."""
    options: Mapping[str, str] = field(default_factory=dict)
    """Defaults for every project's options."""

    @classmethod
    def load(cls) -> Self:
        """The environment beats a `.env` file in the working folder."""
        found = {**dotenv_values(".env", encoding="utf-8-sig"), **os.environ}
        values = {name: value.strip() for name, value in found.items() if value and value.strip()}
        defaults = cls()
        return cls(
            url=values.get("LABEL_STUDIO_URL", ""),
            api_key=values.get("LABEL_STUDIO_API_KEY", ""),
            home=Path(values.get(f"{PREFIX}HOME", defaults.home)).expanduser(),
            timeout=_seconds(values, "TIMEOUT", defaults.timeout),
            debounce=_seconds(values, "DEBOUNCE", defaults.debounce),
            backend_url=values.get(f"{PREFIX}BACKEND_URL", defaults.backend_url),
            link_url=values.get(f"{PREFIX}LINK_URL", "").rstrip("/"),
            options={
                name: values[PREFIX + name.upper()]
                for name in Options.__struct_fields__
                if PREFIX + name.upper() in values
            },
        )


def _seconds(values: Mapping[str, str], name: str, default: float) -> float:
    text = values.get(PREFIX + name, str(default))
    if not text.replace(".", "", 1).isdecimal() or float(text) == 0:
        raise SettingError(f"{PREFIX}{name} cannot be {text!r}. Give a number of seconds above 0.")
    return float(text)
