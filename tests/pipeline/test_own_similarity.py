"""`--similarity`, with functions that work and functions that do not."""

import pytest

from tests.support.build import annotation, choice, span, task

CONFIG = """<View>
  <Text name="text" value="$text"/>
  <Labels name="label" toName="text"><Label value="Thing"/></Labels>
  <Choices name="mood" toName="text" perRegion="true"><Choice value="good"/><Choice value="bad"/></Choices>
</View>"""


def equality(first, second):
    return float(first == second)


def too_large(first, second):
    return 2


def raising(first, second):
    return first.no_such_field


def silent(first, second):
    return None


def marked(annotator, mood):
    regions = span(0, 4, "Thing", id="a"), span(5, 6, "Thing", id="b")
    about = choice(mood, control="mood", id="a")
    about["value"] |= {"start": 0, "end": 4}
    return annotation(annotator, *regions, about, {"type": "relation", "from_id": "a", "to_id": "b"})


TASKS = [task(1, marked(1, "bad"), marked(2, "good"), marked(3, "good"))]


def test_regions_keep_their_choices_and_relations(aggregate):
    done = aggregate(CONFIG, TASKS, "--similarity", f"label={__name__}:equality")
    assert [value["choices"] for value in done.values(1, "mood")] == [["good"]]
    assert done.prediction(1)["result"][-1]["type"] == "relation"


@pytest.mark.parametrize("function", ["too_large", "raising", "silent", "CONFIG"])
def test_a_function_that_fails_gets_one_message_naming_the_control(aggregate, cli, function):
    aggregate(CONFIG, TASKS)
    files = ("export.json", "--config", "config.xml", "--out", "other.json")
    message = cli("aggregate", *files, "--similarity", f"{__name__}:{function}", status=1)
    assert message.startswith('Error: Control "label" cannot be aggregated. The similarity function')


def test_a_function_for_no_control_is_reported(aggregate):
    assert "was not used" in aggregate(CONFIG, TASKS, "--similarity", f"lable={__name__}:equality").summary
