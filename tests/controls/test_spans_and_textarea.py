"""Spans on text, hypertext and paragraphs, and text areas, from Label Studio's results and back."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import open_consensus
from tests.support.build import annotation, choice, result, span, task

CONFIG = """<View>
  <Labels name="label" toName="text"><Label value="Person"/><Label value="Place"/></Labels>
  <Text name="text" value="$text"/>
  <Choices name="mood" toName="text" perRegion="true"><Choice value="glad"/><Choice value="sad"/></Choices>
  <Relations><Relation value="visits"/></Relations>
  <HyperTextLabels name="marked" toName="page"><Label value="Person"/></HyperTextLabels>
  <HyperText name="page" value="$page" inline="true"/>
  <ParagraphLabels name="said" toName="talk"><Label value="Place"/></ParagraphLabels>
  <Paragraphs name="talk" value="$talk"/>
  <Taxonomy name="species" toName="note" labeling="true">
    <Choice value="Animal"><Choice value="Cat"/><Choice value="Dog"/></Choice>
  </Taxonomy>
  <Text name="note" value="$note"/>
  <TextArea name="heard" toName="text"/>
</View>"""
DATA = {
    "text": "😀 Ada Lovelace went to Paris\ntoday",
    "page": "<p>😀 Hi <b>Grace</b> Hopper there</p>",
    "talk": [{"author": "A", "text": "😀😀 Off to Lima now"}, {"author": "B", "text": "Or 😀 Quito"}],
    "note": "A tabby sleeps",
}
ADA, PARIS = (2, 14, "Person"), (23, 28, "Place")


def voted(*answers, data=DATA):
    """A task on which annotators 1, 2, ... gave these lists of results."""
    return [task(1, *(annotation(who, *results) for who, results in enumerate(answers, 1)), data=data)]


def spans(done):
    return [(each["start"], each["end"], *each["labels"]) for each in done.values(1)]


def in_page(last, quote, control="marked", key="hypertextlabels"):
    """From "Grace" to so many characters into the text after it."""
    value = {"start": "/p[1]/b[1]/text()[1]", "startOffset": 0, "end": "/p[1]/text()[2]", "endOffset": last}
    offsets = {"start": 5, "end": 10 + last}
    return result(control, key, {**value, "globalOffsets": offsets, "text": quote, key: ["Person"]}, "page")


def in_talk(first, start, last, end, **more):
    value = {"start": str(first), "end": str(last), "startOffset": start, "endOffset": end, **more}
    return result("said", "paragraphlabels", {**value, "paragraphlabels": ["Place"]}, "talk")


def species(start, end, name):
    return result("species", "taxonomy", {"start": start, "end": end, "taxonomy": [["Animal", name]]}, "note")


def heard(*entries):
    return result("heard", "textarea", {"text": list(entries)})


def visit(name, mood, person=ADA):
    """A person in some mood, a place, and the relation between them."""
    who, where = f"{name}-who", f"{name}-where"
    feeling = choice(mood, control="mood", id=who)
    feeling["value"] |= {"start": person[0], "end": person[1]}
    relation = {
        "type": "relation",
        "from_id": who,
        "to_id": where,
        "direction": "right",
        "labels": ["visits"],
    }
    return [span(*PARIS, id=where), span(*person, id=who), feeling, relation]


def test_offsets_count_code_points_and_rule_over_the_quoted_text(aggregate):
    misquoted = span(*ADA)
    misquoted["value"]["text"] = "da Lovelace w"
    done = aggregate(CONFIG, voted([misquoted], [span(*ADA)], [span(2, 5, "Person")]))
    assert done.values(1) == [{"start": 2, "end": 14, "text": "Ada Lovelace", "labels": ["Person"]}]


def test_whitespace_at_the_edges_agrees_with_the_trimmed_span(aggregate):
    done = aggregate(CONFIG, voted([span(22, 28, "Place")], [span(23, 29, "Place")], [span(*PARIS)]))
    assert spans(done) == [PARIS]
    assert "1 unanimous" in done.summary


def test_a_span_of_nothing_but_whitespace_is_kept(aggregate):
    assert spans(aggregate(CONFIG, voted([span(5, 6, "Place")], [span(5, 6, "Place")]))) == [(5, 6, "Place")]


def test_a_text_behind_a_url_is_trimmed_by_the_quoted_text(aggregate):
    config = CONFIG.replace('value="$text"', 'value="$text" valueType="url"')
    padded, plain = span(22, 29, "Place"), span(*PARIS)
    padded["value"]["text"], plain["value"]["text"] = " Paris\\n", "Paris"
    done = aggregate(config, voted([padded], [plain], data={"text": "/data/upload/1/story.txt"}))
    assert done.values(1) == [{"start": 23, "end": 28, "text": "Paris", "labels": ["Place"]}]
    assert "1 unanimous" in done.summary


def test_text_that_the_config_keeps_out_of_results_stays_out(aggregate):
    config = CONFIG.replace('value="$text"', 'value="$text" saveTextResult="no"')
    assert "text" not in aggregate(config, voted([span(*ADA)])).values(1)[0]


def test_a_missing_label_abstains_and_a_repeated_one_counts_once(aggregate):
    def labelled(*labels):
        return [result("label", "labels", {"start": 2, "end": 14, "labels": list(labels)})]

    assert spans(aggregate(CONFIG, voted(labelled(), labelled(), labelled("Person", "Person")))) == [ADA]
    assert spans(aggregate(CONFIG, voted(labelled(), labelled(), []))) == [(2, 14)]


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        (span(4, 4, "Place"), "no length"),
        (span(9, 4, "Place"), "no length"),
        (span(90, 95, "Place"), "beyond the end"),
        (span(-1, 4, "Place"), "start"),
        (span(None, 4, "Place"), "start"),
        (in_talk(7, 0, 7, 2), "paragraph that the task does not have"),
        (result("marked", "hypertextlabels", {"start": "/p[1]", "end": "/p[1]"}, "page"), "globalOffsets"),
    ],
)
def test_a_broken_span_is_reported_and_the_rest_still_counts(aggregate, broken, reason):
    done = aggregate(CONFIG, voted([broken, span(*ADA)], [span(*ADA)]))
    assert spans(done) == [ADA]
    assert reason in " ".join(done.summary.split())


def test_choices_and_relations_follow_their_spans(aggregate):
    answers = visit("a", "glad"), visit("b", "sad"), visit("c", "glad", person=(2, 5, "Person"))
    done = aggregate(CONFIG, voted(*answers))
    results = done.prediction(1)["result"]
    ada, paris = (each["id"] for each in results if each["type"] == "labels")
    (mood,) = (each for each in results if each["type"] == "choices")
    (relation,) = (each for each in results if each["type"] == "relation")
    assert spans(done) == [ADA, PARIS]
    assert (mood["id"], mood["value"]["choices"], mood["value"]["end"]) == (ada, ["glad"], 14)
    assert (relation["from_id"], relation["to_id"], relation["labels"]) == (ada, paris, ["visits"])


@pytest.mark.parametrize("key", ["hypertextlabels", "labels"])
def test_hypertext_spans_are_compared_by_global_offsets(aggregate, key):
    config = CONFIG if key == "hypertextlabels" else CONFIG.replace("HyperTextLabels", "Labels")
    drawn = [(8, "Grace Hopper "), (7, "Grace Hopper"), (13, "Grace Hopper there")]
    answers = [[in_page(*each, key=key)] for each in drawn]
    assert aggregate(config, voted(*answers)).values(1, "marked") == [answers[1][0]["value"]]


def test_paragraph_offsets_count_utf16_units(aggregate):
    across = in_talk(0, 12, 1, 11, text="Lima now\nOr 😀 Quito")
    assert aggregate(CONFIG, voted([across], [in_talk(0, 11, 1, 11)])).values(1, "said") == [across["value"]]


def test_a_selection_that_runs_up_to_the_next_paragraph_agrees_with_one_that_stops(aggregate):
    done = aggregate(CONFIG, voted([in_talk(0, 12, 1, 0)], [in_talk(0, 12, 0, 20)]))
    assert done.values(1, "said") == [in_talk(0, 12, 0, 20, text="Lima now")["value"]]


def test_paragraphs_behind_a_url_are_fused_without_their_text(aggregate):
    config = CONFIG.replace('value="$talk"', 'value="$talk" valueType="url"')
    answers = [in_talk(0, 12, 1, 2)], [in_talk(0, 12, 1, 2)], [in_talk(0, 12, 0, 16)]
    done = aggregate(config, voted(*answers, data={"talk": "/data/upload/1/talk.json"}))
    assert done.values(1, "said") == [answers[0][0]["value"]]


def test_a_taxonomy_labels_spans_with_paths(aggregate):
    done = aggregate(CONFIG, voted([species(2, 7, "Cat")], [species(2, 8, "Cat")], [species(2, 7, "Dog")]))
    assert done.values(1, "species") == [{**species(2, 7, "Cat")["value"], "text": "tabby"}]


def test_transcripts_are_fused_entry_by_entry(aggregate):
    answers = (
        [heard("It was the best of dimes,", "It was the worst of times.")],
        [heard("It was the beast of times,", " ", "It was the worst of times.")],
        [heard("It was the best of times,", "It is the worst of times.")],
    )
    (fused,) = aggregate(CONFIG, voted(*answers)).values(1, "heard")
    assert fused == {"text": ["It was the best of times,", "It was the worst of times."]}


def test_a_bare_string_is_one_entry(aggregate):
    done = aggregate(CONFIG, voted([result("heard", "textarea", {"text": "Hello"})], [heard("Hello")]))
    assert done.values(1, "heard") == [{"text": ["Hello"]}]


def test_label_studio_stores_and_shows_each_consensus(studio, cli, page):
    usual = [in_page(7, "Grace Hopper"), in_talk(0, 12, 0, 16), in_talk(1, 6, 1, 11), species(2, 7, "Cat")]
    unusual = [in_page(13, "Grace Hopper there"), in_talk(0, 11, 0, 20), species(2, 7, "Dog")]
    tasks = voted(
        [*visit("a", "glad"), *usual, heard("Ada went to Parish today.")],
        [*visit("b", "glad"), *usual, heard("Ida went to Paris today.")],
        [*visit("c", "sad", person=(2, 5, "Person")), *unusual, heard("Ada wend to Paris today.")],
    )
    project = studio.create_project(CONFIG, tasks)
    cli("sync", project.id)

    stored = {each["type"] for each in project.consensus()[1]["result"]}
    assert stored == {
        "labels",
        "choices",
        "relation",
        "hypertextlabels",
        "paragraphlabels",
        "taxonomy",
        "textarea",
    }
    open_consensus(page, project, 1)
    expect(page.get_by_text("Ada went to Paris today.")).to_be_visible()
    highlighted = ["Ada Lovelace", "Paris", "Grace", " Hopper", "Lima", "Quito", "tabby"]
    expect(page.locator(".htx-highlight")).to_have_text(highlighted)
