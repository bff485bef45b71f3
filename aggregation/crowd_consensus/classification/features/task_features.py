"""The forms of the features that the methods use. None of them depends on the answers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.classification.components import Components, find_components, top_terms
from crowd_consensus.classification.features.predictors import KernelRidge, Predictor, TermAverages
from crowd_consensus.classification.features.terms import Terms, document_frequency, tf_idf
from crowd_consensus.folds import hash_tasks
from crowd_consensus.result import Component

_PAPER_VOCABULARY = 417
_N_EXAMPLES = 3
# How many tasks span a kernel. The shape of a text has only five dimensions.
_VECTOR_LANDMARKS = 300
_SHAPE_LANDMARKS = 48


@dataclass(frozen=True)
class TaskFeatures:
    tasks: NDArray[Any]
    terms: Terms | None
    vectors: list[Floats]
    """Standardised, each (n_tasks, n_dimensions)."""

    @cached_property
    def sample_order(self) -> Indices:
        """Any first part of this order is a sample of the tasks that new tasks hardly change."""
        return np.argsort(hash_tasks(self.tasks.tolist()), kind="stable")

    @cached_property
    def predictors(self) -> list[Predictor]:
        landmarks = self.sample_order[:_VECTOR_LANDMARKS]
        predictors: list[Predictor] = [KernelRidge(vectors, landmarks) for vectors in self.vectors]
        if self.terms is not None:
            words = self.terms.word_counts
            table = sparse.hstack([words, words > 1, self.terms.pair_counts], format="csr")
            predictors.append(TermAverages(tf_idf(table)))
            predictors.append(KernelRidge(self.terms.shape_of_texts(), landmarks[:_SHAPE_LANDMARKS]))
        return predictors

    @cached_property
    def components(self) -> Components | None:
        return find_components(self._topics, self.vectors, self.sample_order)

    @cached_property
    def _topics(self) -> sparse.csr_array | None:
        return None if self.terms is None else tf_idf(self.terms.topical)

    def as_matrix(self) -> Floats:
        """(n_tasks, n_inputs), as in the paper: the vectors, and tf-idf of the commonest words."""
        if self.terms is None:
            return np.hstack(self.vectors)
        frequency = document_frequency(self.terms.word_counts)
        commonest = np.argsort(-frequency, kind="stable")[:_PAPER_VOCABULARY]
        return np.hstack([*self.vectors, tf_idf(self.terms.word_counts[:, commonest]).toarray()])

    def describe(self, components: Components) -> list[Component]:
        described = []
        for component in range(components.count):
            inside = components.of_task == component
            members = np.flatnonzero(inside)
            examples = members[np.argsort(-components.typicality[members], kind="stable")[:_N_EXAMPLES]]
            terms = self.terms.names(top_terms(self._topics, inside)) if self.terms else []
            described.append(Component(len(members), tuple(terms), tuple(self.tasks[examples].tolist())))
        return described
