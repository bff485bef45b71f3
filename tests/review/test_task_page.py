"""A task's page, for every kind of control."""

import json
import re
from math import cos, sin

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ls_consensus.formats.config import parse_config
from ls_consensus.formats.tasks import Result
from ls_consensus.review.candidates import Candidate
from ls_consensus.review.sections import Section
from ls_consensus.web.review.views import view_of
from tests.review.kinds import KINDS
from tests.review.support import PAGES
from tests.support import shapes
from tests.support.build import annotation, choice, result, span, task

SEVERAL = """<View><Text name="text" value="$text"/>
  <Choices name="label" toName="text"><Choice value="good"/><Choice value="bad"/></Choices>
  <Labels name="place" toName="text"><Label value="City"/></Labels>
  <TextArea name="notes" toName="text"/></View>"""


def said(results):
    """What results say, apart from ids and the quotes of spans."""
    values = [{**each.get("value", {}), "labels of": each.get("labels")} for each in results]
    unquoted = (
        {key: each for key, each in value.items() if key != "text" or "start" not in value}
        for value in values
    )
    return sorted(json.dumps(value, sort_keys=True) for value in unquoted)


def show(site, kind):
    site.run(KINDS[kind].config, KINDS[kind].tasks())
    return site.get("tasks/1")


@pytest.mark.parametrize("kind", KINDS)
def test_the_page_shows_who_said_what_and_a_picked_answer_becomes_the_consensus(site, kind):
    page = show(site, kind)
    assert re.search(r"Consensus .*Annotator 1 \d+% Annotator 2 \d+% .*Annotator 3 <?\d+%", page.text)
    for path in (*PAGES[:4], "annotators/3"):
        site.get(path)

    unsettled = site.run()[1]
    site.post("tasks/1", **{each["name"]: each["value"] for each in page.find("input", checked=None)})
    assert said(msgspec.to_builtins(site.run()[1].result)) == said(msgspec.to_builtins(unsettled.result))

    # Annotator 3 has the least weight, so theirs is each section's last answer.
    site.post("tasks/1", **{each["name"]: each["value"] for each in page.find("input") if "id" in each})
    settled = site.run()[1]
    assert settled.status == "adjudicated"
    assert said(msgspec.to_builtins(settled.result)) == said(KINDS[kind].other)
    assert re.search(r"Consensus Annotator 3 <?\d+%", site.get("tasks/1").text)


def test_spans_are_highlighted_with_what_was_added_and_missed(site):
    page = show(site, "spans")
    assert page.inside("mark", 'colour-0 "') == ["Lisbon", "Osaka", "Lisbon"]
    assert (page.inside("mark", 'extra" title'), page.inside("mark", 'missed" title')) == (
        ["Rain"],
        ["Osaka"],
    )


def test_questions_on_regions_and_relations_are_listed(site):
    text = show(site, "described spans").text
    assert "Weather “Rain” → City “Lisbon”: avoids" in text
    assert re.search(r"City “Lisbon” mood a .* Annotator 3 \d+% b", text)


def test_transcripts_mark_the_words_that_differ(site):
    page = show(site, "transcript")
    assert (page.inside("ins")[1:], page.inside("del")[1:]) == (["train"], ["rain", "long"])


def test_shapes_are_drawn_in_the_images_pixels(site):
    page = show(site, "boxes")
    assert page.find("svg", viewbox="0 0 200 100")
    assert page.find("image", href="/projects/1/media/0/1")
    assert page.find("path", d="M120 10h40v30h-40z", transform="rotate(20 120 10)")


def test_a_mask_is_drawn_where_it_was_painted(site):
    painted = shapes.pixels((20, 10, 50, 30), (40, 25, 90, 70), (100, 5, 110, 15))
    answer = [shapes.on_image("brushlabels", shapes.brushed(painted))]
    site.run(shapes.config("BrushLabels"), [shapes.drawn(1, answer, answer)])
    (mask,) = site.get("tasks/1").find("path", **{"class": "mask colour-0"})
    left, top, scale = map(int, re.findall(r"\d+", mask["transform"]))
    drawn = np.zeros_like(painted)
    for start, row, end in re.findall(r"M(\d+) (\d+)H(\d+)", mask["d"]):
        drawn[top + int(row), left + int(start) : left + int(end)] = True
    assert scale == 1
    assert (drawn == painted).all()


