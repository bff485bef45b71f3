"""Brush, MagicWand and Bitmask, and the run-length code beside label-studio-sdk's."""

import tracemalloc
from base64 import b64decode, b64encode
from contextlib import suppress
from io import BytesIO
from zlib import crc32

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from label_studio_sdk.converter import brush
from PIL import Image

from ls_consensus.formats.rle import decode_rle, encode_rle
from tests.support.shapes import bitmask, brushed, config, drawn, on_image, pixels, unbrushed

BRUSH = config("BrushLabels")
LEFT, RIGHT = (10, 10, 50, 50), (120, 40, 160, 90)
# Each is wrong on another side, so the majority is LEFT.
AROUND_LEFT = [(5, 10, 50, 50), (10, 10, 56, 50), (10, 14, 50, 50)]


def stroke(*rectangles, label="cat"):
    return on_image("brushlabels", brushed(pixels(*rectangles)), label)


def assert_masks(done, *expected):
    """Each expected region is a label followed by rectangles."""
    found = [(*value["brushlabels"], unbrushed(value).tobytes()) for value in done.values(1, "brushlabels")]
    assert sorted(found) == sorted((label, pixels(*rectangles).tobytes()) for label, *rectangles in expected)


def header(n_values):
    return f"{n_values:032b}00111" + "0010" + "0011" + "0111" + "1111"


def packed(bits):
    return np.packbits([bit == "1" for bit in bits]).tobytes()


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=20)))
def test_the_sdk_reads_our_code(painted):
    assert (unbrushed({"rle": list(encode_rle(painted))}, painted.shape[::-1]) == painted).all()


@given(arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9), st.just(4))))
def test_we_read_the_opacity_from_the_code_of_the_sdk(colours):
    opacity = colours[..., 3]
    decoded = decode_rle(bytes(brush.encode_rle(colours.ravel())), *opacity.shape[::-1])
    assert (decoded == (opacity > opacity.max() / 2)).all()


def test_runs_longer_than_a_block_survive_both_ways():
    painted = pixels((0, 100, 400, 250), size=(400, 300))
    assert (unbrushed({"rle": list(encode_rle(painted))}, (400, 300)) == painted).all()
    assert (decode_rle(bytes(brushed(painted)["rle"]), 400, 300) == painted).all()


@given(st.binary(max_size=80))
def test_any_bits_after_a_header_give_what_the_sdk_reads_or_a_clear_error(body):
    code = packed(header(4 * 6) + "".join(f"{byte:08b}" for byte in body))
    with suppress(ValueError):
        decoded = decode_rle(code, 3, 2)
        # The SDK cannot read a last block that overshoots.
        with suppress(IndexError):
            opacity = brush.decode_rle(list(code))[3::4]
            assert decoded.ravel().tolist() == (opacity > opacity.max() / 2).tolist()


def test_a_block_of_unrepeated_values_as_the_editor_writes_them():
    values = "".join(f"{value:08b}" for value in (7, 8, 255, 1, 2, 3, 0, 9))
    code = packed(header(12) + "100000" + "0" * 8 + "000111" + values + "100010" + "1" * 8)
    assert decode_rle(code, 3, 1).tolist() == [[True, False, True]]


@given(st.binary(max_size=12))
def test_a_wrong_header_is_a_clear_error(code):
    with pytest.raises(ValueError, match="the mask's"):
        decode_rle(code, 300, 200)


def test_each_pixel_goes_to_the_majority(aggregate):
    assert_masks(aggregate(BRUSH, [drawn(1, *([stroke(each)] for each in AROUND_LEFT))]), ("cat", LEFT))


def test_one_region_and_several_strokes_are_the_same_paint(aggregate):
    strokes = [stroke((10, 10, 30, 50)), stroke((25, 10, 50, 50)), stroke(RIGHT)]
    done = aggregate(BRUSH, [drawn(1, strokes, [stroke(LEFT, RIGHT)], [stroke(AROUND_LEFT[0], RIGHT)])])
    assert_masks(done, ("cat", LEFT, RIGHT))


def test_objects_that_most_people_paint_apart_stay_apart_even_where_they_touch(aggregate):
    beside = (50, 10, 80, 50)
    apart = [stroke(LEFT), stroke(beside), stroke(RIGHT)]
    done = aggregate(BRUSH, [drawn(1, apart, apart, [stroke(AROUND_LEFT[0], beside, RIGHT)])])
    assert_masks(done, ("cat", LEFT), ("cat", beside), ("cat", RIGHT))


