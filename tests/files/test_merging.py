"""Several files as one."""

import copy

import pytest

from tests.support.build import annotation, choice, result, span, task

TEXTS = ("Fine film", "Dull film", "Great film")
LABELS = dict(zip(TEXTS, ("good", "bad", "good"), strict=True))


def export(labels=("good", "bad", "good"), *, user=1, first_id=1, data=None, **fields):
    data = data or [{"text": text} for text in TEXTS]
    return [
        task(first_id + number, annotation(user, choice(label), **fields), data=each)
        for number, (label, each) in enumerate(zip(labels, data, strict=False))
    ]


def test_tasks_match_by_content_whatever_their_ids_and_bookkeeping(run):
    reworked = [
        {"text": text, "Unnamed: 0": row, "id": 7 + row, "assignee": "a2"}
        for row, text in enumerate(TEXTS[::-1])
    ]
    original = [{"text": text, "id": 70 + row, "assignee": "a1"} for row, text in enumerate(TEXTS)]
    files = {
        "a1.json": export(data=original),
        "a2.json": export(data=reworked),
        "a3.json": export(("good", "good"), first_id=50),
    }
    found = run({f"exports/{name}": tasks for name, tasks in files.items()})
    assert found.labels("text") == LABELS
    assert found.answers() == {"a1:1": 3, "a2:1": 3, "a3:1": 2}
    assert "matched by text: 3 matched, 0 unmatched, 0 ambiguous" in found.summary
    assert "taken for several people" in found.summary


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("/data/upload/8/7dfd2f37-{}.jpg", "https://studio.example.com/data/upload/9/00c0ffee-{}.jpg"),
        (
            "https://example.com/{}.jpg?X-Amz-Signature=a&X-Amz-Date=1",
            "https://example.com/{}.jpg?X-Amz-Signature=b",
        ),
        ("https://example.com/get?id={}&se=1&sig=a", "https://example.com/get?id={}&se=2&sig=b"),
        ("/data/local-files/?d={}.jpg", "/data/local-files/?d={}.jpg"),
    ],
)
def test_media_match_wherever_they_are_served_from(run, ours, theirs):
    a = export(data=[{"image": ours.format(name)} for name in ("cat", "dog")])
    b = export(("bad", "bad"), user=2, data=[{"image": theirs.format(name)} for name in ("dog", "cow")])
    found = run({"a.json": a, "b.json": b})
    assert "1 matched, 2 unmatched" in found.summary
    assert found.labels() == {1: "good", 2: "bad", "b:2": "bad"}


def test_uploads_with_one_name_and_different_shapes_are_different_images(run):
    def boxed(name, width, user):
        value = {"x": 1, "y": 1, "width": 9, "height": 9, "rectanglelabels": ["cat"]}
        drawn = result("box", "rectanglelabels", value, "image", original_width=width, original_height=100)
        return task(
            name, annotation(user, drawn), data={"image": f"/data/upload/{user}/0000000{user}-{name}.jpg"}
        )

    found = run(
        {"a.json": [boxed(1, 100, 1), boxed(2, 100, 1)], "b.json": [boxed(1, 100, 2), boxed(2, 300, 2)]}
    )
    assert "1 matched, 0 unmatched, 2 ambiguous" in found.summary


def test_equal_content_in_one_source_stays_separate(run):
    data = [{"text": "Yes"}, {"text": "Yes"}, {"text": "No"}]
    found = run({"a.json": export(data=data), "b.json": export(user=2, first_id=9, data=data[1:])})
    assert "1 matched, 0 unmatched, 3 ambiguous" in found.summary
    assert len(found.tasks) == 4


def test_a_field_on_which_copies_agree_tells_look_alikes_apart(run):
    data = [{"text": "Yes", "id": 1}, {"text": "Yes", "id": 2}, {"text": "No", "id": 3}]
    found = run({"a.json": export(data=data), "b.json": export(user=2, first_id=9, data=data)})
    assert "matched by text, id: 3 matched" in found.summary


