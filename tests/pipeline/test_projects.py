"""Whole projects through `aggregate`: several controls, conditions, regions and bad tasks."""

import copy
import random

import msgspec
import pytest

from ls_consensus.demo.crowds import simulated_projects
from tests.support.build import SENTIMENT, annotation, choice, crowd_with_a_novice, result, span, task, voted


def test_the_output_has_every_task_and_a_prediction_where_there_is_an_answer(aggregate):
    done = aggregate(SENTIMENT, [voted(5, "good", "good"), task(3), voted(4, "bad")])
    assert [(each["id"], each["data"]) for each in done.tasks] == [
        (n, {"text": f"Text {n}"}) for n in (5, 3, 4)
    ]
    assert done.prediction(3) is None
    assert done.prediction(4)["model_version"] == "consensus"
    (region,) = done.prediction(5)["result"]
    assert region["meta"]["text"] == ["Unanimous: all 2 annotators agree."]
    assert list(done.annotators[0])[:5] == ["annotator", "control", "answers", "skill", "status"]


def test_a_novice_is_flagged_and_outvoted(aggregate):
    done = aggregate(SENTIMENT, crowd_with_a_novice())
    assert {row["annotator"]: row["status"] for row in done.annotators} == {
        "4": "novice",
        "1": "ok",
        "2": "ok",
        "3": "ok",
    }
    assert done.values(2) == [{"choices": ["bad"]}]


def test_a_tie_is_disputed_whatever_the_threshold(aggregate):
    assert "1 disputed" in aggregate(SENTIMENT, [voted(1, "good", "bad")], "--disputed-below", 0).summary


def test_a_project_without_overlap_is_told_how_to_get_some(aggregate):
    assert "--overlap" in aggregate(SENTIMENT, [voted(1, "good"), voted(2, "bad")]).summary


@pytest.mark.parametrize("project", simulated_projects(), ids=lambda project: project.title)
def test_the_order_of_rows_does_not_matter(aggregate, project):
    tasks = msgspec.json.decode(msgspec.json.encode(project.tasks[:60]))
    shuffled, shuffle = copy.deepcopy(tasks), random.Random(1).shuffle
    shuffle(shuffled)
    for each in shuffled:
        shuffle(each["annotations"])
    first, second = aggregate(project.config, tasks), aggregate(project.config, shuffled)
    assert first.tasks == sorted(second.tasks, key=lambda each: each["id"])
    assert first.annotators == second.annotators


SEVERAL = """<View>
  <Text name="text" value="$text"/>
  <View visibleWhen="choice-selected" whenTagName="label" whenChoiceValue="Not good">
    <Choices name="why" toName="text"><Choice value="rude"/><Choice value="wrong"/></Choices>
  </View>
  <Choices name="label" toName="text"><Choice value="good"/><Choice value="Not good" alias="bad"/></Choices>
  <Labels name="entity" toName="text"><Label value="Thing"/><Label value="Place"/></Labels>
  <Choices name="size" toName="text" perRegion="true" whenLabelValue="Thing">
    <Choice value="big"/><Choice value="small"/>
  </Choices>
  <Relations><Relation value="in"/><Relation value="near"/></Relations>
  <Hologram name="future" toName="text"/>
</View>"""
BOX_IN_ROME = {"text": "A box in Rome today"}


def test_one_prediction_covers_all_controls_and_names_the_unsupported(aggregate):
    annotations = [annotation(who, choice("good"), span(2, 5, "Thing", "entity")) for who in (1, 2)]
    annotations[1]["result"][0] = choice("bad")
    done = aggregate(SEVERAL, [task(1, *annotations, data=BOX_IN_ROME)])
    prediction = done.prediction(1)
    assert {each["from_name"] for each in prediction["result"]} == {"label", "entity"}
    assert prediction["score"] == min(each["score"] for each in prediction["result"])
    assert "1 disputed" in done.summary
    assert 'Control "future" was left out: <hologram> on <text> is not supported' in done.summary


def test_the_consensus_obeys_the_conditions_of_the_config(aggregate):
    def votes(task_id, *labels):
        why = {"good": [], "bad": [choice("rude", control="why")]}
        return task(
            task_id, *(annotation(who, choice(label), *why[label]) for who, label in enumerate(labels))
        )

    done = aggregate(
        SEVERAL, [votes(1, "good", "good", "good", "bad"), votes(2, "bad", "bad", "bad", "good")]
    )
    assert done.values(1, "why") == []
    assert done.values(2, "why") == [{"choices": ["rude"]}]


