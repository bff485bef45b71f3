import sys

import numpy as np
import pytest

from crowd_consensus.simulation.structures import bent, random_chain
from tests.support.build import annotation, result, task

RANKER = '<View><List name="items" value="$items"/><Ranker name="label" toName="items">{}</Ranker></View>'
BUCKETS = '<Bucket name="good" title="Good"/><Bucket name="bad" title="Bad"/>'
ITEMS = {"items": [{"id": item, "title": item.upper()} for item in "abcdef"]}
MODELS = '<View><Text name="text" value="$text"/><TextArea name="label" toName="text"/></View>'

random = np.random.default_rng(0)
FOLD, MISFOLD = random_chain(random, 40), random_chain(random, 40)
NEAR_FOLD = [bent(random, FOLD, 0.1) for _ in range(2)]


def ranked(*rankings):
    values = ({"ranker": {name: list(items) for name, items in each.items()}} for each in rankings)
    results = (result("label", "ranker", value, to="items") for value in values)
    return task(1, *(annotation(who, each) for who, each in enumerate(results, 1)), data=ITEMS)


def modelled(*submissions):
    return task(
        1,
        *(annotation(who, result("label", "textarea", {"text": list(texts)})) for who, *texts in submissions),
    )


ORDERS = ranked({"label": "bacdef"}, {"label": "abdcef"}, {"label": "abcdfe"})
PICKS = ranked(
    {"good": "abe", "bad": "c", "_": "fd"},
    {"good": "ab", "bad": "cf", "_": "de"},
    {"good": "abd", "bad": "c"},
)
# The fold is annotator 1's earlier submission, and annotator 4's many copies share one vote.
SUBMISSIONS = modelled(
    (1, FOLD.text),
    (1, MISFOLD.text),
    (2, NEAR_FOLD[0].text),
    (3, NEAR_FOLD[1].text),
    *[(4, MISFOLD.text)] * 4,
)
CASES = {
    "ranking": (RANKER.format(""), ORDERS, {"ranker": {"label": list("abcdef")}}),
    "buckets": (
        RANKER.format(BUCKETS),
        PICKS,
        {"ranker": {"good": ["a", "b"], "bad": ["c"], "_": list("def")}},
    ),
    "structures": (MODELS, SUBMISSIONS, {"text": [FOLD.text]}),
}


@pytest.mark.parametrize(("config", "annotated", "expected"), CASES.values(), ids=CASES)
def test_a_file_is_aggregated(aggregate, config, annotated, expected):
    assert aggregate(config, [annotated]).values(1) == [expected]


@pytest.mark.parametrize(("config", "annotated", "expected"), CASES.values(), ids=CASES)
def test_label_studio_stores_the_consensus(studio, cli, config, annotated, expected):
    project = studio.create_project(config, [annotated])
    cli("sync", project.id)
    assert [each["value"] for each in project.consensus()[1]["result"]] == [expected]


def test_the_order_of_unpicked_items_is_no_disagreement(aggregate):
    picks = ranked({"good": "a", "bad": "", "_": "bcdef"}, {"good": "a", "bad": "", "_": "fedcb"})
    assert aggregate(RANKER.format(BUCKETS), [picks]).prediction(1)["score"] == 1


def test_a_ranking_with_an_item_twice_is_reported_and_left_out(aggregate):
    done = aggregate(RANKER.format(""), [ranked({"label": "abcdef"}, {"label": "aacdef"})])
    assert "ranks an item twice" in done.summary
    assert done.values(1) == [{"ranker": {"label": list("abcdef")}}]


def test_answers_that_are_not_one_structure_are_reported_and_left_out(aggregate):
    done = aggregate(MODELS, [modelled((1, FOLD.text), (2, "No idea."), (3, MISFOLD.text, FOLD.text))])
    assert "0 residues" in done.summary
    assert "several structures" in done.summary
    assert done.values(1) == [{"text": [FOLD.text]}]


def test_without_gemmi_the_command_says_what_to_install(aggregate, cli, monkeypatch):
    aggregate(MODELS, [SUBMISSIONS])
    monkeypatch.setitem(sys.modules, "gemmi", None)
    assert "[structures]" in cli(
        "aggregate", "export.json", "--config", "config.xml", "--out", "o.json", status=1
    )
