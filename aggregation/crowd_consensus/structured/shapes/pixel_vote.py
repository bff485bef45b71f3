"""The fusion of masks: a weighted vote on each pixel, and the division of the winners into regions."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.structured.kind import Region, Regions
from crowd_consensus.structured.shapes.bitmaps import Bitmap, Window, paint
from crowd_consensus.structured.shapes.fusion import coarse_weights

Strokes: TypeAlias = Sequence[Sequence[Bitmap]]
"""For each answer, its masks."""
Tally: TypeAlias = NDArray[np.unsignedinteger[Any]]

_FRINGE = 0.3
"""A patch of one label that wins less than this share of its pixels has lost the vote as a whole."""
_OVERLOOKED = 0.7
"""What a blank counts from someone who painted nothing of a patch, and so may have overlooked it."""
_SPECK = 0.1
"""Loose paint is no region if it is under this share of the smallest region that the model answer has."""
_TOUCHING = np.ones((3, 3))


def vote_pixels(answers: Sequence[Regions[Bitmap]], weight: Floats) -> Regions[Bitmap]:
    """The regions that the answers to one task agree on."""
    # The most trusted answer gets half a step more, which settles ties.
    ballots = 2 * coarse_weights(weight) + (np.arange(len(weight)) == weight.argmax())
    items = sorted({region.item for answer in answers for region in answer})
    return tuple(region for item in items for region in _vote_on_item(answers, ballots, item))


class _Layer(NamedTuple):
    """All paint with the same labels."""

    labels: tuple[str, ...]
    strokes: Strokes
    window: Window
    votes: Tally


def _vote_on_item(
    answers: Sequence[Regions[Bitmap]], ballots: Indices, item: int
) -> Iterator[Region[Bitmap]]:
    """Decide first whether a pixel is painted at all, and then with which labels."""
    on_item = [[region for region in answer if region.item == item] for answer in answers]
    whole = _layer((), [[region.geometry for region in answer] for answer in on_item], ballots)
    is_painted = _outweighs_blank(whole, ballots)
    layers = [
        _layer(
            labels,
            [[each.geometry for each in answer if each.labels == labels] for answer in on_item],
            ballots,
        )
        for labels in sorted({region.labels for answer in on_item for region in answer})
    ]
    if len(layers) > 1:
        for layer, won in zip(layers, _winners(layers, whole, is_painted), strict=True):
            _withdraw_losers(layer, won, is_painted[layer.window.slices_in(whole.window)])
    for layer, won in zip(layers, _winners(layers, whole, is_painted), strict=True):
        if won.any():
            for bitmap in _divide(won, _model(layer.strokes, ballots), layer.window):
                yield Region(bitmap, layer.labels, item)


def _layer(labels: tuple[str, ...], strokes: Strokes, ballots: Indices) -> _Layer:
    window = Window.around(bitmap.window for masks in strokes for bitmap in masks)
    votes: Tally = np.zeros(window.shape, np.min_scalar_type(ballots.sum()))
    for masks, ballot in zip(strokes, ballots.astype(votes.dtype), strict=True):
        votes += paint(masks, window) * ballot
    return _Layer(labels, strokes, window, votes)


def _winners(layers: Sequence[_Layer], whole: _Layer, is_painted: Mask) -> list[Mask]:
    """Each layer's pixels: where it leads, and where most of the painters chose it as well as another."""
    most = np.ones_like(whole.votes)
    for layer in layers:
        here = layer.window.slices_in(whole.window)
        most[here] = np.maximum(most[here], layer.votes)
    is_open, winners = is_painted.copy(), []
    for layer in layers:
        here = layer.window.slices_in(whole.window)
        has_majority = is_painted[here] & (layer.votes > whole.votes[here] // 2)
        winners.append(has_majority | (is_open[here] & (layer.votes == most[here])))
        is_open[here] &= ~winners[-1]
    return winners


def _withdraw_losers(layer: _Layer, won: Mask, is_painted: Mask) -> None:
    """Clear the votes of patches that mostly went to other labels, or they would linger as a fringe."""
    patches, n_patches = ndimage.label(layer.votes, _TOUCHING)
    kept, contested = (np.bincount(patches[pixels], minlength=n_patches + 1) for pixels in (won, is_painted))
    layer.votes[(kept < _FRINGE * contested)[patches]] = 0


def _outweighs_blank(whole: _Layer, ballots: Indices) -> Mask:
    """Someone who painted part of a patch has chosen its edge, so only their blank counts in full."""
    _, strokes, window, painted = whole
    patches, n_patches = ndimage.label(painted, _TOUCHING)
    present = np.zeros(n_patches + 1, np.intp)
    for masks, ballot in zip(strokes, ballots, strict=True):
        is_present = np.zeros(n_patches + 1, bool)
        for bitmap in masks:
            is_present[patches[bitmap.window.slices_in(window)][bitmap.pixels()]] = True
        present += ballot * is_present
    needed = (present + _OVERLOOKED * (ballots.sum() - present)) // 2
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
    smallest = _SPECK * min(bitmap.area for bitmap in model)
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
