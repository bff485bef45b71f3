"""Choices, Taxonomy, Rating, Number, DateTime and Pairwise, from results to the consensus."""

from typing import NamedTuple

import numpy as np
import pytest

from tests.support.build import annotation, choice, result, span, task

FLAT = '<Choice value="a"/><Choice value="b"/><Choice value="c"/>'
TREE = """<Choice value="A"><Choice value="x"/><Choice value="y"/><Choice value="z"/></Choice>
<Choice value="B"><Choice value="w"/></Choice>"""
ALIASED = '<Choice value="Good" alias="g"/><Choice value="Bad" alias="b"/>'
SHAPE = ("from_name", "to_name", "type", "value")
KEYS = {"Pairwise": "selected"}
DATA = {"text": "Rio and Ulm", "options": [{"value": "p"}, {"value": "Q", "alias": "q"}, {"value": "r"}]}


class Case(NamedTuple):
    """A control, what each annotator gave (None for no result) and the consensus."""

    tag: str
    attributes: str
    options: str
    answers: list
    consensus: object

    def xml(self, name="label"):
        target = "text,other" if self.tag == "Pairwise" else "text"
        return f'<{self.tag} name="{name}" toName="{target}" {self.attributes}>{self.options}</{self.tag}>'

    def value(self, answer):
        return {KEYS.get(self.tag, self.tag.lower()): answer}

    def results(self, answer, name="label", **fields):
        target = name if self.tag == "Pairwise" else "text"
        return (
            [] if answer is None else [result(name, self.tag.lower(), self.value(answer), target, **fields)]
        )

    def task(self, task_id=1):
        annotations = (annotation(who, *self.results(each)) for who, each in enumerate(self.answers, 1))
        return task(task_id, *annotations, data=DATA)


def config(*controls):
    return (
        f'<View><Text name="text" value="$text"/><Text name="other" value="$text"/>{"".join(controls)}</View>'
    )


def dates(attributes, *answers):
    """The second answer is the consensus."""
    return Case("DateTime", attributes, "", list(answers), answers[1])


MULTIPLE, NESTED = 'choice="multiple"', 'allowNested="true"'
ALL_OF_A = [["A"], ["A", "x"], ["A", "y"], ["A", "z"]]
CASES = {
    "single": Case("Choices", "", FLAT, [["a"], ["b"], ["b"], None, None, None], ["b"]),
    "aliased": Case("Choices", "", ALIASED, [["g"], ["g"], ["b"]], ["g"]),
    "from data": Case("Choices", 'value="$options"', "", [["q"], ["q"], ["p"]], ["q"]),
    "multiple": Case("Choices", MULTIPLE, FLAT, [["b", "a"], ["a", "b", "c"], ["a", "b"]], ["a", "b"]),
    "multiple from data": Case(
        "Choices", f'{MULTIPLE} value="$options"', "", [["q", "p"], ["q"], ["q"]], ["q"]
    ),
    "nested": Case("Choices", NESTED, TREE, [[["A", "x"]], [["A", "x"]], [["B", "w"]]], [["A", "x"]]),
    "nested parent": Case("Choices", NESTED, TREE, [ALL_OF_A, ALL_OF_A, [["A", "x"]]], [["A"]]),
    "nested only child": Case("Choices", NESTED, TREE, [[["B"], ["B", "w"]]] * 2, [["B", "w"]]),
    "nested multiple": Case(
        "Choices", f"{NESTED} {MULTIPLE}", TREE, [ALL_OF_A, ALL_OF_A, [["A", "x"]]], ALL_OF_A
    ),
    "taxonomy": Case("Taxonomy", "", TREE, [[["A", "x"]], [["A", "y"]], [["A", "z"]]], [["A"]]),
    "taxonomy paths": Case(
        "Taxonomy", "", TREE, [[["B", "w"], ["A", "x"]]] * 2 + [[["A", "x"]]], [["A", "x"], ["B", "w"]]
    ),
    "rating": Case("Rating", 'maxRating="10"', "", [2, 7, 9, 0, 0], 7),
    "number": Case("Number", "", "", [10.5, 11, 1100], 11),
    "zero": Case("Number", "", "", [0, 0, 3], 0),
    "number on a step": Case("Number", 'min="1" step="2"', "", [1, 3, 9, 11], 5),
    "date and time": dates("", "2020-01-05T10:00", "2020-01-05T10:30", "2021-01-05T10:00"),
    "date": dates('only="date"', "2020-01-05", "2020-01-09", "2020-05-01"),
    "time": dates('only="time" format="%d.%m.%Y"', "09:30", "10:00", "22:00"),
    "month": dates('only="month,year" format="%B %Y"', "March 2020", "April 2020", "January 2021"),
    "year": dates('only="year"', "1999", "2004", "2020"),
    "own format": dates('only="date" format="%-d/%-m/%Y"', "31/1/2020", "9/2/2020", "1/3/2020"),
    "no year": dates('only="date" format="%e %b"', "30 Jan", "29 Feb", " 1 Mar"),
    "zone": dates('format="%x %H:%M%Z"', "1/2/2020 09:00+0100", "1/2/2020 10:00-0500", "2/1/2020 08:00+0100"),
    "quarter": dates('format="Q%q %Y"', "Q1 2020", "Q3 2020", "Q3 2020"),
    "pairwise": Case("Pairwise", "", "", ["left", "right", "right"], "right"),
}
KINDS = {name: CASES[name] for name in ("single", "multiple", "taxonomy", "rating", "number", "date")}