def test_each_control_is_settled_on_its_own_and_notes_are_shown(site):
    doubt = result("notes", "textarea", {"text": ["Hard to tell."]})
    usual, other = (choice("good"), span(0, 4, "City", "place")), (choice("bad"), span(5, 6, "City", "place"))
    site.run(SEVERAL, [task(1, annotation(1, *usual), annotation(2, *usual), annotation(3, *other, doubt))])
    assert "Annotators' notes Annotator 3 Hard to tell." in site.get("tasks/1").text
    site.settle(1, 1, 0)
    assert [each.value.get("choices") or each.value["end"] for each in site.run()[1].result] == [["bad"], 4]


def test_picking_an_empty_answer_does_not_bring_back_its_authors_earlier_one(site):
    (only,) = KINDS["choices"].tasks()
    only["annotations"].append(annotation(3))
    site.run(KINDS["choices"].config, [only])
    site.settle(1, 1)
    assert site.run()[1].result == []


def test_each_of_one_persons_structures_can_be_picked(site):
    def helix(rise):
        places = ((2.3 * cos(1.75 * turn), 2.3 * sin(1.75 * turn), rise * turn) for turn in range(30))
        return "\n".join(
            f"ATOM  {number:5}  CA  ALA A{number:4}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00           C"
            for number, (x, y, z) in enumerate(places, 1)
        )

    submitted = [(1, helix(1.5)), (2, helix(1.5)), (3, helix(2)), (3, helix(3)), (3, "not a structure")]
    answers = (annotation(who, result("label", "textarea", {"text": [text]})) for who, text in submitted)
    site.run(KINDS["transcript"].config, [task(1, *answers)])
    picked = set()
    for key in site.get("tasks/1").picks():
        site.post("tasks/1", **{"pick-0": key})
        picked.update(site.run()[1].result[0].value["text"])
    assert picked == {helix(1.5), helix(2), helix(3)}


def test_a_long_text_is_shown_around_its_spans(site):
    text = "word " * 100_000 + "Lisbon" + " word" * 100
    marked = span(500_000, 500_006, "City", "place")
    site.run(SEVERAL, [task(1, annotation(1, marked), annotation(2, marked), data={"text": text})])
    page = site.get("tasks/1")
    assert "word Lisbon City word" in page.text
    assert len(page.source) < 50_000


def drawn_by(kind, data, *answers):
    control = parse_config(KINDS[kind].config).controls[0]
    candidates = [Candidate(msgspec.convert(results, list[Result]), text) for results, text in answers]
    return view_of(Section([control], None, kind == "spans", [], candidates), data).drawings


_SPANS = st.lists(st.tuples(st.integers(0, 19), st.integers(1, 9), st.sampled_from("AB")), max_size=5)


@given(st.text("ab é😀", min_size=20, max_size=20), _SPANS, _SPANS)
def test_highlighting_never_changes_the_text_however_spans_overlap(text, consensus, answer):
    answers = [
        ([span(at, at + length, label) for at, length, label in each], "") for each in (consensus, answer)
    ]
    for highlighted in drawn_by("spans", {"text": text}, *answers):
        assert "".join(piece.text for piece in highlighted.pieces) == text


@given(st.text("ab ,好\n", max_size=20), st.text("ab ,好\n", max_size=20))
def test_marking_differences_keeps_every_letter_of_the_answer(consensus, answer):
    _, edits = drawn_by("transcript", {}, ([], consensus), ([], consensus + answer))
    shown = "".join(edit.added + edit.kept for edit in edits)
    assert "".join(shown.split()) == "".join((consensus + answer).split())
