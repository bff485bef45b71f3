"""Exports from a real Label Studio, exports into one, and groups of its projects."""

import json
from pathlib import Path

import requests
from label_studio_sdk.converter import Converter
from playwright.sync_api import expect

from ls_consensus.formats.config import parse_config
from ls_consensus.formats.project import Project
from ls_consensus.formats.tasks import Task
from ls_consensus.merging import merge
from ls_consensus.options import Options
from tests.support.browser import open_consensus
from tests.support.build import SENTIMENT, annotation, choice, result, span, task

EVERYTHING = """<View>
  <Text name="text" value="$text"/><Image name="image" value="$image"/><Audio name="audio" value="$audio"/>
  <Labels name="names" toName="text"><Label value="City"/></Labels>
  <RectangleLabels name="box" toName="image"><Label value="Cat"/></RectangleLabels>
  <Labels name="heard" toName="audio"><Label value="Speech"/></Labels>
  <Choices name="my label" toName="text"><Choice value="007"/><Choice value="bad"/></Choices>
  <Choices name="tags" toName="text" choice="multiple"><Choice value="a"/><Choice value="b"/></Choices>
  <Taxonomy name="tree" toName="text"><Choice value="a"><Choice value="b"/></Choice></Taxonomy>
  <Rating name="stars" toName="text"/><Number name="size" toName="text"/><DateTime name="day" toName="text"/>
  <TextArea name="typed" toName="text"/>
</View>"""
BOX = {"x": 10, "y": 20, "width": 30, "height": 40, "rotation": 0, "rectanglelabels": ["Cat"]}


def everything(number):
    def results(who):
        return (
            span(0, 4, "City", "names"),
            result("box", "rectanglelabels", BOX, "image", original_width=200, original_height=100),
            result("heard", "labels", {"start": 0.5, "end": 2, "labels": ["Speech"]}, "audio"),
            choice("bad" if who == 3 else "007", control="my label"),
            choice(*"ab"[:who], control="tags"),
            result("tree", "taxonomy", {"taxonomy": [["a", "b"]]}),
            result("stars", "rating", {"rating": 4}),
            result("size", "number", {"number": -1.5}),
            result("day", "datetime", {"datetime": "2024-05-06"}),
            result("typed", "textarea", {"text": [f'Say "{number}",\nplease' + " now" * (who == 3)]}),
        )

    data = {"text": f"Oslo é {number}", "image": f"/static/{number}.jpg", "audio": f"/static/{number}.mp3"}
    return task(number, *(annotation(who, *results(who)) for who in (1, 2, 3)), data=data)


def download(project, format_name):
    studio = project.studio
    address, headers = (
        f"{studio.url}/api/projects/{project.id}/export",
        {"Authorization": f"Token {studio.token}"},
    )
    return requests.get(address, {"exportType": format_name}, headers=headers).content


def values(found):
    return {
        (each["id"], one["from_name"]): one["value"]
        for each in found.tasks
        for one in each["predictions"][0]["result"]
    }


def test_every_export_format_gives_the_same_with_or_without_the_config(studio, run):
    project = studio.create_project(EVERYTHING, [everything(1), everything(2)])
    Path("config.xml").write_text(EVERYTHING)
    files = {name: download(project, name) for name in ("JSON", "JSON_MIN", "CSV", "TSV")}
    expected = run({"JSON": files["JSON"]}, "--config", "config.xml")
    assert len(values(expected)) == 20
    for name, content in files.items():
        for flags in ((), ("--config", "config.xml")):
            assert values(run({name: content}, *flags)) == values(expected), (name, flags)
    together = run(files)
    assert (values(together), together.answers()) == (values(expected), expected.answers())