def test_the_same_paint_with_different_labels_is_one_region(aggregate):
    answers = [
        [stroke(each, label=label)] for each, label in zip(AROUND_LEFT, ("dog", "cat", "dog"), strict=True)
    ]
    (value,) = aggregate(BRUSH, [drawn(1, *answers)]).values(1, "brushlabels")
    assert value["brushlabels"] == ["dog"]


def test_a_label_that_everybody_paints_within_another_is_kept(aggregate):
    inner = (20, 20, 30, 30)
    done = aggregate(BRUSH, [drawn(1, *([stroke(each), stroke(inner, label="dog")] for each in AROUND_LEFT))])
    assert_masks(done, ("cat", LEFT), ("dog", inner))


def test_a_mask_saved_at_another_size_is_scaled(aggregate):
    doubled = brushed(pixels(np.multiply(AROUND_LEFT[2], 2), size=(400, 200)))
    large = on_image("brushlabels", doubled, original_width=400, original_height=200)
    done = aggregate(BRUSH, [drawn(1, [large], [stroke(AROUND_LEFT[0])], [stroke(AROUND_LEFT[1])])])
    (fused,) = done.prediction(1)["result"]
    size = (fused["original_width"], fused["original_height"])
    assert (unbrushed(fused["value"], size) == pixels(np.multiply(LEFT, size[0] // 200), size=size)).all()


@pytest.mark.parametrize("tools", [("brush",) * 3, ("magicwand",) * 3, ("brush", "magicwand", "brush")])
def test_brush_and_magic_wand_are_one_vote(aggregate, tools):
    values = [brushed(pixels(each)) for each in AROUND_LEFT]
    answers = [
        [on_image(tool, value, id="a"), on_image("labels", value, id="a")]
        for tool, value in zip(tools, values, strict=True)
    ]
    bare, labelled = aggregate(config("Brush", "MagicWand", "Labels"), [drawn(1, *answers)]).prediction(1)[
        "result"
    ]
    assert bare["type"] == bare["from_name"] in tools
    assert labelled["value"]["labels"] == ["cat"]
    assert (unbrushed(bare["value"]) == pixels(LEFT)).all()


@pytest.mark.parametrize("tag", ["Bitmask", "BitmaskLabels"])
def test_bitmasks_are_fused_into_a_transparent_png(aggregate, tag):
    answers = [[on_image(tag.lower(), bitmask(pixels(each)))] for each in AROUND_LEFT]
    (value,) = aggregate(config(tag), [drawn(1, *answers)]).values(1, tag.lower())
    image = Image.open(BytesIO(b64decode(value["imageDataURL"].removeprefix("data:image/png;base64,"))))
    assert (np.asarray(image.getchannel("A")) == 255 * pixels(LEFT)).all()


def edited_png(edit):
    prefix, content = bitmask(pixels(LEFT))["imageDataURL"].split(",")
    return {"imageDataURL": f"{prefix},{b64encode(edit(b64decode(content))).decode()}"}


def claiming_a_huge_size(png):
    chunk = b"IHDR" + (30_000).to_bytes(4) * 2 + png[24:29]
    return png[:12] + chunk + crc32(chunk).to_bytes(4) + png[33:]


HUGE = {"original_width": 30_000, "original_height": 30_000}


@pytest.mark.parametrize(
    ("tag", "value", "fields", "reason"),
    [
        ("Brush", {"rle": list(packed(header(4 * 30_000**2) + "1" * 27 * 200))}, HUGE, "80,000,000 pixels"),
        ("Brush", {"rle": list(packed(header(2**32 - 4) + "1" * 27))}, {}, "not the image's"),
        ("Brush", {"rle": brushed(pixels(LEFT))["rle"][:50]}, {}, "cut short"),
        ("Brush", {"rle": [256]}, {}, "$.rle"),
        ("Brush", brushed(pixels()), {}, "is empty"),
        ("Brush", brushed(pixels(LEFT)), {"original_width": None}, "no original_width"),
        ("Bitmask", edited_png(claiming_a_huge_size), {}, "80,000,000 pixels"),
        ("Bitmask", edited_png(lambda png: png[:60]), {}, "damaged"),
        ("Bitmask", {"imageDataURL": "mask.png"}, {}, "not a PNG"),
    ],
)
def test_a_broken_or_huge_mask_is_reported_without_being_unpacked(aggregate, tag, value, fields, reason):
    good = on_image(tag.lower(), (brushed if tag == "Brush" else bitmask)(pixels(LEFT)))
    tracemalloc.start()
    done = aggregate(config(tag), [drawn(1, [on_image(tag.lower(), value, **fields)], [good], [good])])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert done.values(1, tag.lower()) == [good["value"]]
    assert reason in " ".join(done.summary.split())
    assert peak < 100e6
