"""A real Label Studio stores the consensus of every geometric control, and its editor draws it."""

import re
from io import BytesIO

import pytest
from PIL import Image

from tests.support import shapes
from tests.support.browser import open_consensus
from tests.support.shapes import config, drawn, on_image, region

SHIFTS = (19, 20.5, 21)
IMAGE_VALUES = {
    "Rectangle": lambda x: shapes.box(x, rotation=x - 20),
    "Ellipse": shapes.ellipse,
    "Polygon": shapes.polygon,
    "KeyPoint": lambda x: {**shapes.point(x + 60), "width": 3},
    "Vector": shapes.vector,
    "Brush": lambda x: shapes.brushed(shapes.pixels((int(x) + 100, 10, 200 - int(x), 40))),
    "Bitmask": lambda x: shapes.bitmask(shapes.pixels((int(x) + 100, 60, 200 - int(x), 90))),
}


def labelled_on_image(tags):
    return [[on_image(f"{tag.lower()}labels", IMAGE_VALUES[tag](x)) for tag in tags] for x in SHIFTS]


def bare_on_image(tags):
    values = {**IMAGE_VALUES, "MagicWand": IMAGE_VALUES["Brush"]}
    return [
        [on_image(name, values[tag](x), id=tag) for tag in tags for name in (tag.lower(), "labels")]
        for x in SHIFTS
    ]


def in_time(tag, value):
    return [[region(tag, value(x))] for x in SHIFTS]


VIDEO = '<Video name="media" value="$media"/>'
SERIES = """<TimeSeries name="media" value="$media" valueType="url" timeColumn="time" timeFormat="%M:%S">
<Channel column="a"/></TimeSeries>"""
PROJECTS = {
    "labelled": (config(*(f"{tag}Labels" for tag in IMAGE_VALUES)), labelled_on_image(IMAGE_VALUES)),
    "bare": (config("Labels", *IMAGE_VALUES), bare_on_image(IMAGE_VALUES)),
    "magic wand": (config("Labels", "MagicWand"), bare_on_image(["MagicWand"])),
    "audio": (
        config("Labels", target='<Audio name="media" value="$media"/>'),
        in_time("labels", lambda x: {"start": x, "end": 60 - x, "channel": 0}),
    ),
    "time series": (
        config("TimeSeriesLabels", target=SERIES),
        in_time("timeserieslabels", lambda x: {"start": f"00:{x:.0f}", "end": "01:00", "instant": False}),
    ),
    "timeline": (
        config("TimelineLabels", target=VIDEO),
        in_time("timelinelabels", lambda x: {"ranges": [{"start": int(x), "end": 60 - int(x)}]}),
    ),
    "tracks": (config("VideoRectangle", "Labels", target=VIDEO), in_time("videorectangle", shapes.track)),
}
NEVER_BULK_IMPORTED = {"magic wand"}
"""Label Studio's validation refuses these even as its own editor writes them."""


@pytest.mark.parametrize("name", PROJECTS)
def test_the_consensus_is_stored_and_passes_bulk_import(studio, cli, name):
    xml, answers = PROJECTS[name]
    project = studio.create_project(xml, [drawn(1, *answers)])
    cli("sync", project.id)
    stored = project.consensus()[1]["result"]
    assert sorted(each["from_name"] for each in stored) == sorted(each["from_name"] for each in answers[0])
    # A small sync writes one by one, which is not validated.
    for results in (answers[0], stored):
        row = {"task": project.task_ids[1], "result": results, "model_version": "bulk"}
        reply = studio.api("POST", f"/api/projects/{project.id}/import/predictions", [row])
        assert reply["created"] == (name not in NEVER_BULK_IMPORTED)


def test_the_editor_draws_the_consensus(studio, cli, page):
    colours = {
        "Rectangle": (255, 0, 0),
        "Polygon": (0, 0, 255),
        "KeyPoint": (255, 0, 255),
        "Brush": (0, 255, 0),
    }
    controls = [
        f'<{tag}Labels name="{tag.lower()}labels" toName="media" opacity="1" strokeWidth="8">'
        f'<Label value="cat" background="#{bytes(colour).hex()}"/></{tag}Labels>'
        for tag, colour in colours.items()
    ]
    blank = shapes.bitmask(~shapes.pixels())["imageDataURL"]
    project = studio.create_project(config(*controls), [drawn(1, *labelled_on_image(colours), media=blank)])
    cli("sync", project.id)
    open_consensus(page, project, 1)
    page.get_by_text(re.compile(r"^0\.\d\d$")).nth(len(colours) - 1).wait_for()
    page.mouse.move(0, 0)

    def hues_at_centres():
        png = page.locator(".konvajs-content").screenshot()
        image = Image.open(BytesIO(png)).convert("RGB")
        centres = [(30, 25), (30, 70), (80, 70), (75, 25)]
        seen = [image.getpixel((x * image.width // 100, y * image.height // 100)) for x, y in centres]
        return [tuple(255 * (channel > 100) for channel in colour) for colour in seen]

    # A mask is drawn a moment after its region is listed.
    assert any(hues_at_centres() == list(colours.values()) for _ in range(50))
