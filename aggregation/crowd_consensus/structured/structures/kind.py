"""The similarity of 3D structures."""

from collections.abc import Sequence

import numpy as np

from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.structured.kind import Kind
from crowd_consensus.structured.structures.structure import Structure
from crowd_consensus.structured.structures.tm_score import tm_scores

_RESIDUES_AT_ONCE = 2**15
"""Pairs are scored in batches of about this many residues, which fit the processor's cache."""


class StructureKind(Kind[Structure]):
    """TM-score with residues paired by number, normalised by the residues that either structure has."""

    disputed_below = 0.3
    is_costly = True

    def similarities(self, answers: Sequence[Structure]) -> Floats:
        matrix = np.eye(len(answers))
        first, second = np.triu_indices(len(answers), 1)
        matrix[first, second] = matrix[second, first] = _score_pairs(answers, first, second)
        return matrix

    def similarities_to(self, answer: Structure, others: Sequence[Structure]) -> Floats:
        return _score_pairs([*others, answer], np.arange(len(others)), np.full(len(others), len(others)))


def _score_pairs(structures: Sequence[Structure], first: Indices, second: Indices) -> Floats:
    residues = sorted(set().union(*(structure.residues for structure in structures)))
    column = {residue: index for index, residue in enumerate(residues)}
    coordinates = np.zeros((len(structures), 3, len(residues)), np.float32)
    is_present = np.zeros((len(structures), len(residues)), bool)
    for row, structure in enumerate(structures):
        columns = [column[residue] for residue in structure.residues]
        coordinates[row][:, columns] = (structure.coordinates - structure.coordinates.mean(axis=0)).T
        is_present[row, columns] = True
    is_nucleic = np.array([structure.is_nucleic for structure in structures])

    scores = np.zeros(len(first))
    step = max(_RESIDUES_AT_ONCE // len(residues), 1)
    for start in range(0, len(first), step):
        one, other = first[start : start + step], second[start : start + step]
        length = (is_present[one] | is_present[other]).sum(axis=1)
        is_shared = is_present[one] & is_present[other] & (is_nucleic[one] == is_nucleic[other])[:, None]
        scale = _distance_scale(length, is_nucleic[one])
        total = tm_scores(coordinates[one], coordinates[other], is_shared, scale)
        is_equal = (coordinates[one] == coordinates[other]).all(axis=(1, 2)) & (
            is_shared.sum(axis=1) == length
        )
        scores[start : start + step] = np.where(is_equal, 1, np.minimum(total / length, 1))
    return scores


def _distance_scale(length: Indices, is_nucleic: Mask) -> Floats:
    """TM-score's d0, in ångströms, which makes the score of unrelated structures independent of length."""
    protein = 1.24 * np.cbrt(length - 15) - 1.8
    nucleic = 0.6 * np.sqrt(length - 0.5) - 2.5
    scale: Floats = np.maximum(np.where(is_nucleic, nucleic, protein), 0.5)
    return scale