@pytest.mark.parametrize("method", ["aefn", "majority"])
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_control_gets_its_consensus(aggregate, case, method):
    done = aggregate(config(case.xml()), [case.task()], "--method", method)
    assert done.values(1) == [case.value(case.consensus)]
    assert "left out" not in done.summary.lower()


def test_label_studio_stores_each_consensus_and_a_second_sync_changes_nothing(studio, cli):
    # Label Studio's bulk import takes most controls and drops the others, so each kind gets a task.
    cases = {f"c{number}": case for number, case in enumerate(CASES.values())}
    tasks = [
        task(
            name,
            *(annotation(who, *case.results(each, name)) for who, each in enumerate(case.answers, 1)),
            data=DATA,
        )
        for name, case in cases.items()
    ]
    project = studio.create_project(config(*(case.xml(name) for name, case in cases.items())), tasks)
    cli("sync", project.id)
    stored = project.consensus()
    for name, case in cases.items():
        (expected,) = case.results(case.consensus, name)
        (found,) = stored[name]["result"]
        assert [found[key] for key in SHAPE] == [expected[key] for key in SHAPE]
    cli("sync", project.id)
    assert project.consensus() == stored


@pytest.mark.parametrize("case", KINDS.values(), ids=KINDS)
def test_each_item_gets_its_own_consensus(aggregate, case):
    control = case._replace(attributes=f'{case.attributes} perItem="true"')
    annotations = [
        annotation(who, *case.results(each, item_index=0), *case.results(case.answers[0], item_index=1))
        for who, each in enumerate(case.answers, 1)
    ]
    xml = f'<View><Image name="text" valueList="$pages"/>{control.xml()}</View>'
    done = aggregate(xml, [task(1, *annotations, data={"pages": ["1.png", "2.png"]})])
    first = sorted(case.answers[0]) if case.tag == "Choices" else case.answers[0]
    by_item = {each["item_index"]: each["value"] for each in done.prediction(1)["result"]}
    assert by_item == {0: case.value(case.consensus), 1: case.value(first)}


@pytest.mark.parametrize("case", KINDS.values(), ids=KINDS)
def test_a_region_gets_the_consensus_of_those_who_drew_it(aggregate, case):
    def drawn(who, answer):
        region = span(0, 3, "Person", "spans")
        about = [{**each, "id": region["id"]} for each in case.results(answer)]
        return annotation(
            who, region, *({**each, "value": {"start": 0, "end": 3, **each["value"]}} for each in about)
        )

    control = case._replace(attributes=f'{case.attributes} perRegion="true"')
    xml = config('<Labels name="spans" toName="text"><Label value="Person"/></Labels>', control.xml())
    done = aggregate(xml, [task(1, *(drawn(*each) for each in enumerate(case.answers, 1)), data=DATA)])
    region, about = done.prediction(1)["result"]
    assert about["id"] == region["id"]
    assert about["value"].items() >= {"start": 0, "end": 3, **case.value(case.consensus)}.items()


