"""What counts as a vote."""

import pytest

from tests.support.build import SENTIMENT, annotation, choice, result, span, task, voted

GOOD, BAD = [{"choices": ["good"]}], [{"choices": ["bad"]}]


def answers_by_annotator(done):
    return {row["annotator"]: int(row["answers"]) for row in done.annotators}


def test_skips_and_drafts_are_not_votes(aggregate):
    skips = [annotation(who, choice("bad"), was_cancelled=True) for who in (2, 3)]
    drafts = [{"user": "annotator-4@example.com", "result": [choice("bad")]}]
    done = aggregate(SENTIMENT, [task(1, annotation(1, choice("good")), *skips, drafts=drafts)])
    assert done.values(1) == GOOD
    assert answers_by_annotator(done) == {"1": 1}
    assert "2 x a skip (task 1)" in done.summary


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ({"id": 9, "updated_at": "2026-01-01T10:00:00Z"}, {"id": 2, "updated_at": "2026-01-01T10:00:00.5Z"}),
        (
            {"id": 9, "updated_at": "2026-01-01T12:00:00+03:00"},
            {"id": 2, "updated_at": "2026-01-01T10:00:00Z"},
        ),
        ({"id": 9, "updated_at": "2026-01-01T10:00:00Z"}, {"id": 10, "updated_at": "2026-01-01T10:00:00Z"}),
        ({"id": 9}, {"id": 10}),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_persons_latest_annotation_counts(aggregate, earlier, later, order):
    annotations = [annotation(1, choice("bad"), **earlier), annotation(1, choice("good"), **later)]
    done = aggregate(SENTIMENT, [task(1, *annotations[::order])])
    assert done.values(1) == GOOD
    assert answers_by_annotator(done) == {"1": 1}
    assert "later replaced" in done.summary


def test_a_later_skip_leaves_the_answer_standing(aggregate):
    done = aggregate(SENTIMENT, [task(1, annotation(1, choice("good")), annotation(1, was_cancelled=True))])
    assert done.values(1) == GOOD


@pytest.mark.parametrize(
    "copy",
    [
        annotation(1, choice("bad", id="consensus-0", origin="prediction"), id=900),
        annotation(1, choice("bad", id="consensus-0", origin="prediction-changed"), id=900),
        annotation(1, choice("bad"), id=900, parent_prediction=7),
        annotation(1, choice("bad"), id=900, prediction={"model_version": "consensus"}),
        annotation(1, choice("bad"), id=900, parent_annotation=2),
    ],
)
def test_a_copy_is_no_vote_and_does_not_displace_its_authors_answer(aggregate, copy):
    own, colleagues = annotation(1, choice("good"), id=1), annotation(2, choice("good"), id=2)
    predictions = [{"id": 7, "model_version": "consensus", "result": []}]
    done = aggregate(SENTIMENT, [task(1, own, colleagues, copy, predictions=predictions)])
    assert "1 unanimous" in done.summary
    assert done.values(1) == GOOD
    assert "1 x a copy of" in done.summary


def test_a_revision_of_ones_own_work_counts_unless_that_was_a_copy(aggregate):
    revised = [annotation(1, choice("bad"), id=1), annotation(1, choice("good"), id=2, parent_annotation=1)]
    laundered = [
        annotation(1, choice("good"), id=3),
        annotation(2, choice("bad"), id=4, parent_annotation=3),
        annotation(2, choice("bad"), id=5, parent_annotation=4),
    ]
    done = aggregate(SENTIMENT, [task(1, *revised), task(2, *laundered)])
    assert done.values(1) == done.values(2) == GOOD
    assert answers_by_annotator(done) == {"1": 2}


@pytest.mark.parametrize("reviewer", ["3", "Lead@Example.com"])
def test_a_reviewers_annotation_adjudicates_even_if_copied(aggregate, reviewer):
    lead = {"id": 3, "email": "lead@example.com"}
    review = annotation(lead, choice("bad", id="consensus-0", origin="prediction-changed"))
    outvoted = task(1, annotation(1, choice("good")), annotation(2, choice("good")), review)
    done = aggregate(
        SENTIMENT, [outvoted, task(2, annotation(lead, choice("good")))], "--reviewers", reviewer
    )
    assert (done.values(1), done.prediction(1)["score"]) == (BAD, 1)
    assert done.values(2) == GOOD
    assert "2 adjudicated" in done.summary


def test_ground_truth_marks_are_votes_unless_trusted(aggregate):
    marked = annotation(3, choice("bad"), ground_truth=True)
    tasks = [task(1, annotation(1, choice("good")), annotation(2, choice("good")), marked)]
    ordinary, trusted = aggregate(SENTIMENT, tasks), aggregate(SENTIMENT, tasks, "--trust-ground-truth")
    assert ordinary.values(1) == GOOD
    assert "ground truth mark on 1 annotation was ignored" in ordinary.summary
    assert "trust_ground_truth" in ordinary.summary
    assert trusted.values(1) == BAD


