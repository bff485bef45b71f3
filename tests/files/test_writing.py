"""The output formats."""

import csv
import errno
import gzip
import json
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

from crowd_consensus import TaskStatus
from ls_consensus.cli.outputs import STATUSES
from tests.support.build import SENTIMENT, annotation, choice, task, voted

TASKS = [voted(1, "good", "good"), voted(2, "good", "bad"), task(3)]


@pytest.fixture
def write(cli):
    def run(out, *flags, tasks=TASKS, status=0):
        Path("a.json").write_text(json.dumps(tasks))
        return cli("aggregate", "a.json", "--out", out, *flags, status=status)

    return run


def cells(name):
    if name.endswith(".xlsx"):
        return CalamineWorkbook.from_path(name).get_sheet_by_index(0, load_merged_cells=False).to_python()
    with (gzip.open if name.endswith(".gz") else open)(name, "rt", newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t" if name.endswith(".tsv") else ","))


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.xlsx"])
def test_a_table_has_a_row_for_each_task(write, name):
    write(name)
    header, first, second, third = cells(name)
    assert header == [
        "task",
        "text",
        "consensus",
        "confidence",
        "agreement",
        "status",
        "annotators",
        "p:bad",
        "p:good",
    ]
    assert (first[1:3], first[5], second[5], third[2:6]) == (
        ["Text 1", "good"],
        "unanimous",
        "disputed",
        [""] * 4,
    )
    assert float(first[7]) + float(first[8]) == pytest.approx(1, abs=0.001)


def test_json_lines_and_filters(write):
    assert "(1 of 3 tasks)" in write("out.jsonl", "--status", "unanimous")
    line = json.loads(Path("out.jsonl").read_text())
    assert (line["task"], line["data"], line["consensus"]) == (1, {"text": "Text 1"}, {"label": "good"})
    assert line["probabilities"]["label"].keys() == {"good", "bad"}
    write("out.json", "--min-confidence", line["confidence"])
    assert [each["id"] for each in json.loads(Path("out.json").read_text())] == [1]
    assert set(STATUSES) == set(TaskStatus)


def test_no_cell_runs_as_a_formula_and_negative_numbers_stay(write):
    data = {"=a": "=1+1", "b": " @x", "c": "-2+3", "d": -2.5, "e": "-7", "status": "\tx"}
    tasks = [task(1, annotation("=me", choice("+1 more")), data=data)]
    write("out.csv", "--annotators", "people.csv", tasks=tasks)
    header, row = cells("out.csv")
    assert header[1:7] == ["'=a", "b", "c", "d", "e", "data:status"]
    assert row[1:8] == ["'=1+1", "' @x", "'-2+3", "-2.5", "-7", "'\tx", "'+1 more"]
    assert cells("people.csv")[1][0] == "'=me"
    write("out.xlsx", tasks=tasks)
    assert cells("out.xlsx")[1][1:5] == ["=1+1", " @x", "-2+3", -2.5]


def test_an_input_is_never_overwritten(write):
    Path("link.json").symlink_to("a.json")
    Path("config.csv").write_text(SENTIMENT)
    assert "is an input" in write("link.json", status=2)
    assert "is an input" in write(
        "out.json", "--config", "config.csv", "--annotators", "config.csv", status=2
    )
    assert json.loads(Path("a.json").read_text()) == TASKS


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out.txt"], "End it in one of .csv"),
        (["nowhere/out.csv"], "There is no folder nowhere"),
        (["out.csv", "--annotators", "out.csv"], "Two outputs have the same name"),
        (["out.csv", "--as-annotations"], "Give --out a name in .json"),
    ],
)
def test_a_wrong_output_is_refused_before_the_work(write, arguments, message):
    assert message in write(*arguments, status=2)


@pytest.mark.parametrize("out", [["out.csv"], ["out.xlsx"], ["out.json", "--as-annotations"]])
def test_an_earlier_consensus_among_the_inputs_does_not_vote(cli, write, out):
    write(*out)
    refusal = cli("aggregate", ".", "--out", "again.csv", status=1)
    assert f"{out[0]} holds a consensus that ls-consensus wrote" in refusal


def test_a_file_that_cannot_be_written_is_named(write, monkeypatch):
    def fill_the_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", fill_the_disk)
    assert "out.csv could not be written (No space left on device)" in write("out.csv", status=1)


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(write):
    Path("out.xlsx").write_text("old")
    long = [task(1, annotation(1, choice("good")), data={"text": "x" * 40_000})]
    assert "Row 2, column 2 does not fit" in write("out.xlsx", tasks=long, status=1)
    assert Path("out.xlsx").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["a.json", "out.xlsx"]
