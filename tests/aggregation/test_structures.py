import sys

import gemmi
import numpy as np
import pytest
import tmtools

from crowd_consensus.simulation.structures import bent, pdb_text, random_chain
from crowd_consensus.structured.structures import Structure, StructureKind

CHAIN = random_chain(np.random.default_rng(0), 80)
LINES = CHAIN.text.splitlines()


def similarity(first, second):
    return StructureKind().similarities([first, second])[0, 1]


def by_tmtools(first, second):
    sequence = "A" * len(first)
    return tmtools.tm_align(first, second, sequence, sequence, alignment=[sequence] * 2).tm_norm_chain1


def as_mmcif(text):
    structure = gemmi.read_pdb_string(text + "\n")
    structure.setup_entities()
    return structure.make_mmcif_document().as_string()


def test_scores_match_tmtools_with_a_fixed_alignment():
    random = np.random.default_rng(1)
    models = [bent(random, CHAIN, carelessness) for carelessness in np.linspace(0.05, 1.5, 20)]
    theirs = np.array([by_tmtools(CHAIN.coordinates, model.coordinates) for model in models])
    errors = np.abs(StructureKind().similarities_to(CHAIN, models) - theirs)
    assert np.ptp(theirs) > 0.5
    assert errors.mean() < 0.005
    assert errors.max() < 0.03


def test_rna_is_scored_on_its_own_distance_scale():
    # Scaling the coordinates by the ratio of the two d0 turns an RNA's score into a protein's.
    ratio = (1.24 * np.cbrt(80 - 15) - 1.8) / (0.6 * np.sqrt(80 - 0.5) - 2.5)
    points = [CHAIN.coordinates, bent(np.random.default_rng(1), CHAIN, 0.3).coordinates]
    first, second = (Structure.parse(pdb_text(each, "C3'", "G")) for each in points)
    assert similarity(first, second) == pytest.approx(
        by_tmtools(*(each * ratio for each in points)), abs=0.005
    )
    assert similarity(first, CHAIN) == 0


def test_a_turned_copy_matches_and_a_mirror_image_does_not():
    assert similarity(CHAIN, bent(np.random.default_rng(1), CHAIN, 0)) == pytest.approx(1, abs=1e-3)
    assert similarity(CHAIN, Structure.parse(pdb_text(-CHAIN.coordinates))) < 0.6


def test_residues_are_paired_by_number_and_missing_ones_cost():
    tail, head = (Structure.parse("\n".join(lines)) for lines in (LINES[20:], LINES[:20]))
    assert similarity(CHAIN, tail) == pytest.approx(0.75, abs=1e-3)
    assert similarity(head, tail) == 0


def test_degenerate_coordinates_get_a_score():
    line, dot = (
        Structure.parse(pdb_text(np.arange(80)[:, None] * step)) for step in (np.ones(3), np.zeros(3))
    )
    assert 0 <= similarity(line, dot) < 0.2
    assert 0 <= similarity(line, CHAIN) < 0.3


def test_chains_that_repeat_their_numbers_are_paired_in_order():
    halves = [pdb_text(half) for half in np.split(CHAIN.coordinates, 2)]
    first, second = (
        Structure.parse(
            "\n".join(half.replace("ALA A", f"ALA {name}") for half, name in zip(halves, names, strict=True))
        )
        for names in ("AB", "LH")
    )
    assert len(first.residues) == 80
    assert similarity(first, second) == 1


@pytest.mark.parametrize(
    "text",
    [
        as_mmcif(CHAIN.text),
        "\ufeff" + CHAIN.text.replace("\n", "\r\n"),
        "PFRMAT TS\nTARGET T0001\nMODEL 1\nPARENT N/A\n"
        + CHAIN.text.replace("ALA A", "ALA  ")
        + "\nTER\nEND",
        "\n".join([*LINES[:40], *(line.replace("ALA A", "ALA B") for line in LINES[40:])]),
        f"MODEL        1\n{CHAIN.text}\nENDMDL\nMODEL        2\n{pdb_text(-CHAIN.coordinates)}\nENDMDL",
        CHAIN.text + "\nHETATM  900 CA    CA A 900       1.000   2.000   3.000",
        CHAIN.text + "\nHETATM  900  C3' ATP A 900       1.000   2.000   3.000",
        "\n".join(["HETATM" + LINES[0][6:].replace("ALA", "MSE"), *LINES[1:]]),
        "\n".join([*(LINES[0].replace(" ALA", f"{site}ALA") for site in "AB"), *LINES[1:]]),
    ],
    ids=["mmCIF", "Windows", "CASP", "two chains", "two models", "calcium", "ligand", "modified", "altloc"],
)
def test_files_as_people_save_them_read_alike(text):
    assert similarity(CHAIN, Structure.parse(text)) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("I could not fold this one.", "0 residues"),
        ("", "0 residues|not valid"),
        (CHAIN.text[:-20], "not valid PDB"),
        ("data_x\nloop_\n_atom_site.id\n'unclosed", "not valid PDB"),
        (CHAIN.text[:-8] + "     nan", "coordinates"),
        (CHAIN.text + "\n" + CHAIN.text, "repeats a residue"),
    ],
    ids=["prose", "empty", "cut short", "broken mmCIF", "not a number", "pasted twice"],
)
def test_what_is_no_structure_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        Structure.parse(text)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gemmi", None)
    with pytest.raises(ImportError, match=r"label-studio-consensus\[structures\]"):
        Structure.parse(CHAIN.text)
