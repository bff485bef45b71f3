"""VideoRectangle."""

from typing import Annotated, TypeAlias

from msgspec import Meta, Struct, convert

from crowd_consensus.structured.shapes.tracks import KeyFrame, Track, TrackKind
from ls_consensus.formats.codecs.geometry import UNKNOWN_SIZE, GeometryCodec, without_labels
from ls_consensus.formats.codecs.shapes import RectangleValue
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result

Frame: TypeAlias = Annotated[float, Meta(ge=0, le=1e9)]


class _Key(RectangleValue, kw_only=True):
    frame: Frame
    enabled: bool = True


class _TrackValue(Struct, rename="camel"):
    sequence: list[_Key]
    frames_count: Frame | None = None


class Tracks(GeometryCodec[Track]):
    """Results do not give a video's size, which matters only to the overlap of rotated boxes."""

    def kind(self) -> TrackKind:
        return TrackKind()

    def decode(self, result: Result, data: Json) -> Track:
        value = convert(result.value, _TrackValue, strict=False)
        by_frame = {round(key.frame): key for key in value.sequence}
        track = [
            KeyFrame(frame, key.box(UNKNOWN_SIZE), key.enabled) for frame, key in sorted(by_frame.items())
        ]
        if not any(key.box.width * key.box.height for key in track):
            raise ValueError("the track has no key frame with an area")
        # A track that is never switched off stays where it is until the video ends.
        last_frame = round(value.frames_count or 0)
        if track[-1].continues and last_frame > track[-1].frame:
            track.append(KeyFrame(last_frame, track[-1].box))
        return tuple(track)

    def spell(self, geometry: Track, like: Result, data: Json) -> Json:
        return without_labels(like)


def codec_for(control: Control) -> Tracks:
    return Tracks(control)