def test_accuracy_on_gold_leaves_out_a_consensus_that_was_merely_accepted(aggregate):
    tasks = [voted(task_id, "good", "good") for task_id in range(1, 6)]
    for each in tasks[:2]:
        each["annotations"].append(annotation(9, choice("good")))
    for each in tasks[2:]:
        each["annotations"].append(annotation(9, choice("good", id="consensus-0", origin="prediction")))
    assert "100.0% on 2 gold tasks" in aggregate(SENTIMENT, tasks, "--reviewers", 9).summary


MIXED = """<View>
  <Text name="text" value="$text"/>
  <Choices name="label" toName="text"><Choice value="good"/><Choice value="bad"/></Choices>
  <Labels name="entity" toName="text"><Label value="Thing"/></Labels>
  <Labels name="unused" toName="text"><Label value="Other"/></Labels>
  <TextArea name="notes" toName="text"/>
</View>"""


def test_a_missing_answer_is_nothing_here_for_regions_and_an_abstention_elsewhere(aggregate):
    marker = annotation(1, choice("good"), span(0, 4, "Thing", "entity"))
    done = aggregate(MIXED, [task(1, marker, *(annotation(who) for who in range(2, 8)))])
    assert done.values(1) == GOOD
    assert done.values(1, "entity") == []
    assert sum(row["control"] == "entity" for row in done.annotators) == 7
    assert sum(row["control"] == "label" for row in done.annotators) == 1
    assert 'Control "unused" was left out' in done.summary


LATE_ANSWERS = {
    '<Labels name="late" toName="text"><Label value="Thing"/></Labels>': span(0, 4, "Thing", "late"),
    '<Choices name="late" toName="text" choice="multiple"><Choice value="x"/></Choices>': choice(
        "x", control="late"
    ),
    '<TextArea name="late" toName="text"/>': result("late", "textarea", {"text": ["a summary"]}),
}


@pytest.mark.parametrize("control", LATE_ANSWERS, ids=["spans", "multiple", "text"])
def test_annotations_from_before_a_control_was_added_do_not_vote_on_it(aggregate, control):
    def annotations():
        before = [annotation(who, choice("good"), updated_at="2026-01-01T00:00:00Z") for who in (1, 2, 3)]
        answers = choice("good"), LATE_ANSWERS[control]
        return [*before, *(annotation(who, *answers, updated_at="2026-06-01T00:00:00Z") for who in (4, 5))]

    config = SENTIMENT.replace("</View>", f"{control}</View>")
    done = aggregate(config, [task(task_id, *annotations()) for task_id in range(1, 11)], "--reviewers", 1)
    assert len(done.values(1, "late")) == 1
    assert {row["annotator"] for row in done.annotators if row["control"] == "late"} == {"4", "5"}
    assert '30 x a blank from before "late" came into use' in done.summary


def test_a_few_blanks_before_the_first_region_still_say_nothing_here(aggregate):
    blanks = [annotation(who, choice("good"), updated_at="2026-01-01T00:00:00Z") for who in range(1, 7)]
    marker = annotation(7, choice("good"), span(0, 4, "Thing", "entity"), updated_at="2026-06-01T00:00:00Z")
    assert aggregate(MIXED, [task(1, *blanks, marker)]).values(1, "entity") == []


def test_a_text_area_that_is_mostly_empty_is_a_notes_field(aggregate):
    tasks = [voted(task_id, "good", "good") for task_id in range(1, 5)]
    tasks[0]["annotations"][0]["result"].append(result("notes", "textarea", {"text": ["hard to say"]}))
    done = aggregate(MIXED, tasks)
    assert done.values(1, "notes") == []
    assert "notes field" in done.summary


def test_models_vote_only_on_request(aggregate):
    models = [
        {"id": number, "model_version": f"v{number}", "result": [choice("bad")]} for number in (1, 2, 3)
    ]
    tasks = [task(1, annotation(1, choice("good")), predictions=models)]
    assert aggregate(SENTIMENT, tasks).values(1) == GOOD
    done = aggregate(SENTIMENT, tasks, "--models", "v1,v2")
    assert done.values(1) == BAD
    assert answers_by_annotator(done) == {"1": 1, "model:v1": 1, "model:v2": 1}


def test_answers_that_accepted_one_pre_annotation_do_not_add_up(aggregate):
    labels = ["good", "bad"]
    background = [
        voted(n, labels[n % 2], labels[n % 2], labels[n % 2 if n % 5 else 0]) for n in range(10, 50)
    ]
    background += [voted(n, labels[n % 2], labels[1 - n % 2], labels[n % 3 % 2]) for n in range(50, 60)]
    accepted = task(1, *(annotation(who, choice("good", origin="prediction")) for who in (1, 2, 3)))
    done = aggregate(SENTIMENT, [accepted, voted(2, "good", "good", "good"), *background])
    assert 1 - done.prediction(1)["score"] > 2 * (1 - done.prediction(2)["score"])
