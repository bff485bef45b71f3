"""Rectangles, ellipses, polygons, vectors and key points, through `aggregate`."""

import numpy as np
import pytest
import shapely

from tests.support.build import result
from tests.support.shapes import box, config, drawn, ellipse, on_image, point, polygon, vector

SHAPES = {"Rectangle": box, "Ellipse": ellipse, "Polygon": polygon, "KeyPoint": point, "Vector": vector}
BOXES = config("RectangleLabels")


def boxes(*values, label="cat", **fields):
    return [on_image("rectanglelabels", value, label, **fields) for value in values]


def left_edge(value):
    if "points" in value:
        return min(x for x, _ in value["points"])
    return value.get("vertices", [value])[0]["x"]


@pytest.mark.parametrize("tag", SHAPES)
def test_the_same_shape_with_different_labels_is_one_region(aggregate, tag):
    name, shape = f"{tag.lower()}labels", SHAPES[tag]
    answers = [[on_image(name, shape(x), label)] for x, label in [(19, "cat"), (20, "dog"), (21, "cat")]]
    (value,) = aggregate(config(f"{tag}Labels"), [drawn(1, *answers)]).values(1, name)
    assert value[name] == ["cat"]
    assert left_edge(value) == pytest.approx(left_edge(shape(20)), abs=1)


@pytest.mark.parametrize("tag", SHAPES)
def test_a_bare_shape_takes_its_label_from_a_separate_control(aggregate, tag):
    name, shape = tag.lower(), SHAPES[tag]
    answers = [
        [on_image(name, shape(x), id="a"), on_image("labels", shape(x), label, id="a")]
        for x, label in [(19, "dog"), (20, "dog"), (21, "cat")]
    ]
    bare, labelled = aggregate(config(tag, "Labels"), [drawn(1, *answers)]).prediction(1)["result"]
    assert bare["id"] == labelled["id"]
    assert labelled["value"] == {**bare["value"], "labels": ["dog"]}


@pytest.mark.parametrize("tag", SHAPES)
def test_a_unanimous_shape_is_written_as_it_was_drawn(aggregate, tag):
    given = on_image(f"{tag.lower()}labels", SHAPES[tag](100 / 7))
    done = aggregate(config(f"{tag}Labels"), [drawn(1, [given], [given])])
    assert done.values(1, given["from_name"]) == [given["value"]]


def test_text_on_boxes_is_voted_among_those_who_drew_them(aggregate):
    def word(x, text):
        written = result("words", "textarea", {**box(x), "text": [text]}, "media", id=f"at-{x}")
        return [on_image("rectangle", box(x), id=f"at-{x}"), written]

    ocr = config("Rectangle", '<TextArea name="words" toName="media" perRegion="true"/>')
    answers = [word(10, "STOP") + word(60, "Exit"), word(61, "Exit") + word(11, "ST0P"), word(9, "STOP")]
    done = aggregate(ocr, [drawn(1, *answers)])
    assert sorted((round(value["x"], -1), *value["text"]) for value in done.values(1, "words")) == [
        (10, "STOP"),
        (60, "Exit"),
    ]


def test_shapes_on_different_images_never_match(aggregate):
    gallery = config("RectangleLabels", target='<Image name="media" valueList="$media"/>')
    answers = [boxes(box(x), item_index=0) + boxes(box(x + 2), label="dog", item_index=1) for x in (10, 11)]
    results = aggregate(gallery, [drawn(1, *answers, media=["a.jpg", "b.jpg"])]).prediction(1)["result"]
    assert sorted((each["item_index"], *each["value"]["rectanglelabels"]) for each in results) == [
        (0, "cat"),
        (1, "dog"),
    ]


def test_one_rectangle_spelled_from_its_four_corners_is_one_region(aggregate):
    # 40 x 30 pixels on an image of 200 x 100, and the same drawn a little wider.
    spellings = [
        box(10, 10, 20, 30),
        box(30, 10, 15, 40, 90),
        box(30, 40, 20, 30, 180),
        box(10, 40, 15, 41, 270),
    ]
    (value,) = aggregate(BOXES, [drawn(1, *map(boxes, spellings))]).values(1, "rectanglelabels")
    assert any(
        {key: value[key] for key in spelling} == pytest.approx(spelling, abs=0.5)
        for spelling in spellings[:3]
    )


def test_rotations_on_both_sides_of_zero_meet_near_zero(aggregate):
    answers = [boxes(box(30, rotation=rotation)) for rotation in (357, 3)]
    (value,) = aggregate(BOXES, [drawn(1, *answers)]).values(1, "rectanglelabels")
    assert 0 <= value["rotation"] < 360
    assert abs((value["rotation"] + 180) % 360 - 180) < 1


