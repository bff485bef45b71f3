"""When a control came into use. Annotations from before it joined the config were never asked about it."""

from datetime import datetime
from math import lgamma, log
from typing import NamedTuple

from ls_consensus.formats.tasks import AnnotatorId
from ls_consensus.pipeline.outcome import Question
from ls_consensus.pipeline.votes import Vote

_CHANCE = 1e-6
"""A rare control starts with a run of blanks too. A run less likely than this is no coincidence."""


class Blank(NamedTuple):
    """An annotation that answers other controls, but not this one."""

    saved_at: datetime
    question: Question
    annotator: AnnotatorId


class Usage:
    def __init__(self) -> None:
        self._answered_at: list[datetime] = []
        self._blanks: list[Blank] = []

    def add_answer(self, vote: Vote) -> None:
        self._answered_at.append(vote.saved_at())

    def add_blank(self, vote: Vote, question: Question) -> None:
        if vote.results and vote.updated_at:
            self._blanks.append(Blank(vote.saved_at(), question, vote.annotator))

    def blanks_before_use(self) -> list[Blank]:
        """The blanks older than the first answer, if there are too many of them to be chance."""
        if not self._answered_at:
            return []
        first_use, n_answers = min(self._answered_at), len(self._answered_at)
        early = [blank for blank in self._blanks if blank.saved_at < first_use]
        n_later = len(self._blanks) - len(early)
        log_chance = _log_orders(n_answers, n_later) - _log_orders(n_answers, len(self._blanks))
        return early if log_chance < log(_CHANCE) else []


def _log_orders(n_answers: int, n_blanks: int) -> float:
    """The log of the number of ways to interleave them."""
    return lgamma(n_answers + n_blanks + 1) - lgamma(n_answers + 1) - lgamma(n_blanks + 1)
