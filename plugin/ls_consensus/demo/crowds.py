"""Three small projects whose tasks, truth and annotators are all simulated."""

import base64
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from PIL import Image, ImageDraw

from ls_consensus.formats.tasks import Annotation, Json, Result, Task, TaskId

CARE = (0.96, 0.93, 0.9, 0.88, 0.85, 0.3, 0.2, 0.1)
"""For each simulated annotator, how often they attend to what they label. The last three are novices."""
OVERLAP = 3


class _Item(NamedTuple):
    data: Json
    label: Callable[[float], list[Result]]
    """The results of an annotator with this much care. With 1.0, the truth."""


@dataclass(frozen=True)
class SimulatedProject:
    title: str
    config: str
    tasks: list[Task]
    """Annotators are positions in `CARE`."""
    truth: dict[TaskId, list[Result]]


def simulated_projects(seed: int = 0) -> list[SimulatedProject]:
    random = Random(seed)
    return [
        _project("Simulated crowd: support messages", _TOPIC_CONFIG, _message, 400, random),
        _project("Simulated crowd: named entities", _ENTITY_CONFIG, _report, 100, random),
        _project("Simulated crowd: bounding boxes", _BOX_CONFIG, _scene, 60, random),
    ]


def _project(
    title: str, config: str, new_item: Callable[[Random], _Item], n_tasks: int, random: Random
) -> SimulatedProject:
    tasks: list[Task] = []
    truth: dict[TaskId, list[Result]] = {}
    for task_id in range(1, n_tasks + 1):
        item = new_item(random)
        annotations = [
            Annotation(
                completed_by=annotator,
                result=item.label(CARE[annotator]),
                lead_time=round(random.lognormvariate(1 + 2 * CARE[annotator], 0.4), 1),
            )
            for annotator in random.sample(range(len(CARE)), OVERLAP)
        ]
        tasks.append(Task(id=task_id, data=item.data, annotations=annotations))
        truth[task_id] = item.label(1.0)
    return SimulatedProject(title, config, tasks, truth)


_TOPIC_CONFIG = """<View>
  <Text name="text" value="$text"/>
  <Choices name="topic" toName="text" showInline="true">
    <Choice value="Billing"/><Choice value="Delivery"/><Choice value="Product"/>
  </Choices>
</View>"""
_COMPLAINTS = {
    "Billing": ("I was charged twice for the {}.", "The invoice for my {} shows the wrong total."),
    "Delivery": ("My {} has been in transit for weeks.", "The courier left my {} at the wrong door."),
    "Product": ("The {} stopped working on day two.", "A part of the {} came loose."),
}
_VAGUE = ("Something is wrong with my order of the {}.", "The {} was not what I was promised.")
_VAGUE_SHARE = 0.3
_VAGUE_EASE = 0.7
"""Even careful annotators must sometimes guess what a vague message is about."""
_GOODS = ("kettle", "desk lamp", "backpack", "headset", "blender", "office chair", "printer", "tent")
_OPENINGS = ("", "Hello. ", "Good morning. ", "This is my second message. ")
_CLOSINGS = ("", " Please help.", " What can I do?", " I hope to hear from you soon.")


def _message(random: Random) -> _Item:
    topic = random.choice(list(_COMPLAINTS))
    is_vague = random.random() < _VAGUE_SHARE
    complaint = random.choice(_VAGUE if is_vague else _COMPLAINTS[topic])
    text = random.choice(_OPENINGS) + complaint.format(random.choice(_GOODS)) + random.choice(_CLOSINGS)

    def label(care: float) -> list[Result]:
        knows = care * _VAGUE_EASE if is_vague and care < 1 else care
        answer = topic if random.random() < knows else random.choice(list(_COMPLAINTS))
        return [
            Result(id="r0", from_name="topic", to_name="text", type="choices", value={"choices": [answer]})
        ]

    return _Item({"text": text}, label)


