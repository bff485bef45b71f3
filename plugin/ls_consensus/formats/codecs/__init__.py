"""Finds the codec for a control. To support a new tag, write its module and list it here."""

from importlib import import_module
from typing import Any

from ls_consensus.formats.codecs.base import Codec
from ls_consensus.formats.config import Control

# By tag, or by tag and target where the target matters. Each module has a `codec_for(control)`, and is
# imported only when a config needs it, so that a text project does not wait for the geometry libraries.
_MODULES: dict[str | tuple[str, str], str] = {
    "choices": "choices",
    "taxonomy": "choices",
    "pairwise": "choices",
    "rating": "numbers",
    "number": "numbers",
    "datetime": "dates",
    "ranker": "ranker",
    "textarea": "text",
    ("labels", "text"): "spans",
    ("labels", "hypertext"): "spans",
    ("labels", "paragraphs"): "spans",
    "hypertextlabels": "spans",
    "paragraphlabels": "spans",
    "rectangle": "shapes",
    "rectanglelabels": "shapes",
    "keypoint": "shapes",
    "keypointlabels": "shapes",
    "polygon": "outlines",
    "polygonlabels": "outlines",
    "ellipse": "outlines",
    "ellipselabels": "outlines",
    "vector": "outlines",
    "vectorlabels": "outlines",
    "brush": "masks",
    "brushlabels": "masks",
    "magicwand": "masks",
    "bitmask": "masks",
    "bitmasklabels": "masks",
    "videorectangle": "tracks",
    "timeserieslabels": "ranges",
    "timelinelabels": "ranges",
    ("labels", "audio"): "ranges",
    ("labels", "audioplus"): "ranges",
}


def codec_for(control: Control) -> Codec[Any] | None:
    """The control's codec, or None if it is not supported."""
    name = _MODULES.get((control.tag, control.target.tag)) or _MODULES.get(control.tag)
    if control.tag == "taxonomy" and control.is_set("labeling"):
        name = "spans"
    codec: Codec[Any] | None = import_module(f"{__name__}.{name}").codec_for(control) if name else None
    return codec
