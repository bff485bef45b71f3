"""What real exports hold, and configs inferred from them."""

import gzip
import json

import pytest

from tests.review.kinds import KINDS
from tests.support import shapes
from tests.support.build import SENTIMENT, annotation, choice, result, span, task, voted

TEXT = {"text": "Rio and  Ulm today"}


def spans(found, task_id=1):
    return [(each["start"], each["end"], each["labels"]) for each in found.values(task_id)]


@pytest.mark.parametrize("name", KINDS)
def test_an_inferred_config_gives_what_the_real_one_does(run, name):
    kind = KINDS[name]
    given = run({"a.json": kind.tasks(), "c.xml": kind.config}, "--config", "c.xml")
    inferred = run({"a.json": kind.tasks()})

    def answer(found):
        return sorted(
            json.dumps([each.get("from_name"), each["type"], each.get("value")])
            for each in found.prediction(1)["result"]
        )

    assert answer(inferred) == answer(given)
    assert "Inferred" in inferred.summary


def test_authors_as_numbers_objects_or_nobody_and_predictions_as_ids(run):
    nameless = {"result": [choice("good")]}
    authors = (
        annotation(1, choice("bad")),
        annotation({"id": 2, "email": "a2@example.com"}, choice("good")),
    )
    found = run({"a.json": [task(1, *authors, nameless, nameless, predictions=[5, 6])]})
    assert (found.labels(), found.answers()) == ({1: "good"}, {"1": 1, "2": 1})
    assert "on 4 answers" in found.summary


def test_skips_earlier_annotations_optional_controls_and_names_with_spaces(run):
    def said(who, label, *more, **fields):
        return annotation(who, choice(label, control="my label"), *more, **fields)

    annotations = (
        said(1, "good", updated_at="2024-01-02 09:00:00+00:00"),
        said(1, "bad", updated_at="2024-01-01T10:00:00.5Z"),
        said(2, "good", choice("rude", control="tone"), lead_time=128 * 3600.0),
        said(3, "skipped", was_cancelled=True),
    )
    found = run({"a.json": [task(1, *annotations)]})
    assert (found.labels(control="my label"), found.labels(control="tone")) == ({1: "good"}, {1: "rude"})
    assert "skipped" not in found.summary


def test_spans_with_edges_repeated_labels_or_stale_text_agree(run):
    padded, repeated, stale = span(7, 13, "Name"), span(9, 12, "Name"), span(9, 12, "Name")
    repeated["value"]["labels"] *= 2
    stale["value"]["text"] = "Rio"
    found = run(
        {
            "a.json": [
                task(
                    1,
                    *(annotation(who, each) for who, each in enumerate((padded, repeated, stale))),
                    data=TEXT,
                )
            ]
        }
    )
    assert found.values(1) == [{"start": 9, "end": 12, "text": "Ulm", "labels": ["Name"]}]
    assert "1 unanimous" in found.summary


def test_spans_without_a_label_or_a_length(run):
    bare = result("label", "labels", {"start": 0, "end": 3})
    found = run(
        {"a.json": [task(1, *(annotation(who, bare, span(5, 5, "Name")) for who in (1, 2)), data=TEXT)]}
    )
    assert spans(found) == [(0, 3, [])]
    assert "2 x a region" in found.summary


def test_relations_without_a_label_or_a_control(run):
    link = {"type": "relation", "from_id": "a", "to_id": "b", "direction": "right"}
    drawn = (span(0, 3, "Name", id="a"), span(9, 12, "Name", id="b"), link)
    first, second, relation = run(
        {"a.json": [task(1, annotation(1, *drawn), annotation(2, *drawn), data=TEXT)]}
    ).prediction(1)["result"]
    assert (relation["from_id"], relation["to_id"]) == (first["id"], second["id"])


def test_audio_regions_have_the_type_labels_and_seconds(run):
    heard = result("label", "labels", {"start": 0.5, "end": 2.25, "labels": ["Speech"]}, "sound")
    found = run({"a.json": [task(1, annotation(1, heard), annotation(2, heard), data={"url": "/a.wav"})]})
    assert spans(found) == [(0.5, 2.25, ["Speech"])]


def test_masks_come_under_magicwand(run):
    mask = shapes.on_image("magicwand", shapes.brushed(shapes.pixels((20, 10, 80, 60))))
    found = run({"a.json": [task(1, annotation(1, mask), annotation(2, mask), data={"media": "/a.png"})]})
    (drawn,) = found.prediction(1)["result"]
    assert (drawn["type"], drawn["value"]["rle"]) == ("magicwand", mask["value"]["rle"])


