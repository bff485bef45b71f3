"""Other aggregators of classes, run on the same answers. Each returns (n_tasks, n_classes) probabilities."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import scale

from crowd_consensus.arrays import Floats
from crowd_consensus.simulation.classes import ClassCrowd

Items = Sequence[str] | Floats
"""A text or a vector for each task."""


def as_table(crowd: ClassCrowd) -> pd.DataFrame:
    return pd.DataFrame({"task": crowd.task, "worker": crowd.annotator, "label": crowd.label})


def crowd_kit(name: str, crowd: ClassCrowd) -> Floats:
    from crowdkit import aggregation

    with warnings.catch_warnings(action="ignore"):
        probabilities = getattr(aggregation, name)().fit_predict_proba(as_table(crowd))
    return probabilities.sort_index().reindex(columns=range(crowd.label.max() + 1)).fillna(0).to_numpy()


def crowdlab(crowd: ClassCrowd, items: Items) -> Floats:
    """CROWDLAB's consensus, as certainties, from a 5-fold logistic regression on the majority vote."""
    from cleanlab import multiannotator

    labels = np.full((len(crowd.truth), crowd.annotator.max() + 1), np.nan)
    labels[crowd.task, crowd.annotator] = crowd.label
    labels = labels[:, np.unique(crowd.annotator)]
    with warnings.catch_warnings(action="ignore"):
        majority = multiannotator.get_majority_vote_label(labels)
        predicted = cross_val_predict(LogisticRegression(), _design(items), majority, method="predict_proba")
        result = multiannotator.get_label_quality_multiannotator(labels, predicted, verbose=False)
    return np.eye(predicted.shape[1])[result["label_quality"]["consensus_label"].to_numpy(int)]


def lr_concatenation(crowd: ClassCrowd, items: Items) -> Floats:
    """The paper's baseline: a logistic regression that takes each answer as an example of its own."""
    design = _design(items)
    seen, count = np.unique(np.column_stack([crowd.task, crowd.label]), axis=0, return_counts=True)
    return LogisticRegression(max_iter=500).fit(design[seen[:, 0]], seen[:, 1], count).predict_proba(design)


def _design(items: Items) -> Floats:
    if isinstance(items[0], str):
        return TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit_transform(items)
    return scale(items)
