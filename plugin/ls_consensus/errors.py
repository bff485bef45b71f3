"""Failures that users can mend. Each message names the cause and the remedy."""


class ConsensusError(Exception):
    """An expected failure, shown without a traceback."""


class SettingError(ConsensusError):
    """A setting that is missing or has a wrong value."""