def test_exported_annotations_import_and_convert(studio, cli):
    project = studio.create_project(EVERYTHING, [everything(1)])
    cli("export", project.id, "--out", "out.json", "--as-annotations")
    assert project.predictions() == []

    target = studio.create_project(EVERYTHING)
    studio.api("POST", f"/api/projects/{target.id}/import", json.loads(Path("out.json").read_bytes()))
    ((imported,),) = (each["annotations"] for each in target.tasks())
    assert (imported["ground_truth"], len(imported["result"])) == (False, 10)

    def only(*names):
        controls = "".join(
            line for line in EVERYTHING.splitlines() if any(f'name="{name}"' in line for name in names)
        )
        return Converter(f"<View>{controls}</View>", ".", download_resources=False)

    only("image", "box").convert_to_coco("out.json", "coco", is_dir=False)
    assert [each["bbox"] for each in json.loads(Path("coco/result.json").read_bytes())["annotations"]] == [
        [20, 20, 60, 40]
    ]
    only("text", "names").convert_to_conll2003("out.json", "conll", is_dir=False)
    assert "Oslo -X- _ B-City" in Path("conll/result.conll").read_text("utf-8")


def own_project(studio, labels, config=SENTIMENT):
    """A project of one annotator, who shares a login with the others. None leaves a task untouched."""
    tasks = [task(number, *[annotation(1, choice(label))] * bool(label)) for number, label in labels.items()]
    return studio.create_project(config, tasks)


def test_a_group_publishes_into_each_member_and_pre_fills_no_untouched_copy(studio, cli, page):
    first = own_project(studio, {1: "good", 2: "bad"})
    second = own_project(studio, {2: "bad", 1: "good"})
    third = own_project(studio, {1: None, 2: "good"})
    cli("group", "films", first.id, second.id, third.id)
    summary = cli("sync", "films")
    assert "matched by text: 2 matched" in summary
    assert "5 answers from 3 annotators" in summary
    labels = [
        {number: each["result"][0]["value"]["choices"] for number, each in member.consensus().items()}
        for member in (first, second, third)
    ]
    assert labels == [{1: ["good"], 2: ["bad"]}, {1: ["good"], 2: ["bad"]}, {2: ["bad"]}]

    open_consensus(page, third, 2)
    expect(page.locator("input[name=bad]")).to_be_checked()
    page.locator(".lsf-table-row").get_by_text("Text 1", exact=True).click()
    expect(page.locator(".lsf-richtext__container, .lsf-htx-richtext").first).to_have_text("Text 1")
    expect(page.locator("input[name=good]")).not_to_be_checked()
    expect(page.locator(".lsf-annotation-button", has_text="consensus")).to_have_count(0)

    cli("export", "films", "--out", "out.jsonl")
    assert len(Path("out.jsonl").read_text().splitlines()) == 2
    assert "is dissolved" in cli("ungroup", "films")
    assert "films" not in cli("status")


def test_a_group_with_different_labels_shows_the_difference(studio, cli):
    first = own_project(studio, {1: "good"})
    second = own_project(studio, {1: "good"}, SENTIMENT.replace('"bad"', '"poor"'))
    assert "two or more projects" in cli("group", first.id, second.id, status=2)
    cli("group", "films", first.id, second.id)
    assert f"only project-{first.id} has 'bad'; only project-{second.id} has 'poor'" in cli(
        "sync", "films", status=1
    )


def test_the_ids_of_a_group_survive_new_tasks_and_members():
    def ids(**members):
        projects = {
            int(name[1:]): Project(
                "",
                parse_config(SENTIMENT),
                [Task(id=key, data={"text": text}) for key, text in texts.items()],
            )
            for name, texts in members.items()
        }
        merged = merge(projects, Options(), title="")
        return {place.task: merged_id for merged_id, places in merged.places.items() for place in places}

    before = ids(p2={20: "a", 21: "b"}, p3={30: "b", 31: "c"})
    after = ids(p1={10: "c", 11: "b"}, p2={20: "a", 21: "b", 40: "c", 41: "a"}, p3={30: "b", 31: "c"})
    assert before.items() <= after.items()
    assert len(set(after.values())) == 4
