"""Accuracy on structured answers: `python -m benchmarks.structured DATA_FOLDER [SET...]`.

DATA_FOLDER holds score.py and, under dev/, a folder for each set. "simulated" names the simulated crowds.
"""

import argparse
import csv
import re
import runpy
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import spearmanr

from benchmarks.markdown import print_header, print_row
from benchmarks.peers import sequences, shapes
from benchmarks.speed.measure import COMMAND
from crowd_consensus.simulation.kinds import CROWDS
from crowd_consensus.structured import METHODS, Crowd
from crowd_consensus.structured.structures import Structure, StructureKind

PEERS = sequences.PEERS | shapes.PEERS
BASELINES = ("plain-medoid", "exemplar", "medoid")
LEAST_ANSWERS = 5
WEAK_SHARE = 0.75
"""An annotator is weak if their true score is under this share of their set's median."""
SIMULATED_TASKS = 200

Results = dict[str, list[dict[str, Any]]]
"""A Label Studio result list by task id."""


class Run(NamedTuple):
    """What `ls-consensus aggregate` made of a set."""

    results: Results
    confidence: dict[str, float]
    annotators: list[dict[str, str]]
    disputed: int


@dataclass
class RealSet:
    folder: Path
    scorer: dict[str, Any]
    """The names that score.py defines."""

    def __post_init__(self) -> None:
        files = ("meta.json", "tasks.json.gz", "truth.json.gz")
        self.meta, self.tasks, self.truth = (self.scorer["read_json"](self.folder / name) for name in files)
        self.judged = {str(task["id"]): task for task in self.tasks if str(task["id"]) in self.truth}

    def aggregate(self, *flags: str) -> Run:
        with tempfile.TemporaryDirectory() as scratch:
            out, table = Path(scratch, "consensus.json"), Path(scratch, "annotators.csv")
            files = ["--config", self.folder / "config.xml", "--out", out, "--annotators", table]
            command = [COMMAND, "aggregate", self.folder / "tasks.json.gz", *files, *flags]
            summary = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
            written = self.scorer["read_json"](out)
            annotators = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
        ours = {str(task["id"]): task["predictions"][0] for task in written if task.get("predictions")}
        disputed = re.search(r"([\d,]+) disputed", summary)
        return Run(
            {key: each["result"] for key, each in ours.items()},
            {key: each["score"] for key, each in ours.items()},
            annotators,
            int(disputed[1].replace(",", "")) if disputed else 0,
        )

    @cached_property
    def default(self) -> Run:
        return self.aggregate()

    def score(self, results: Results) -> float:
        return self.scorer["score"](self.folder, results)[1]

    def quality(self, answers: Iterable[tuple[str, list[dict[str, Any]]]]) -> float:
        """The set's metric over some (task id, result) pairs, turned so that higher is better."""
        metric = self.scorer["METRICS"][self.meta["metric"]]
        parts = [
            metric(result, self.truth[key], self.judged[key]["data"], self.meta) for key, result in answers
        ]
        earned, possible = np.sum(parts, axis=0)
        value = earned / possible if possible else 1.0
        return 1 - value if self.meta["metric"] == "wer" else value

    @cached_property
    def by_annotator(self) -> dict[str, list[tuple[str, list[dict[str, Any]]]]]:
        answers = defaultdict(list)
        for key, task in self.judged.items():
            for annotation in task["annotations"]:
                answers[str(annotation["completed_by"])].append((key, annotation["result"]))
        return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*")
    arguments = parser.parse_args()
    scorer = runpy.run_path(str(arguments.data / "score.py"))
    folders = sorted((arguments.data / "dev").iterdir())
    sets = [RealSet(each, scorer) for each in folders if each.name in arguments.sets or not arguments.sets]
    if sets:
        print_accuracy(sets)
        print_flags_and_confidence(sets)
    for each in sets:
        if each.folder.name == "rna-3d":
            print_table_1(each)
    if "simulated" in arguments.sets or not arguments.sets:
        print_simulated()


def print_accuracy(sets: Sequence[RealSet]) -> None:
    _header("Real crowds. Higher is better, except for wer.", "set", "metric", *BASELINES, "default", "peers")
    for each in sets:
        baselines = [f"{each.score(each.aggregate('--method', name).results):.4f}" for name in BASELINES]
        peers = PEERS.get(each.meta["kind"], {})
        theirs = ", ".join(f"{name} {each.score(peer(each.tasks)):.4f}" for name, peer in peers.items())
        print_row(
            each.folder.name,
            each.meta["metric"],
            *baselines,
            f"**{each.score(each.default.results):.4f}**",
            theirs,
        )


