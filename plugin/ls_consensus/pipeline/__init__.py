"""From tasks to their consensus: pick the votes, decode them, aggregate each control, encode the results."""

from ls_consensus.pipeline.outcome import Outcome
from ls_consensus.pipeline.run import aggregate

__all__ = ["Outcome", "aggregate"]
