"""The vote on each cluster's labels."""

import numpy as np

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.groups import best_of_each
from crowd_consensus.structured.shapes.clusters import Clusters

_ROUNDS = 3
_PRIOR_LABELS = 5.0
"""An annotator's accuracy starts as the crowd's, with the weight of this many labels."""
_TIE_BREAK = 1e-3


def vote_labels(clusters: Clusters) -> tuple[Indices, Floats]:
    """Each cluster's position in `label_sets`, and the probability that it is right.

    Votes weigh the log-odds of the annotator's accuracy on labels, which is apart from how well they draw.
    Leaving a region unlabelled is an abstention.
    """
    marks = clusters.marks
    n_sets = len(marks.label_sets)
    keys, option = np.unique(clusters.of_mark * n_sets + marks.label, return_inverse=True)
    cluster, label = np.divmod(keys, n_sets)
    if n_sets == 1:
        return label, np.ones(len(clusters))
    is_labelled = np.array([bool(labels) for labels in marks.label_sets])[marks.label]
    evidence = clusters.evidence * is_labelled
    is_checked = clusters.total(1.0 * is_labelled)[clusters.of_mark] > 1
    frequency = np.bincount(marks.label, evidence, n_sets) + 1e-9
    frequency_of_others = frequency.sum() - np.bincount(cluster, frequency[label])
    votes = np.bincount(option, clusters.weight * is_labelled) + 1e-12
    probability = votes / np.bincount(cluster, votes)[cluster]
    for _ in range(_ROUNDS):
        right = clusters.by_annotator(is_checked * evidence * probability[option])
        given = clusters.by_annotator(is_checked * evidence)
        accuracy = (right + _PRIOR_LABELS * (right.sum() + 1) / (given.sum() + 2)) / (given + _PRIOR_LABELS)
        strength = np.maximum(np.log((n_sets - 1) * accuracy / (1 - accuracy)), 0)
        ballots = evidence * strength[clusters.annotator] + _TIE_BREAK * clusters.weight * is_labelled
        score = np.bincount(option, ballots) + np.log(frequency[label])
        winner = best_of_each(cluster, score)
        odds = np.exp(score - score[winner][cluster])
        # The right label may be one that nobody gave.
        probability = (
            odds / (np.bincount(cluster, odds) + frequency_of_others * np.exp(-score[winner]))[cluster]
        )
    return label[winner], np.where(clusters.total(evidence) > 0, probability[winner], 1.0)
