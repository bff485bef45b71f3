"""Simulated 3D structures: random chains, of which each annotator bends every link a little."""

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.simulation.structured import SimulatedCrowd, simulate
from crowd_consensus.structured.structures import Structure, StructureKind

LINK = 3.8
"""Ångströms between neighbouring CA atoms."""


def structures(n_tasks: int, seed: int) -> SimulatedCrowd[Structure]:
    return simulate(StructureKind(), lambda random: random_chain(random, 60), bent, n_tasks, seed)


def random_chain(random: np.random.Generator, n_residues: int) -> Structure:
    return _chain(random.normal(size=(n_residues, 3)))


def bent(random: np.random.Generator, truth: Structure, carelessness: float) -> Structure:
    """The same chain with noisy links, in a frame of its own."""
    links = np.diff(truth.coordinates, axis=0, prepend=0) / LINK
    frame, _ = np.linalg.qr(random.normal(size=(3, 3)))
    return _chain(random.normal(links, carelessness / 2) @ frame * np.linalg.det(frame))


def pdb_text(coordinates: Floats, atom: str = "CA", residue: str = "ALA") -> str:
    """One atom per residue, numbered from 1."""
    return "\n".join(
        f"ATOM  {number:5}  {atom:3} {residue:>3} A{number:4}    {x:8.3f}{y:8.3f}{z:8.3f}"
        for number, (x, y, z) in enumerate(coordinates.tolist(), 1)
    )


def _chain(directions: Floats) -> Structure:
    links = LINK * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return Structure.parse(pdb_text(links.cumsum(axis=0)))
