"""The service's own secrets, generated on first use."""

from dataclasses import dataclass, fields
from secrets import token_hex
from typing import Self

from ls_consensus.service.store import Store

_RANDOM_BYTES = 16


@dataclass(frozen=True, repr=False)
class Secrets:
    backend_password: str
    """Label Studio holds it, with the user name "consensus"."""
    webhook_token: str
    """Every member of Label Studio can read a webhook's headers, so this opens nothing else."""
    reviewer_password: str
    """Opens the review pages."""
    session_key: str
    """Signs the reviewer's cookie."""

    @classmethod
    def of(cls, store: Store) -> Self:
        with store.transaction() as database:
            fresh = [(field.name, token_hex(_RANDOM_BYTES)) for field in fields(cls)]
            database.executemany("INSERT OR IGNORE INTO secrets VALUES (?, ?)", fresh)
            return cls(**dict(database.execute("SELECT name, value FROM secrets").fetchall()))

    @classmethod
    def renew(cls, store: Store) -> Self:
        store.query("DELETE FROM secrets")
        return cls.of(store)
