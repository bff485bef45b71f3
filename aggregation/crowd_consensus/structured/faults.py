"""An annotator's main fault, in words."""

from collections.abc import Sequence

from crowd_consensus.arrays import Floats


def name_main_faults(
    phrases: Sequence[str], shares: Floats, *, notable: float = 0.1, severity: Floats | None = None
) -> dict[int, str]:
    """By annotator position, the phrase of their worst fault, filled in with its share.

    `shares` is (n_faults, n_annotators). Faults are ranked by `severity`, which by default is their share,
    and one that is less severe than `notable` is not worth naming.
    """
    severity = shares if severity is None else severity
    return {
        position: phrases[fault].format(shares[fault, position])
        for position, fault in enumerate(severity.argmax(axis=0).tolist())
        if severity[fault, position] >= notable
    }
