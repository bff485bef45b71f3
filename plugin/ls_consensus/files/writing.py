"""Writes the consensus and the annotator table."""

import csv
from pathlib import Path

import msgspec

from ls_consensus.pipeline import Outcome


def write_consensus(outcome: Outcome, path: Path) -> None:
    tasks = [
        {"id": task.id, "data": task.data, "predictions": [task.prediction()] if task.status else []}
        for task in outcome.tasks
    ]
    path.write_bytes(msgspec.json.encode(tasks))


def write_annotators(outcome: Outcome, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["annotator", "control", "answers", "skill", "status", "low", "high", "reason"])
        for control in outcome.controls:
            for found in control.annotators:
                skill, low, high = (round(value, 3) for value in (found.skill, *found.interval))
                row = [
                    found.annotator,
                    control.name,
                    found.answers,
                    skill,
                    found.status,
                    low,
                    high,
                    found.reason,
                ]
                table.writerow(row)