def test_those_who_merely_accept_one_prediction_are_one_piece_of_evidence(run):
    suggested = {"model_version": "old", "result": [choice("bad")]}
    accepted = [
        annotation(who, choice("bad", origin="prediction"), prediction=suggested) for who in (1, 2, 3)
    ]
    changed = [
        annotation(who, choice("good", origin="prediction-changed"), prediction=suggested) for who in (4, 5)
    ]
    assert run({"a.json": [task(1, *accepted, *changed)]}, "--method", "majority").labels() == {1: "good"}


def test_enterprise_adds_reviews_and_agreement(run):
    reviewed = annotation(
        1, choice("good"), reviews=[{"accepted": True, "created_by": {"id": 9}}], history=[]
    )
    found = run({"a.json": [task(1, reviewed, annotation(2, choice("good")), agreement=100.0)]})
    assert (found.labels(), found.answers()) == ({1: "good"}, {"1": 1, "2": 1})


def test_a_csv_export_that_went_through_pandas(run):
    table = (
        ",agreement,annotation_id,annotator,created_at,id,label,lead_time,text,updated_at\n"
        '0,50,11.0,1.0,x,7,"{""choices"":[""a"",""b""]}",3.5,Hi there,2024-01-02 09:00:00+00:00\n'
        "1,50,12.0,1.0,x,7,c,,Hi there,2024-01-02T08:00:00.000000Z\n"
        "2,,,,,8,,,Bye now,\n"
    )
    found = run({"a.csv": table})
    assert (found.labels(), found.answers()) == ({7: "a|b"}, {"1": 1})
    assert [each["data"] for each in found.tasks] == [{"text": "Hi there"}, {"text": "Bye now"}]


def test_a_data_field_called_id_does_not_merge_two_tasks_of_a_csv(run):
    rows = "".join(
        f"{n},1,5,{label},1,{text}\n" for n, label, text in ((1, "good", "One"), (2, "bad", "Two"))
    )
    found = run({"a.csv": f"annotation_id,annotator,id,label,lead_time,text\n{rows}"})
    assert found.labels("text") == {"One": "good", "Two": "bad"}


TASKS = [voted(1, "good", "good", "bad"), voted(2, "bad", "bad", "bad")]
SAVED = {
    "marked": {"a.json": "\ufeff" + json.dumps(TASKS)},
    "packed": {"a.json.gz": gzip.compress(json.dumps(TASKS).encode())},
    "lines": {"a.jsonl": "\n".join(map(json.dumps, TASKS))},
    "without ids": {"a.json": [{"data": each["data"], "annotations": each["annotations"]} for each in TASKS]},
    "early": {
        "a.json": [
            {"id": each["id"], "data": each["data"], "completions": each["annotations"]} for each in TASKS
        ]
    },
    "from Python": {
        "a.json": [{**each, "data": {"text": "NaN \ud83d", "age": float("nan")}} for each in TASKS]
    },
    "a file for each task": {f"sync/{each['id']}.json": each for each in TASKS},
    "a file for each annotation": {
        f"sync/{one['id']}": {
            **one,
            "completed_by": {"id": one["completed_by"]},
            "task": {"id": each["id"], "data": each["data"]},
        }
        for each in TASKS
        for one in each["annotations"]
    },
}


@pytest.mark.parametrize("name", SAVED)
def test_an_export_gives_the_same_however_it_was_saved(run, name):
    found = run(SAVED[name])
    assert (found.labels(), found.answers()) == ({1: "good", 2: "bad"}, {"1": 2, "2": 2, "3": 2})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(TASKS, indent=1)[:200], "a.json, line 15 is not valid JSON"),
        (json.dumps(TASKS).encode("utf-16"), "UTF-8"),
        (
            json.dumps(TASKS).replace("Text 2", "Café").encode("cp1252"),
            "a.json, entry 2 is not a task in UTF-8",
        ),
        ([TASKS[0], 5], "a.json, entry 2 is not a task"),
        ({"images": [], "categories": []}, "a.json is not a Label Studio export"),
        ([task(1)], "There is no answer in a.json"),
        (SENTIMENT, "a.json, line 1 is not valid JSON"),
    ],
    ids=["cut off", "UTF-16", "Windows", "a number", "COCO", "unannotated", "a config"],
)
def test_a_wrong_file_is_refused_with_its_place(run, content, message):
    assert message in run({"a.json": content}, status=1)


def test_an_inferred_config_displays_no_field_that_may_hold_the_answer(run):
    tasks = [
        task(
            n,
            annotation(1, choice("good")),
            data={"text": f"Film {n}", "kind": "very good", "gold_reason": f"It is {n} times good"},
        )
        for n in range(4)
    ]
    assert 'which displays "text".' in run({"a.json": tasks}).summary