@pytest.mark.parametrize("case", KINDS.values(), ids=KINDS)
def test_a_hidden_control_was_not_asked_and_is_not_written(aggregate, case):
    def gated(task_id, answers, n_refusals):
        asked = ([choice("a", control="gate"), *case.results(each)] for each in answers)
        results = [*asked, *([choice("b", control="gate")] for _ in range(n_refusals))]
        return task(task_id, *(annotation(who, *each) for who, each in enumerate(results, 1)))

    xml = config(
        f'<Choices name="gate" toName="text">{FLAT}</Choices>',
        f'<View visibleWhen="choice-selected" whenTagName="gate" whenChoiceValue="a">{case.xml()}</View>',
    )
    done = aggregate(xml, [gated(1, case.answers, 2), gated(2, case.answers[:1], 4)], "--method", "majority")
    assert done.values(1) == [case.value(case.consensus)]
    assert (done.values(2, "gate"), done.values(2)) == ([{"choices": ["b"]}], [])


@pytest.mark.parametrize("name", ["multiple", "taxonomy"])
def test_ticking_nothing_is_an_answer(aggregate, name):
    case = CASES[name]
    done = aggregate(config(case.xml()), [case._replace(answers=[case.consensus, None, []]).task()])
    assert done.prediction(1)["result"] == []


@pytest.mark.parametrize(
    ("name", "bad", "cause"),
    [
        ("single", ["a", "b"], "several choices"),
        ("single", "a", "not a list"),
        ("nested", [["A", "x"], ["B", "w"]], "several choices"),
        ("rating", 11, "from 1 to 10"),
        ("rating", 2.5, "whole number"),
        ("number", "many", "not a number"),
        ("number", 1e300, "not a number"),
        ("number on a step", -1, "outside"),
        ("date", "NaN-NaN-NaN", "does not follow"),
        ("pairwise", "both", "neither"),
    ],
)
def test_a_malformed_answer_is_reported_and_the_others_still_count(aggregate, name, bad, cause):
    case = CASES[name]
    done = aggregate(config(case.xml()), [case._replace(answers=[*case.answers, bad]).task()])
    assert done.values(1) == [case.value(case.consensus)]
    assert cause in " ".join(done.summary.split())


@pytest.mark.parametrize("attributes", ["", MULTIPLE])
def test_a_guesser_is_flagged_where_each_task_has_its_own_options(aggregate, attributes):
    random, tasks = np.random.default_rng(0), []
    for task_id in range(1, 101):
        right, wrong = f"right {task_id}", f"wrong {task_id}"
        picks = [right, right, right, str(random.choice([right, wrong]))]
        data = {"text": "Which?", "options": [{"value": right}, {"value": wrong}]}
        tasks.append(
            task(task_id, *(annotation(who, choice(pick)) for who, pick in enumerate(picks, 1)), data=data)
        )
    done = aggregate(config(f'<Choices name="label" toName="text" value="$options" {attributes}/>'), tasks)
    assert done.values(7) == [{"choices": ["right 7"]}]
    assert abs(float(done.annotators[0]["skill"])) < 0.25
    assert {row["annotator"]: row["status"] for row in done.annotators} == {
        "1": "ok",
        "2": "ok",
        "3": "ok",
        "4": "novice",
    }


def test_a_careful_typist_outweighs_a_careless_one_on_dates(aggregate):
    case, tasks = CASES["date"], []
    for day in range(1, 29):
        right = f"2020-03-{day:02}"
        answers = [right, right, f"20{day + 30}-03-01" if day % 2 else right]
        tasks.append(case._replace(answers=answers).task(day))
    tasks.append(case._replace(answers=["2021-06-01", None, "2012-06-01"]).task(99))
    assert aggregate(config(case.xml()), tasks).values(99) == [{"datetime": "2021-06-01"}]
