"""Works out the figures of a project's first page."""

import time
from collections import Counter
from collections.abc import Sequence

import numpy as np

from crowd_consensus import TaskStatus
from ls_consensus.options import Options
from ls_consensus.pipeline import Outcome
from ls_consensus.pipeline.summary import ControlSummary, Summary
from ls_consensus.review.control_rows import ControlRows
from ls_consensus.review.records import Component, ControlRecord, Mixup, Overview

_HISTOGRAM_STEPS = 10
_MIXUPS_KEPT = 5


def overview(
    outcome: Outcome, controls: Sequence[ControlRows], options: Options, median_seconds: float | None
) -> Overview:
    summary = Summary.of(outcome)
    answered = [task for task in outcome.tasks if task.status]
    confidence = np.array([task.confidence for task in answered])
    is_disputed = np.array([task.status is TaskStatus.DISPUTED for task in answered], bool)
    disputed, others = (
        np.histogram(confidence[among].clip(0, 1), _HISTOGRAM_STEPS, range=(0, 1))[0].tolist()
        for among in (is_disputed, ~is_disputed)
    )
    return Overview(
        title=summary.title,
        made_at=time.time(),
        tasks=summary.tasks,
        statuses=summary.statuses,
        histogram=list(zip(disputed, others, strict=True)),
        mean_confidence=float(confidence.mean()) if answered else None,
        annotators=len({found.annotator for control in outcome.controls for found in control.annotators}),
        median_seconds=median_seconds,
        novice_below=options.novice_below,
        controls={rows.control.name: _control(rows) for rows in controls},
        left_out=summary.left_out,
        notes=summary.notes,
    )


def _control(rows: ControlRows) -> ControlRecord:
    return ControlRecord(
        summary=ControlSummary.of(rows.control),
        statuses=Counter(found.status for found in rows.control.annotators),
        mixups=_mixups(rows),
        overturned=int((rows.lead < 0).sum()) if rows.has_classes else None,
        ties_broken=int((rows.lead == 0).sum()) if rows.has_classes else 0,
        components=[Component(int(each.size), each.terms) for each in rows.consensus.components],
    )


def _mixups(rows: ControlRows) -> list[Mixup]:
    if not rows.has_classes:
        return []
    mistaken = np.flatnonzero(rows.similarity < 1)
    counts = Counter(
        (rows.consensus.answers[question], rows.answers[position])
        for position, question in zip(mistaken.tolist(), rows.votes.task[mistaken].tolist(), strict=True)
    )
    return [
        Mixup(rows.name_class(consensus), rows.name_class(given), count, count / len(mistaken))
        for (consensus, given), count in counts.most_common(_MIXUPS_KEPT)
    ]
