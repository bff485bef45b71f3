"""The paper's flood of weak annotators: `python -m benchmarks.classification_flood DATA_FOLDER [--plot PNG]`.

Each set keeps its tasks with truth and at most five real answers each. Simulated annotators answer them all.
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

from benchmarks.classification import CONTENDERS, Verdict
from benchmarks.classification_sets import RealSet
from benchmarks.peers.classification import lr_concatenation
from crowd_consensus.simulation.classes import flood

FLOODS = {"novices": (0.1, 0.3), "spammers": (0.0, 0.0)}
"""The range of the newcomers' skill. The first is the paper's."""
MOST_ADDED = 45
REAL_ANSWERS = 5
TABLE_SETS = ("rte", "bluebird", "med_cause", "med_treat", "zencrowd_us", "dog", "music")
TABLE_METHODS = ("aefn", "dawid-skene", "majority")
TABLE_DRAWS = 10
PLOT_SETS = ("med_cause", "med_treat")
"""Two-class sets of biomedical text, like the paper's."""
PLOT_METHODS = ("aefn", "aefn-paper", "gmm-mapml", "map-ml", "majority", "LR concatenation")
PLOT_ADDED = (0, 5, 15, 30, MOST_ADDED)
PLOT_DRAWS = 2


def flooded(data: RealSet, kind: str, n_added: int, seed: int) -> RealSet:
    base = data.with_truth().thinned(REAL_ANSWERS, seed)
    skill = np.random.default_rng([seed, 1]).uniform(*FLOODS[kind], MOST_ADDED)[:n_added]
    return replace(base, crowd=flood(base.crowd, skill, seed=seed))


def table(folder: Path) -> pd.DataFrame:
    """Accuracy with 45 added."""
    rows = []
    for data in (RealSet.read(folder / name) for name in TABLE_SETS):
        for kind, seed in product(FLOODS, range(TABLE_DRAWS)):
            draw = flooded(data, kind, MOST_ADDED, seed)
            scores = {name: CONTENDERS[name](draw).accuracy(draw) for name in TABLE_METHODS}
            rows.append({"flood": kind, "set": data.name, **scores})
    by_set = pd.DataFrame(rows).groupby(["flood", "set"]).mean()
    means = by_set.groupby("flood").mean().assign(set="mean").set_index("set", append=True)
    return pd.concat([by_set, means])


def plot(folder: Path) -> Figure:
    figure = Figure((10, 7), layout="constrained")
    panels = figure.subplots(len(FLOODS), len(PLOT_SETS), sharex=True, sharey="row").flat
    for panel, (kind, name) in zip(panels, product(FLOODS, PLOT_SETS), strict=True):
        data = RealSet.read(folder / name)
        draws = [[flooded(data, kind, n_added, seed) for seed in range(PLOT_DRAWS)] for n_added in PLOT_ADDED]
        for method, marker in zip(PLOT_METHODS, "osD^vx", strict=True):
            curve = [np.mean([_auc(method, draw) for draw in group]) for group in draws]
            panel.plot(PLOT_ADDED, curve, marker=marker, label=method)
        panel.set(title=f"{name}, flooded with {kind}", xlabel="annotators added", ylabel="AUC")
        panel.grid(alpha=0.3)
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=len(PLOT_METHODS))
    return figure


def _auc(method: str, data: RealSet) -> float:
    is_ours = method in CONTENDERS
    verdict = (
        CONTENDERS[method](data) if is_ours else Verdict.likeliest(lr_concatenation(data.crowd, data.items))
    )
    return roc_auc_score(data.crowd.truth, verdict.probabilities[:, 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--plot", type=Path, help="draw the paper's Figures 3 and 4 instead of the table")
    arguments = parser.parse_args()
    if arguments.plot:
        plot(arguments.data / "dev").savefig(arguments.plot, dpi=90)
    else:
        print(table(arguments.data / "dev").to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