def test_items_that_share_an_id_and_part_of_their_content_are_not_merged(run):
    def pairs(hypothesis):
        return [
            {"id": row, "text": text, "hypothesis": f"{hypothesis} {row}"} for row, text in enumerate(TEXTS)
        ]

    files = {"a.json": export(data=pairs("One")), "b.json": export(user=2, data=pairs("Other"))}
    message = run(files, status=1)
    assert "No task could be matched" in message
    assert "--match-by FIELD (values are shared in: id, text)" in message
    assert "matched by id: 3 matched" in run(files, "--match-by", "id").summary
    assert "Not every source has the field 'nope'" in run(files, "--match-by", "nope", status=2)


def test_an_id_without_rival_annotations_is_one_person(run):
    tasks = export()
    bare = [{**each, "annotations": []} for each in tasks]
    files = {"a.json": tasks[:2] + bare[2:], "b.json": bare[:2] + tasks[2:]}
    assert run(files).answers() == {"1": 3}
    assert run(files, "--user-ids", "separate").answers() == {"a:1": 2, "b:1": 1}
    assert run({"a.json": export(), "b.json": export()}, "--user-ids", "shared").answers() == {"1": 3}


def test_an_annotation_exported_twice_is_one_vote_in_its_later_form(run):
    old = export(created_at="2024-01-01T10:00:00Z", updated_at="2024-01-01T10:00:00Z")
    new = copy.deepcopy(old)
    new[0]["annotations"][0] |= {"result": [choice("bad")], "updated_at": "2024-02-01T10:00:00Z"}
    found = run({"new.json": new, "old.json": old})
    assert (found.answers(), found.labels()[1]) == ({"1": 3}, "bad")
    assert "counted once: 3 annotations" in found.summary
    assert run({"new.json": new, "old.json": old, "a2.json": export()}).answers() == {"new:1": 3, "a2:1": 3}


def test_two_installations_whose_ids_all_collide_are_two_people(run):
    a = export(id=1, created_at="2024-01-01T10:00:00Z", lead_time=5)
    b = copy.deepcopy(a)
    b[1]["annotations"][0]["result"] = [choice("good")]
    assert run({"a.json": a, "b.json": b}).answers() == {"a:1": 3, "b:1": 3}


def test_emails_beat_ids_that_contradict_them(run):
    first, second = ({"id": 1, "email": f"{name}@example.com"} for name in ("a1", "a2"))
    found = run({"a.json": export(user=first), "b.json": export(user=second)})
    assert found.answers() == {"a1@example.com": 3, "a2@example.com": 3}


def test_conflicts_show_the_difference(run):
    message = run({"a.json": export(), "b.json": export(("Good", "bad"))}, status=1)
    assert "\"label\": only a has 'good'; only b has 'Good'" in message
    spans = [task(1, annotation(2, span(0, 4, "good")), data={"text": TEXTS[0]})]
    assert "is <choices> in a, and <labels> in b" in run({"a.json": export(), "b.json": spans}, status=1)
    renamed = [task(1, annotation(2, choice("good", control="mood")), data={"text": TEXTS[0]})]
    assert "a answers ['label'], and b ['mood']" in run({"a.json": export(), "b.json": renamed}, status=1)


def test_a_label_that_someone_never_used_is_no_conflict(run):
    found = run({"a.json": export(), "b.json": export(("good", "mixed", "good"))})
    assert "The sources differ: \"label\": only a has 'bad'; only b has 'mixed'" in found.summary


def test_the_same_texts_under_different_questions_are_different_items(run):
    a, b = (
        [{"text": text, "question": question} for text in TEXTS]
        for question in ("Is it kind?", "Is it true?")
    )
    assert "No task could be matched" in run({"a.json": export(data=a), "b.json": export(data=b)}, status=1)


def test_a_csv_export_from_each_annotator(run):
    def own(first_id, labels):
        rows = (
            f"{first_id + row},1,{first_id + row},2.{first_id},{label},{first_id * row},Film number {row}\n"
            for row, label in enumerate(labels)
        )
        return "annotation_id,annotator,id,lead_time,mood,source_row,text\n" + "".join(rows)

    found = run({"a1.csv": own(1, "aabb"), "a2.csv": own(11, "aabb"), "a3.csv": own(21, "abbb")})
    assert found.labels(control="mood") == {1: "a", 2: "a", 3: "b", 4: "b"}
    assert found.answers() == {"a1:1": 4, "a2:1": 4, "a3:1": 4}
