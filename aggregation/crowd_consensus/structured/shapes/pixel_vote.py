"""The fusion of masks: a weighted vote on each pixel, and the division of the winners into regions."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.structured.kind import Region, Regions
from crowd_consensus.structured.shapes.bitmaps import Bitmap, Window, paint
from crowd_consensus.structured.shapes.fusion import coarse_weights

Strokes: TypeAlias = Sequence[Sequence[Bitmap]]
"""For each answer, its masks."""
Votes: TypeAlias = NDArray[np.unsignedinteger[Any]]

SPECK = 0.1
"""Loose paint is no region if it is under this share of the smallest region that the model answer has."""
_TOUCHING = np.ones((3, 3))


def vote_pixels(answers: Sequence[Regions[Bitmap]], weight: Floats) -> Regions[Bitmap]:
    """The regions that the answers to one task agree on."""
    # The most trusted answer gets half a step more, which settles ties.
    ballots = 2 * coarse_weights(weight) + (np.arange(len(weight)) == weight.argmax())
    items = sorted({region.item for answer in answers for region in answer})
    return tuple(region for item in items for region in _vote_on_item(answers, ballots, item))


def _vote_on_item(
    answers: Sequence[Regions[Bitmap]], ballots: Indices, item: int
) -> Iterator[Region[Bitmap]]:
    """First whether a pixel is painted at all, then with what: the leading labels, or a majority's."""
    on_item = [[region for region in answer if region.item == item] for answer in answers]
    window = Window.around(region.geometry.window for answer in on_item for region in answer)
    everything = [[region.geometry for region in answer] for answer in on_item]
    painted = _tally(everything, ballots, window)
    is_painted = _outweighs_blank(painted, everything, ballots, window)

    layers = {
        labels: [[region.geometry for region in answer if region.labels == labels] for answer in on_item]
        for labels in sorted({region.labels for answer in on_item for region in answer})
    }
    windows = [
        Window.around(each.window for masks in strokes for each in masks) for strokes in layers.values()
    ]
    tallies = [_tally(strokes, ballots, part) for strokes, part in zip(layers.values(), windows, strict=True)]
    most = np.zeros_like(painted)
    for votes, part in zip(tallies, windows, strict=True):
        np.maximum(most[part.slices_in(window)], votes, out=most[part.slices_in(window)])
    is_open = is_painted.copy()
    for (labels, strokes), votes, part in zip(layers.items(), tallies, windows, strict=True):
        here = part.slices_in(window)
        won = (is_open[here] & (votes == most[here])) | (is_painted[here] & (votes > painted[here] // 2))
        is_open[here] &= ~won
        if won.any():
            yield from (Region(each, labels, item) for each in _divide(won, _model(strokes, ballots), part))


def _tally(strokes: Strokes, ballots: Indices, window: Window) -> Votes:
    votes: Votes = np.zeros(window.shape, np.min_scalar_type(ballots.sum()))
    for masks, ballot in zip(strokes, ballots.astype(votes.dtype), strict=True):
        votes += paint(masks, window) * ballot
    return votes


def _outweighs_blank(painted: Votes, strokes: Strokes, ballots: Indices, window: Window) -> Mask:
    """Who painted nothing of a patch may have overlooked it, so their blank counts half.

    Who painted some of it has chosen its edge, and their blank counts in full.
    """
    patches, n_patches = ndimage.label(painted, _TOUCHING)
    present = np.zeros(n_patches + 1, np.intp)
    for masks, ballot in zip(strokes, ballots, strict=True):
        is_present = np.zeros(n_patches + 1, bool)
        for bitmap in masks:
            is_present[patches[bitmap.window.slices_in(window)][bitmap.pixels()]] = True
        present += ballot * is_present
    needed = (present + ballots.sum()) // 4
    outweighs: Mask = painted > needed.astype(painted.dtype)[patches]
    return outweighs


def _model(strokes: Strokes, ballots: Indices) -> Sequence[Bitmap]:
    """The masks of the answer with the median number of them, which shows how this task is divided."""
    rows = sorted((row for row, masks in enumerate(strokes) if masks), key=lambda row: len(strokes[row]))
    passed = np.cumsum(ballots[rows])
    return strokes[rows[int(np.searchsorted(passed, passed[-1] / 2))]]


def _divide(pixels: Mask, model: Sequence[Bitmap], window: Window) -> list[Bitmap]:
    """Give each pixel to the model's nearest mask in its patch. A patch with none is a region of its own."""
    if len(model) == 1:
        return [Bitmap.of(pixels, window.left, window.top)]
    owner = np.zeros(window.shape, np.int32)
    for number, bitmap in enumerate(sorted(model, key=lambda each: (-each.area, each)), 1):
        owner[bitmap.window.slices_in(window)][bitmap.pixels()] = number
    owner *= pixels
    patches, _ = ndimage.label(pixels, _TOUCHING)
    smallest = SPECK * min(bitmap.area for bitmap in model)
    for number, where in enumerate(ndimage.find_objects(patches), 1):
        patch = patches[where] == number
        known = owner[where] * patch
        if not known.any():
            owner[where][patch] = (len(model) + number) * (np.count_nonzero(patch) >= smallest)
        elif ((known == known.max()) | (known == 0)).all():
            owner[where][patch] = known.max()
        else:
            nearest = ndimage.distance_transform_edt(known == 0, return_distances=False, return_indices=True)
            owner[where][patch] = known[tuple(nearest)][patch]
    return [
        Bitmap.of(owner[where] == number, window.left + where[1].start, window.top + where[0].start)
        for number, where in enumerate(ndimage.find_objects(owner), 1)
        if where
    ]
