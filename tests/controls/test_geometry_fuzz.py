"""Whatever numbers a geometric result holds, it is reported or gives a consensus that can be read again."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.shapes import config, drawn, on_image

NUMBERS = st.sampled_from([0, 1e-300, 1e-9, 10, 10.5, 20, 50, 100, -20, 9999]) | st.floats(0, 100)
ANYTHING = st.sampled_from([None, "", "12", [], {}, 1e300, True])


def record(*keys, **fields):
    numbers = st.fixed_dictionaries({**dict.fromkeys(keys, NUMBERS), **fields})
    spoiled = st.builds(
        lambda value, key, junk: {**value, key: junk}, numbers, st.sampled_from([*keys, *fields]), ANYTHING
    )
    return st.one_of(numbers, numbers, numbers, spoiled)


def several(elements):
    return st.lists(elements, max_size=5)


BOX = ("x", "y", "width", "height", "rotation")
VALUES = {
    ("RectangleLabels", "Image"): record(*BOX),
    ("EllipseLabels", "Image"): record("x", "y", "radiusX", "radiusY", "rotation"),
    ("KeyPointLabels", "Image"): record("x", "y"),
    ("PolygonLabels", "Image"): record(points=st.lists(st.tuples(NUMBERS, NUMBERS), min_size=2, max_size=7)),
    ("VectorLabels", "Image"): record(vertices=several(record("x", "y")), closed=st.booleans()),
    ("Labels", "Audio"): record("start", "end"),
    ("TimeSeriesLabels", "TimeSeries"): record("start", "end"),
    ("TimelineLabels", "Video"): record(ranges=st.tuples(record("start", "end"))),
    ("VideoRectangle", "Video"): record("framesCount", sequence=several(record(*BOX, "frame"))),
}


@pytest.mark.parametrize("n_examples", [8, pytest.param(200, marks=pytest.mark.soak)])
@pytest.mark.parametrize(("tag", "target"), VALUES)
def test_any_geometry_is_aggregated_or_reported(aggregate, tag, target, n_examples):
    xml, name = config(tag, target=f'<{target} name="media" value="$media"/>'), tag.lower()
    results = st.builds(on_image, st.just(name), VALUES[tag, target], st.sampled_from(["cat", "dog"]))

    @settings(max_examples=n_examples, suppress_health_check=list(HealthCheck))
    @given(st.lists(st.lists(several(results), min_size=2, max_size=3), min_size=1, max_size=3))
    def check(tasks):
        done = aggregate(xml, [drawn(task, *answers) for task, answers in enumerate(tasks)])
        fused = [
            result for task in range(len(tasks)) for result in (done.prediction(task) or {}).get("result", ())
        ]
        assert all(0 <= result["score"] <= 1 for result in fused)
        assert "a region of" not in aggregate(xml, [drawn(0, fused)]).summary

    check()
