"""The files that the pages give."""

import csv
import json

import pytest

from ls_consensus.files.writing.formats import FORMATS
from tests.review.support import STUDIO_URL
from tests.support.build import voted


def download(site, path, **query):
    with site.client.get(f"/projects/1/download/{path}", query_string=query) as reply:
        assert reply.status_code == 200, reply.text
        assert reply.headers["Content-Disposition"].startswith("attachment; filename=project-1-")
        return reply.data


def table(site, path, **query):
    return list(csv.DictReader(download(site, path, **query).decode("utf-8-sig").splitlines()))


@pytest.mark.parametrize(("name", "file"), [("csv", "out.csv"), ("jsonl", "out.jsonl"), ("json", "out.json")])
def test_a_download_is_what_the_command_line_writes(crowd, cli, tmp_path, name, file):
    (tmp_path / "export.json").write_text(json.dumps(crowd.tasks))
    (tmp_path / "config.xml").write_text(crowd.config)
    cli("aggregate", "export.json", "--config", "config.xml", "--out", file)
    assert download(crowd, "labels", format=name) == (tmp_path / file).read_bytes()


def test_every_format_on_the_form_can_be_downloaded(crowd):
    offered = [each["value"] for each in crowd.get("download").find("input", name="format")]
    assert {"csv", "jsonl", "annotations"} <= set(offered) <= set(FORMATS)
    assert all(download(crowd, "labels", format=name) for name in offered)
    first, *_ = json.loads(download(crowd, "labels", format="annotations"))
    assert [each["ground_truth"] for each in first["annotations"]] == [False]


def test_labels_can_be_filtered_by_status_and_confidence(crowd):
    assert [row["task"] for row in table(crowd, "labels", status="disputed")] == ["61"]
    assert len(table(crowd, "labels", status=["resolved", "disputed"])) == 31
    assert len(table(crowd, "labels", min_percent="80")) == 60


@pytest.mark.parametrize(
    "query", ["format=doc", "status=fine", "min_percent=101", "min_percent=x", "filtered="]
)
def test_a_wrong_filter_is_refused_rather_than_ignored(crowd, query):
    crowd.get(f"download/labels?{query}", 400)


def test_a_run_during_a_download_does_not_change_it(crowd):
    crowd.run(tasks=[voted(task, "good", "good") for task in range(2500)])
    with crowd.client.get("/projects/1/download/labels") as reply:
        crowd.run(tasks=[])
        assert len(reply.data.splitlines()) == 2501


def test_the_tables_of_annotators_and_next_answers_keep_names_from_being_formulas(crowd):
    crowd.names[3] = "=1+1"
    crowd.run()
    annotators, (first, *_) = table(crowd, "annotators"), table(crowd, "next")
    assert (annotators[0]["name"], annotators[0]["status"]) == ("Hasty", "novice")
    assert "'=1+1" in [row["name"] for row in annotators]
    assert (first["task"], first["suggested_name"]) == ("61", "'=1+1")
    assert first["link"] == f"{STUDIO_URL}/projects/1/data?task=61"


def test_the_page_says_when_the_files_lack_a_decision(crowd):
    crowd.post("annotators/4", ruling="excluded")
    assert "may lack the latest annotations and decisions" in crowd.get("download").text
    crowd.run()
    assert "may lack" not in crowd.get("download").text
