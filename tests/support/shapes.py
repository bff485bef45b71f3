"""Results of the geometric controls, as Label Studio's editor writes them."""

from base64 import b64encode
from io import BytesIO

import numpy as np
from label_studio_sdk.converter import brush
from PIL import Image

from tests.support.build import annotation, result, task

WIDTH, HEIGHT = 200, 100
LABELS = '<Label value="cat"/><Label value="dog"/>'


def config(*controls, target='<Image name="media" value="$media"/>'):
    """Each control is a tag, which is named in lower case, or a piece of XML."""
    tags = [
        tag
        if "<" in tag
        else f'<{tag} name="{tag.lower()}" toName="media">{LABELS * ("Labels" in tag)}</{tag}>'
        for tag in controls
    ]
    return f"<View>{target}{''.join(tags)}</View>"


def drawn(task_id, *answers, media="/static/samples/sample.jpg"):
    """A task on which annotators 1, 2, ... gave these lists of results."""
    return task(
        task_id, *(annotation(who, *each) for who, each in enumerate(answers, 1)), data={"media": media}
    )


def region(tag, value, label="cat", **fields):
    labels = {tag: [label]} if tag.endswith("labels") else {}
    return result(tag, tag, {**value, **labels}, "media", **fields)


def on_image(tag, value, label="cat", **fields):
    return region(tag, value, label, **{"original_width": WIDTH, "original_height": HEIGHT, **fields})


def box(x, y=10, width=20, height=30, rotation=0):
    return {"x": x, "y": y, "width": width, "height": height, "rotation": rotation}


def ellipse(x):
    return {"x": x + 10, "y": 50, "radiusX": 10, "radiusY": 20, "rotation": 30}


def polygon(x):
    return {"points": [[x, 50], [x + 20, 50], [x + 25, 80], [x + 10, 90], [x - 5, 80]], "closed": True}


def point(x, y=70):
    return {"x": x, "y": y, "width": 0.5}


def vector(x):
    corners = [("a", None, x, 10), ("b", "a", x + 30, 30), ("c", "b", x + 10, 80)]
    vertices = [{"id": name, "prevPointId": before, "x": x, "y": y} for name, before, x, y in corners]
    return {"vertices": vertices, "closed": False}


def pixels(*rectangles, size=(WIDTH, HEIGHT)):
    """Rectangles are (left, top, right, bottom)."""
    painted = np.zeros(size[::-1], bool)
    for left, top, right, bottom in rectangles:
        painted[top:bottom, left:right] = True
    return painted


def brushed(painted):
    return {"format": "rle", "rle": brush.mask2rle(255 * painted.astype(np.uint8))}


def unbrushed(value, size=(WIDTH, HEIGHT)):
    return brush.decode_rle(value["rle"]).reshape(*size[::-1], 4)[..., 3] > 0


def bitmask(painted):
    png = BytesIO()
    Image.fromarray((painted[..., None] * [0, 0, 0, 255]).astype(np.uint8)).save(png, "PNG")
    return {"imageDataURL": f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"}


def track(x, frames=(1, 40), label="cat", **last):
    sequence = [
        {**box(x + frame / 4), "frame": frame, "time": frame / 25, "enabled": True} for frame in frames
    ]
    sequence[-1].update(last)
    return {"framesCount": 100, "duration": 4.0, "sequence": sequence, "labels": [label]}
