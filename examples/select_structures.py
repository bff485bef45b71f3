"""Pick the best 3D model of each target from several groups' predictions. Needs the `structures` extra.

The models here are simulated. Read your own PDB or mmCIF files with `Structure.parse(path.read_text())`.
"""

import numpy as np

from crowd_consensus.simulation.structures import structures
from crowd_consensus.structured import Exemplar, Medoid, PlainMedoid
from crowd_consensus.structured.structures import StructureKind

crowd = structures(n_tasks=20, seed=0)
kind = StructureKind()

for method in (PlainMedoid, Exemplar, Medoid):
    # A group may give several models of one target: they share that group's vote.
    result = method(kind=kind).fit(crowd.task, crowd.annotator, crowd.answer).result_
    natives = [[crowd.truth[target]] for target in result.tasks]
    print(
        f"{result.method}: mean TM-score {np.mean(kind.similarities_to_by_task(result.answers, natives)):.3f}"
    )

for group in sorted(result.annotators, key=lambda each: -each.skill):
    print(f"group {group.annotator}: skill {group.skill:.2f}, {group.status}")
