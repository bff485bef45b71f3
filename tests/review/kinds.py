"""For every kind of control, one task on which annotators 1 and 2 agree and annotator 3 differs."""

from typing import NamedTuple

from tests.support import shapes
from tests.support.build import annotation, choice, result, span, task

TEXT = "Rain fell on Lisbon and on Osaka."
_TEXT = '<Text name="text" value="$text"/>'
_OPTIONS = '<Choice value="a"/><Choice value="b"/><Choice value="c"/>'
_NESTED = '<Choice value="animal"><Choice value="cat"/><Choice value="dog"/></Choice>'
_PLACES = '<Label value="City"/><Label value="Weather"/>'


class Kind(NamedTuple):
    config: str
    data: dict
    usual: list
    other: list

    def tasks(self):
        answers = (self.usual, self.usual, self.other)
        return [task(1, *(annotation(who, *each) for who, each in enumerate(answers, 1)), data=self.data)]


def _on_text(control, usual, other, target=_TEXT, **data):
    return Kind(f"<View>{target}{control}</View>", data or {"text": TEXT}, usual, other)


def _value(tag, usual, other, key=None, attributes="", children="", **more):
    control = f'<{tag} name="label" toName="text" {attributes}>{children}</{tag}>'
    answers = ([result("label", tag.lower(), {key or tag.lower(): each})] for each in (usual, other))
    return _on_text(control, *answers, **more)


def _drawn(tag, usual, other, target="Image", make=shapes.on_image):
    config = shapes.config(tag, target=f'<{target} name="media" value="$media"/>')
    answers = ([make(tag.lower(), each)] for each in (usual, other))
    return Kind(config, {"media": "/static/samples/sample.jpg"}, *answers)


def _described_span(mood, relation):
    rain, lisbon = span(0, 4, "Weather", id="rain"), span(13, 19, "City", id="city")
    return [
        {**rain, "value": {**rain["value"], "text": "Rain"}},
        {**lisbon, "value": {**lisbon["value"], "text": "Lisbon"}},
        result("mood", "choices", {"start": 13, "end": 19, "choices": [mood]}, id="city"),
        {"type": "relation", "from_id": "rain", "to_id": "city", "direction": "right", "labels": [relation]},
    ]


def _labelled_box(x, label):
    drawn = shapes.on_image("rectangle", shapes.box(x))
    return [drawn, shapes.on_image("labels", shapes.box(x), label, id=drawn["id"])]


def _in_html(start, quote):
    offsets = {"start": start, "end": start + len(quote)}
    value = {"start": "/p[1]/text()[1]", "end": "/p[1]/text()[1]", "globalOffsets": offsets, "text": quote}
    value |= {"startOffset": start, "endOffset": offsets["end"], "hypertextlabels": ["City"]}
    return [result("label", "hypertextlabels", value)]


def _in_dialogue(start, end):
    value = {"start": "1", "end": "1", "startOffset": start, "endOffset": end, "paragraphlabels": ["City"]}
    return [result("label", "paragraphlabels", value)]


def _frames(start, end):
    return {"ranges": [{"start": start, "end": end}]}


_MASKS = shapes.pixels((20, 10, 80, 60)), shapes.pixels((110, 30, 150, 90))
_VIDEO = {"target": "Video", "make": shapes.region}

KINDS = {
    "choice": _value("Choices", ["a"], ["b"], children=_OPTIONS),
    "choices": _value("Choices", ["a", "b"], ["c"], attributes='choice="multiple"', children=_OPTIONS),
    "taxonomy": _value("Taxonomy", [["animal", "cat"]], [["animal", "dog"]], children=_NESTED),
    "pairwise": _value("Pairwise", "left", "right", "selected"),
    "rating": _value("Rating", 4, 1),
    "number": _value("Number", 2.5, 40),
    "date": _value("DateTime", "2020-03-04", "2021-08-09", attributes='only="date"'),
    "transcript": _value("TextArea", ["the rain fell all day long"], ["the train fell all day"], "text"),
    "ranking": _value(
        "Ranker",
        {"label": ["x", "y", "z"]},
        {"label": ["z", "y", "x"]},
        target='<List name="text" value="$items"/>',
        items=[{"id": name, "title": f"Item {name}"} for name in "xyz"],
    ),
    "spans": _on_text(
        f'<Labels name="label" toName="text">{_PLACES}</Labels>',
        [span(13, 19, "City"), span(27, 32, "City")],
        [span(0, 4, "Weather"), span(13, 19, "City")],
    ),
    "described spans": _on_text(
        f'<Labels name="label" toName="text">{_PLACES}</Labels>'
        f'<Choices name="mood" toName="text" perRegion="true">{_OPTIONS}</Choices>',
        _described_span("a", "falls on"),
        _described_span("b", "avoids"),
    ),
    "html": _on_text(
        f'<HyperTextLabels name="label" toName="text">{_PLACES}</HyperTextLabels>',
        _in_html(13, "Lisbon"),
        _in_html(27, "Osaka"),
        '<HyperText name="text" value="$html"/>',
        html=f"<p>{TEXT}</p>",
    ),
    "dialogue": _on_text(
        f'<ParagraphLabels name="label" toName="text">{_PLACES}</ParagraphLabels>',
        _in_dialogue(13, 19),
        _in_dialogue(27, 32),
        '<Paragraphs name="text" value="$turns"/>',
        turns=[{"author": "A", "text": "Any news?"}, {"author": "B", "text": TEXT}],
    ),
    "items": _on_text(
        f'<Choices name="label" toName="text" perItem="true">{_OPTIONS}</Choices>',
        [choice("a", item_index=0), choice("b", item_index=1)],
        [choice("c", item_index=0), choice("c", item_index=1)],
        '<Image name="text" valueList="$images"/>',
        images=["/static/samples/sample.jpg"] * 2,
    ),
    "boxes": _drawn("RectangleLabels", shapes.box(10), shapes.box(60, rotation=20)),
    "separate labels": Kind(
        shapes.config("Labels", "Rectangle"),
        {"media": "/static/samples/sample.jpg"},
        _labelled_box(10, "cat"),
        _labelled_box(60, "dog"),
    ),
    "ellipses": _drawn("EllipseLabels", shapes.ellipse(10), shapes.ellipse(60)),
    "polygons": _drawn("PolygonLabels", shapes.polygon(10), shapes.polygon(60)),
    "points": _drawn("KeyPointLabels", shapes.point(10), shapes.point(60)),
    "vectors": _drawn("VectorLabels", shapes.vector(10), shapes.vector(60)),
    "brush": _drawn("BrushLabels", *map(shapes.brushed, _MASKS)),
    "bitmask": _drawn("BitmaskLabels", *map(shapes.bitmask, _MASKS)),
    "audio": _drawn("Labels", {"start": 1.0, "end": 3.0}, {"start": 5.5, "end": 8.0}, "Audio", shapes.region),
    "series": _drawn(
        "TimeSeriesLabels", {"start": 10, "end": 30}, {"start": 55, "end": 80}, "TimeSeries", shapes.region
    ),
    "timeline": _drawn("TimelineLabels", _frames(1, 20), _frames(40, 60), **_VIDEO),
    "tracks": _drawn("VideoRectangle", shapes.track(10), shapes.track(60, (50, 70)), **_VIDEO),
}