_ENTITY_CONFIG = """<View>
  <Labels name="entity" toName="text">
    <Label value="City" background="#2f7ed8"/>
    <Label value="River" background="#1aa37a"/>
    <Label value="Date" background="#e08a1e"/>
  </Labels>
  <Text name="text" value="$text"/>
</View>"""
_ENTITIES = {
    "City": ("Lisbon", "New Delhi", "Cape Town", "Osaka", "Buenos Aires", "Vienna", "San Antonio", "Cairo"),
    "River": ("Danube", "Rio Grande", "Mekong", "Blue Nile", "Loire", "Yukon", "Orange River"),
    "Date": ("3 March", "last Tuesday", "12 October", "New Year's Day", "early June", "Friday"),
}
_SENTENCES = (
    "A crate left {City} on {Date} and is expected in {City}.",
    "Barges on the {River} were held up until {Date}.",
    "The office in {City} published a survey of the {River}.",
    "Since {Date}, water samples from the {River} have gone to a lab in {City}.",
)


def _report(random: Random) -> _Item:
    text, entities = "", []
    for position, piece in enumerate(re.split(r"[{}]", " ".join(random.sample(_SENTENCES, 3)))):
        words = random.choice(_ENTITIES[piece]) if position % 2 else piece
        if position % 2:
            entities.append((len(text), len(text) + len(words), piece))
        text += words

    def spans(care: float) -> Iterator[Json]:
        for start, end, kind in entities:
            slip = "" if random.random() < care else random.choice(("miss", "miss", "label", "edge"))
            if slip == "edge":
                start = text.rfind(" ", 0, start - 1) + 1
            given = random.choice(list(_ENTITIES)) if slip == "label" else kind
            if slip != "miss":
                yield {"start": start, "end": end, "text": text[start:end], "labels": [given]}

    def label(care: float) -> list[Result]:
        return [
            Result(id=f"r{number}", from_name="entity", to_name="text", type="labels", value=value)
            for number, value in enumerate(spans(care))
        ]

    return _Item({"text": text}, label)


_BOX_CONFIG = """<View>
  <RectangleLabels name="shape" toName="image">
    <Label value="Circle" background="#d9480f"/><Label value="Triangle" background="#5f3dc4"/>
  </RectangleLabels>
  <Image name="image" value="$image" maxWidth="720px"/>
</View>"""
_WIDTH, _HEIGHT, _CELL = 720, 480, 240
_COLOURS = ("#8ecae6", "#ffd166", "#a3d9a5", "#f4acb7")
_SHAPES = ("Circle", "Triangle")


def _scene(random: Random) -> _Item:
    image, shapes = Image.new("RGB", (_WIDTH, _HEIGHT), "#f6f4ee"), []
    cells = [(left, top) for left in range(0, _WIDTH, _CELL) for top in range(0, _HEIGHT, _CELL)]
    for left, top in random.sample(cells, random.randint(2, 5)):
        kind, size = random.choice(_SHAPES), random.randint(70, 150)
        x, y = (edge + random.randint(30, _CELL - size - 30) for edge in (left, top))
        _draw(image, kind, x, y, size, random.choice(_COLOURS))
        shapes.append((kind, x, y, size))
    png = io.BytesIO()
    image.quantize(8).save(png, "PNG")

    def boxes(care: float) -> Iterator[Json]:
        for kind, x, y, size in shapes:
            slip = "" if random.random() < care else random.choice(("miss", "miss", "label", "edge"))
            wobble = 0.0 if care == 1 else size * (0.02 + 0.1 * (1 - care))
            left, top, right, bottom = (random.gauss(edge, wobble) for edge in (x, y, x + size, y + size))
            left, top, right, bottom = max(left, 0), max(top, 0), min(right, _WIDTH), min(bottom, _HEIGHT)
            if slip != "miss":
                yield {
                    "x": 100 * left / _WIDTH,
                    "y": 100 * top / _HEIGHT,
                    "width": 100 * (right - left) / _WIDTH,
                    "height": 100 * (bottom - top) / _HEIGHT,
                    "rotation": 0,
                    "rectanglelabels": [random.choice(_SHAPES) if slip == "label" else kind],
                }

    def label(care: float) -> list[Result]:
        return [
            Result(
                id=f"r{number}",
                from_name="shape",
                to_name="image",
                type="rectanglelabels",
                value=value,
                original_width=_WIDTH,
                original_height=_HEIGHT,
            )
            for number, value in enumerate(boxes(care))
        ]

    return _Item({"image": f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"}, label)


def _draw(image: Image.Image, kind: str, x: int, y: int, size: int, colour: str) -> None:
    if kind == "Circle":
        ImageDraw.Draw(image).ellipse((x, y, x + size, y + size), colour)
    else:
        ImageDraw.Draw(image).polygon([(x, y + size), (x + size / 2, y), (x + size, y + size)], colour)