def print_flags_and_confidence(sets: Sequence[RealSet]) -> None:
    columns = (
        "weak",
        "flagged",
        "both",
        "skill's rho",
        "confidence",
        "actual",
        "confidence's rho",
        "disputed",
    )
    _header(f"Annotators with {LEAST_ANSWERS} or more answers, and tasks.", "set", *columns)
    pooled = np.zeros(3, int)
    for each in sets:
        counts, skill_rho = _flags(each)
        pooled += counts
        disputed = f"{each.default.disputed / len(each.tasks):.0%}"
        print_row(each.folder.name, *counts, f"{skill_rho:.2f}", *_calibration(each), disputed)
    weak, flagged, both = pooled
    print(f"\nPooled flags: precision {both / max(flagged, 1):.2f}, recall {both / max(weak, 1):.2f}.")


def _flags(real: RealSet) -> tuple[list[int], float]:
    """How many annotators are weak, flagged and both; and the rank correlation of skill with the truth."""
    rows = [
        row for row in real.default.annotators if len(real.by_annotator[row["annotator"]]) >= LEAST_ANSWERS
    ]
    true = np.array([real.quality(real.by_annotator[row["annotator"]]) for row in rows])
    weak = true < WEAK_SHARE * np.median(true)
    flagged = np.array([row["status"] == "novice" for row in rows])
    rho = spearmanr([float(row["skill"]) for row in rows], true).statistic
    return [weak.sum(), flagged.sum(), (weak & flagged).sum()], rho


def _calibration(real: RealSet) -> list[str]:
    """Mean confidence, mean similarity to the truth, and their rank correlation over tasks."""
    run = real.default
    keys = [key for key in real.judged if key in run.results]
    confidence = [run.confidence[key] for key in keys]
    actual = np.array([real.quality([(key, run.results[key])]) for key in keys])
    if real.meta["metric"] == "kendall_tau":
        actual = (actual + 1) / 2
    rho = f"{spearmanr(confidence, actual).statistic:.2f}" if len(keys) > 2 else ""
    return [f"{np.mean(confidence):.2f}", f"{actual.mean():.2f}", rho]


def print_table_1(real: RealSet) -> None:
    """The best group on a target is the entrant with the best true record, at the mean of its models."""
    scores = defaultdict(lambda: defaultdict(list))
    overall = {}
    for group, answers in real.by_annotator.items():
        own = [real.quality([answer]) for answer in answers]
        overall[group] = np.mean(own)
        for (key, _), value in zip(answers, own, strict=True):
            scores[key][group].append(value)
    pools = [np.concatenate(list(groups.values())) for groups in scores.values()]
    figures = {
        "ours": real.score(real.default.results),
        "exemplar": real.score(real.aggregate("--method", "exemplar").results),
        "random": np.mean([pool.mean() for pool in pools]),
        "plain medoid, a vote per model": real.score(_medoid_of_models(real)),
        "plain medoid, a vote per group": real.score(real.aggregate("--method", "plain-medoid").results),
        "best group": np.mean([np.mean(groups[max(groups, key=overall.get)]) for groups in scores.values()]),
        "upper bound": np.mean([pool.max() for pool in pools]),
    }
    _header("The paper's Table 1, on RNA-Puzzles. This is not the paper's CASP10 data.", *figures)
    print_row(*(f"{value:.3f}" for value in figures.values()))


def _medoid_of_models(real: RealSet) -> Results:
    """Equation 1 as printed, in which a group with five models has five votes."""
    rows = [(key, each["result"]) for key, task in real.judged.items() for each in task["annotations"]]
    models = [Structure.parse(real.scorer["text"](result)) for _, result in rows]
    results = {model: result for model, (_, result) in zip(models, rows, strict=True)}
    fitted = METHODS["plain-medoid"](kind=StructureKind()).fit(
        [key for key, _ in rows], range(len(rows)), models
    )
    return {key: results[model] for key, model in zip(fitted.tasks_, fitted.labels_, strict=True)}


def print_simulated() -> None:
    methods = (*BASELINES, "auto")
    _header("Simulated crowds: mean similarity to the truth.", "kind", "one answer", *BASELINES, "default")
    for name, simulate in CROWDS.items():
        crowd = simulate(SIMULATED_TASKS, 0)
        rows = (crowd.task, crowd.annotator, crowd.answer, crowd.texts)
        given = Crowd.compare(crowd.kind, *rows)
        truths = [crowd.truth[task] for task in given.votes.tasks.tolist()]
        fits = (METHODS[method](kind=crowd.kind).fit(*rows).labels_ for method in methods)
        candidates = [given.answers, *([[answer] for answer in fit] for fit in fits)]
        scores = (np.concatenate(given.kind.similarities_to_by_task(truths, each)) for each in candidates)
        print_row(name, *(f"{each.mean():.3f}" for each in scores))


def _header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_header(*columns)


if __name__ == "__main__":
    main()
