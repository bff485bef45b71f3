"""The manual's commands and snippets run, its links lead somewhere, and its reference is current."""

import json
import os
import re
import runpy
import shlex
from dataclasses import fields
from pathlib import Path

import pytest

from ls_consensus.settings import PREFIX, Settings
from ls_consensus.web.server import running
from tests.support.build import SENTIMENT, crowd_with_a_novice

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These run until they are stopped, and have tests of their own.
ENDLESS = {"serve", "demo"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = (shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines())
    return [words[1:] for words in lines if words[:1] == ["ls-consensus"] and words[1] not in ENDLESS]


def pages_with(content):
    return pytest.mark.parametrize("page", list(filter(content, PAGES)), ids=lambda page: page.name)


def of_one_annotator(tasks, position):
    return [{**task, "annotations": [task["annotations"][position]]} for task in tasks]


@pytest.fixture
def examples(studio, tmp_path):
    """Makes the files and projects that the manual speaks of. Gives the real id for each that it uses."""
    tasks = crowd_with_a_novice(24)
    (tmp_path / "config.xml").write_text(SENTIMENT)
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    for position, name in enumerate("abc"):
        (tmp_path / f"{name}.json").write_text(json.dumps(of_one_annotator(tasks, position)))
    (tmp_path / "labels.csv").write_text("task,worker,label\nt1,a,good\nt1,b,good\nt2,a,bad\nt2,b,bad\n")
    (tmp_path / "items.csv").write_text("task,text\nt1,A fine film indeed\nt2,A dull film indeed\n")
    whole = studio.create_project(SENTIMENT, tasks, maximum_annotations=4)
    first, second = (studio.create_project(SENTIMENT, of_one_annotator(tasks, each)) for each in (0, 1))
    return {"12": whole.id, "13": first.id, "14": second.id, "7": studio.member(4), "345": whole.task_ids[2]}


@pages_with(commands)
def test_commands_succeed(page, cli, examples, monkeypatch):
    with running(Settings.load(), port=0) as service:
        monkeypatch.setenv(f"{PREFIX}BACKEND_URL", service.url)
        for words in commands(page):
            assert cli(*(examples.get(word, word) for word in words))


@pages_with(lambda page: blocks(page, "python"))
def test_snippets_run_and_hold_what_they_assert(page):
    for block in blocks(page, "python"):
        assert "assert " in block
        exec(block, {})


@pages_with(None)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in (re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings)


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text("utf-8")] == []


def test_the_reference_is_current_and_has_every_setting():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    generate = runpy.run_path(os.fspath(ROOT / "docs/generate_reference.py"))["reference"]
    assert reference == "\n".join(generate()) + "\n", "Run `make reference`."
    names = {field.name for field in fields(Settings)} - {"options"}
    assert [name for name in names if f"_{name.upper()}`" not in reference] == []
