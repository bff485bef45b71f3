"""The TM-score matrix of 150 real protein models, beside tmtools with a fixed alignment."""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tmtools

from benchmarks.speed.measure import Row, best_seconds
from crowd_consensus.structured.structures import Structure, StructureKind

N_MODELS = 150
SAMPLED_PAIRS = 1000
"""tmtools takes each pair on its own, so its time is scaled up from a sample."""
TOLERANCE = 0.01


def rows(data: Path) -> Iterator[Row]:
    models = _models(data / "structured" / "dev" / "protein-casp13")
    kind, sequence = StructureKind(), "A" * len(models[0].residues)
    pairs = np.transpose(np.triu_indices(len(models), 1))
    sample = np.random.default_rng(0).choice(pairs, SAMPLED_PAIRS, replace=False)
    theirs = []

    def align_sample() -> None:
        for first, second in sample:
            points = (models[first].coordinates, models[second].coordinates)
            theirs.append(
                tmtools.tm_align(*points, sequence, sequence, alignment=[sequence] * 2).tm_norm_chain1
            )

    their_seconds = best_seconds(align_sample, repeats=1) * len(pairs) / SAMPLED_PAIRS
    our_seconds = best_seconds(lambda: kind.similarities(models))
    error = np.abs(kind.similarities(models)[tuple(sample.T)] - theirs).mean()
    work = f"TM-score matrix, {len(models)} models of {len(sequence)} residues"
    note = f"theirs scaled from {SAMPLED_PAIRS:,} of {len(pairs):,} pairs"
    yield Row(work, "tmtools with a fixed alignment", our_seconds, their_seconds, target=50, note=note)
    yield Row("its mean difference from tmtools", "", error, TOLERANCE, unit="TM")


def _models(folder: Path) -> list[Structure]:
    """The largest group of models of one target with the same residues, up to N_MODELS."""
    groups = defaultdict(list)
    for task in json.loads(gzip.decompress((folder / "tasks.json.gz").read_bytes())):
        for annotation in task["annotations"]:
            model = Structure.parse("\n".join(annotation["result"][0]["value"]["text"]))
            groups[task["id"], model.residues].append(model)
    return max(groups.values(), key=len)[:N_MODELS]