def test_fused_boxes_stay_within_the_limits_of_bulk_import(aggregate):
    tasks = [drawn(1, *(boxes(box(0, 0, 100, height)) for height in (100, 99)))]
    tasks += [drawn(n, boxes(box(10, 10, 20)), boxes(box(7, 10, 26))) for n in range(2, 30)]
    tasks += [drawn(30, [*boxes(box(0, 0, 100.0000001, 100))]), drawn(31, boxes(box(0, 0, 100, 100)), [])]
    done = aggregate(BOXES, tasks)
    values = [value for n in (1, 30, 31) for value in done.values(n, "rectanglelabels")]
    assert len(values) >= 2
    assert all(0 <= value[key] <= 100 for value in values for key in ("x", "y", "width", "height"))


def test_a_box_dragged_backwards_or_saved_without_the_image_size_still_matches(aggregate):
    unsized = boxes(box(10), original_width=None, original_height=None)
    done = aggregate(BOXES, [drawn(1, boxes(box(30, 40, -20, -30)), boxes(box(10)), unsized)])
    assert done.values(1, "rectanglelabels") == [{**box(10), "rectanglelabels": ["cat"]}]


@pytest.mark.parametrize(
    ("tag", "broken", "reason"),
    [
        ("Rectangle", box(60, width=0), "no area"),
        ("Rectangle", box(1e300), "$.x"),
        ("Rectangle", box("nan"), "$.x"),
        ("Ellipse", {**ellipse(60), "radiusY": 0}, "no area"),
        ("Polygon", {"points": [[1, 1], [2, 2]]}, "no area"),
        ("Polygon", {"points": [[1, 1], [2, 2], [3, 3]]}, "no area"),
        ("KeyPoint", {"x": 5}, "`y`"),
        ("Vector", {"vertices": []}, "$.vertices"),
    ],
)
def test_a_degenerate_shape_is_reported_and_the_rest_is_kept(aggregate, tag, broken, reason):
    name = f"{tag.lower()}labels"
    good = on_image(name, SHAPES[tag](20))
    done = aggregate(config(f"{tag}Labels"), [drawn(1, [good, on_image(name, broken)], [good])])
    assert done.values(1, name) == [good["value"]]
    assert reason in " ".join(done.summary.split())


def test_outlines_fuse_whatever_their_first_point_direction_or_crossings(aggregate):
    square = [[20, 20], [60, 20], [60, 60], [20, 60]]
    outlines = [square, [[x + 2, y] for x, y in square[::-1]], [*square[1:], [20, 18], [18, 20], [22, 20]]]
    answers = [[on_image("polygonlabels", {"points": points})] for points in outlines]
    (value,) = aggregate(config("PolygonLabels"), [drawn(1, *answers)]).values(1, "polygonlabels")
    fused = shapely.Polygon(value["points"])
    assert fused.is_valid
    assert fused.symmetric_difference(shapely.Polygon(square)).area < 0.05 * fused.area
    assert len(value["points"]) < 20


def test_a_curve_is_compared_by_its_course_and_not_by_its_vertices(aggregate):
    def arc(bulge):
        handles = {
            "isBezier": True,
            "controlPoint1": point(50, 50 + bulge),
            "controlPoint2": point(50, 50 + bulge),
        }
        ends = [
            {"id": "a", "x": 20, "y": 50, **handles},
            {"id": "b", "prevPointId": "a", "x": 80, "y": 50, **handles},
        ]
        return on_image("vectorlabels", {"vertices": ends, "closed": False})

    done = aggregate(config("VectorLabels"), [drawn(1, [arc(-40)], [arc(40)], [arc(38)])])
    assert done.values(1, "vectorlabels") in ([arc(40)["value"]], [arc(38)["value"]])


def test_key_points_that_are_closer_than_the_clicks_keep_their_labels(aggregate):
    random = np.random.default_rng(0)

    def eyes():
        clicks = random.normal([[50, 50], [50.5, 50]], 0.6).tolist()
        return [
            on_image("keypointlabels", point(*at), eye)
            for at, eye in zip(clicks, ("cat", "dog"), strict=True)
        ]

    done = aggregate(config("KeyPointLabels"), [drawn(n, eyes(), eyes(), eyes()) for n in range(30)])
    for n in range(30):
        assert sorted(value["keypointlabels"] for value in done.values(n, "keypointlabels")) == [
            ["cat"],
            ["dog"],
        ]


@pytest.mark.parametrize("tag", ["Rectangle", "Ellipse", "Polygon", "KeyPoint"])
def test_the_majority_wins_where_nothing_else_is_known(aggregate, tag):
    ours, theirs = ([on_image(tag.lower(), SHAPES[tag](x))] for x in (10, 60))
    for answers, expected in [
        ([ours, theirs, ours], ours),
        ([theirs, theirs, ours, ours, ours], ours),
        ([ours, ours + theirs, ours], ours),
        ([[], [], theirs], []),
    ]:
        done = aggregate(config(tag), [drawn(1, *answers)])
        assert done.values(1, tag.lower()) == [each["value"] for each in expected]
