"""Files that claim more than they hold are refused by a process with little memory and time."""

import gzip
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import xlsxwriter

from tests.review.kinds import KINDS
from tests.support.build import voted

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (700 << 20, 700 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
from ls_consensus.cli import main
main()
"""
EXPORT = json.dumps([voted(1, "good", "good")])


def far_off_cell():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "task")
        sheet.write("XFD1048576", "x")
    return content.getvalue()


def huge_mask(**claims):
    tasks = json.loads(json.dumps(KINDS["brush"].tasks()))
    tasks[0]["annotations"][2]["result"][0] |= claims
    return json.dumps(tasks).encode()


CASES = {
    "deep.json": (lambda: EXPORT.replace('"Text 1"', "[" * 10**6 + "]" * 10**6).encode(), 1, "is nested"),
    "deep.csv": (lambda: b"task,worker,label\nt,a," + b"[" * 10**6, 1, "is nested"),
    "bomb.json.gz": (lambda: gzip.compress(b" " * 2**24) * 256, 1, "unpacks to over 300 times its size"),
    "far.xlsx": (far_off_cell, 1, "over the limit of 50,000,000 cells"),
    "image.json": (lambda: huge_mask(original_width=10**6, original_height=10**6), 0, "1 x a region"),
    "mask.json": (lambda: huge_mask(value={"format": "rle", "rle": [255] * 99}), 0, "1 x a region"),
    "deep.xml": (lambda: b"<View>" * 10**5 + b"</View>" * 10**5, 1, "nested over 100 deep"),
    "entities.xml": (
        lambda: b'<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]><a>&c;</a>',
        1,
        "not valid XML",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_quickly(name):
    content, status, message = CASES[name]
    Path(name).write_bytes(content())
    Path("export.json").write_text(EXPORT)
    inputs = ["export.json", "--config", name] if name.endswith(".xml") else [name]
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, "aggregate", *inputs, "--out", "out.json"],
        env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stderr
    assert message in done.stdout + done.stderr