def box_and_rome(annotator, size, *relations, extra=()):
    box, rome = span(2, 5, "Thing", "entity", id="box"), span(9, 13, "Place", "entity", id="rome")
    sized = result("size", "choices", {"start": 2, "end": 5, "choices": [size]}, id="box")
    return annotation(annotator, box, sized, rome, *extra, *relations)


def relation(start, end, label, direction="right"):
    return {"type": "relation", "from_id": start, "to_id": end, "direction": direction, "labels": [label]}


def test_attributes_and_relations_follow_the_matched_regions(aggregate):
    stray = [span(14, 19, "Place", "entity", id="stray")]
    annotations = [
        box_and_rome(1, "big", relation("box", "rome", "in")),
        box_and_rome(2, "big", relation("rome", "box", "in", direction="left")),
        box_and_rome(3, "big", relation("box", "rome", "in")),
        box_and_rome(4, "big"),
        box_and_rome(
            5, "small", relation("box", "stray", "near"), relation("box", "rome", "near"), extra=stray
        ),
    ]
    done = aggregate(SEVERAL, [task(1, *annotations, data=BOX_IN_ROME)], "--method", "medoid")
    box, rome, size, link = done.prediction(1)["result"]
    assert (box["value"]["text"], rome["value"]["text"]) == ("box", "Rome")
    assert (size["id"], size["value"]) == (
        box["id"],
        {"start": 2, "end": 5, "text": "box", "choices": ["big"]},
    )
    assert link == relation(box["id"], rome["id"], "in")


def test_labels_of_two_controls_on_one_span_stay_one_region(aggregate):
    config = SEVERAL.replace(
        "<Relations>", '<Labels name="role" toName="text"><Label value="Cargo"/></Labels><Relations>'
    )
    cargo = [span(2, 5, "Cargo", "role", id="box")]
    annotations = [box_and_rome(who, "big", relation("box", "rome", "in"), extra=cargo) for who in (1, 2)]
    done = aggregate(config, [task(1, *annotations, data=BOX_IN_ROME)])
    box, rome, role, size, link = done.prediction(1)["result"]
    assert box["id"] == role["id"] == size["id"] != rome["id"]
    assert link == relation(box["id"], rome["id"], "in")


def test_gold_keeps_its_own_attributes_and_relations(aggregate):
    crowd = [box_and_rome(who, "big", relation("box", "rome", "in")) for who in (1, 2)]
    review = box_and_rome(9, "small", relation("rome", "box", "near"))
    done = aggregate(SEVERAL, [task(1, *crowd, review, data=BOX_IN_ROME)], "--reviewers", 9)
    box, rome, size, link = done.prediction(1)["result"]
    assert size["value"]["choices"] == ["small"]
    assert link == relation(rome["id"], box["id"], "near")
    assert "1 adjudicated" in done.summary


def test_a_bad_task_is_reported_and_stops_nothing(aggregate):
    tasks = [
        voted(1, "good", "good"),
        task(2, annotation(1, choice("bad")), annotation(2, result("label", "choices", {"choices": 7}))),
        task(3, {"completed_by": 1, "result": "garbage"}),
        task(4, annotation(1, choice("bad"), choice("x", control="renamed"))),
    ]
    done = aggregate(SENTIMENT, tasks)
    assert [done.prediction(task_id) is not None for task_id in (1, 2, 3, 4)] == [True, True, False, True]
    left_out = done.summary.partition("Left out")[2]
    assert all(f"(task {task_id})" in left_out for task_id in (2, 3, 4))


@pytest.mark.parametrize(("field", "is_used"), [("text", True), ("embedding", True), ("hidden", False)])
def test_displayed_text_and_vectors_are_features_and_other_fields_only_on_request(aggregate, field, is_used):
    chance = random.Random(0)

    def item(task_id, truth):
        clue = [chance.gauss(3 * (truth == "good"), 1) for _ in range(3)] if field == "embedding" else truth
        if task_id > 200:
            labels = chance.sample(["good", "bad"], 2)
        else:
            labels = [truth if chance.random() < 0.9 else chance.choice(["good", "bad"]) for _ in range(2)]
        votes = map(annotation, chance.sample(range(6), 2), map(choice, labels))
        return task(task_id, *votes, data={"text": "the same words", field: clue})

    truths = {task_id: chance.choice(["good", "bad"]) for task_id in range(1, 241)}
    tasks = [item(*each) for each in truths.items()]

    def ties_broken_rightly(*flags):
        done = aggregate(SENTIMENT, tasks, *flags)
        return sum(done.values(task_id) == [{"choices": [truths[task_id]]}] for task_id in range(201, 241))

    assert (ties_broken_rightly() >= 36) == is_used
    assert ties_broken_rightly("--features", field) >= 36
