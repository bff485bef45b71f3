"""Label Studio's run-length code for brush masks: the RGBA bytes of a whole image, packed bit by bit.

The header has the number of values (32 bits), the bits of a value (5) and four widths of lengths (4 each).
Each block then has a bit for "repeated", two bits that choose a width, its length, and one value or all.
Every length and width is stored less 1.
"""

import numpy as np

from crowd_consensus.arrays import Indices, Mask
from crowd_consensus.groups import expand

_CHANNELS = 4
_VALUE_BITS = 8
_LENGTH_BITS = (3, 4, 8, 16)
_HEADER_BITS = 53


def decode_rle(data: bytes, width: int, height: int) -> Mask:
    """(height, width): pixels with over half the greatest opacity, which trims a brush's soft edge."""
    header = int.from_bytes(data[:7].ljust(7, b"\0")) >> 3
    if header >> 21 != _CHANNELS * width * height:
        raise ValueError("the mask's size is not the image's original_width by original_height")
    if (header >> 16 & 31) + 1 != _VALUE_BITS:
        raise ValueError("the mask's values are not bytes")
    length_bits = [(header >> shift & 15) + 1 for shift in (12, 8, 4, 0)]
    end, is_repeated, position = _read_blocks(data, _CHANNELS * width * height, length_bits).T

    # Only every fourth value, the opacity, matters. A repeated block has one entry, any other one per pixel.
    start = np.concatenate([[0], end[:-1]])
    n_pixels = end // _CHANNELS - start // _CHANNELS
    block, step = expand(np.where(is_repeated, n_pixels > 0, n_pixels))
    skipped = np.where(is_repeated[block], 0, _CHANNELS * step + (_CHANNELS - 1 - start[block] % _CHANNELS))
    byte, bit = np.divmod(position[block] + _VALUE_BITS * skipped, 8)
    padded = np.frombuffer(data + b"\0", np.uint8).astype(np.intp)
    opacity = (padded[byte] << 8 | padded[byte + 1]) >> (8 - bit) & 255
    is_painted = 2 * opacity > opacity.max()
    return np.repeat(is_painted, np.where(is_repeated[block], n_pixels[block], 1)).reshape(height, width)


def encode_rle(pixels: Mask) -> bytes:
    """From a (height, width) array, with every block repeated and of the widest kind."""
    flat = pixels.ravel()
    longest = 2 ** _LENGTH_BITS[-1]
    starts = np.union1d(np.flatnonzero(np.diff(flat)) + 1, np.arange(0, len(flat), longest // _CHANNELS))
    lengths = _CHANNELS * np.diff(starts, append=len(flat))
    blocks = (0b111 << _LENGTH_BITS[-1] | (lengths - 1)) << _VALUE_BITS | 255 * flat[starts]
    bits = [
        _bits(np.array([_CHANNELS * len(flat)]), 32),
        _bits(np.array([_VALUE_BITS - 1]), 5),
        _bits(np.array(_LENGTH_BITS) - 1, 4),
        _bits(blocks, 3 + _LENGTH_BITS[-1] + _VALUE_BITS),
    ]
    return np.packbits(np.concatenate(bits)).tobytes()


def _read_blocks(data: bytes, n_values: int, length_bits: list[int]) -> Indices:
    """(n_blocks, 3): the number of values up to a block's end, whether it is repeated, and its first bit."""
    padded, n_bits = data + bytes(4), 8 * len(data)
    blocks: list[int] = []
    position, end = _HEADER_BITS, 0
    while end < n_values and position < n_bits:
        byte = position >> 3
        word = int.from_bytes(padded[byte : byte + 4]) << (position & 7)
        is_repeated, bits = word >> 31 & 1, length_bits[word >> 29 & 3]
        length = (word >> (29 - bits) & ((1 << bits) - 1)) + 1
        position += 3 + bits
        end += length
        blocks += (end, is_repeated, position)
        position += _VALUE_BITS if is_repeated else _VALUE_BITS * length
    if end < n_values or position > n_bits:
        raise ValueError("the mask's data is cut short")
    blocks[-3] = n_values
    return np.array(blocks).reshape(-1, 3)


def _bits(numbers: Indices, width: int) -> Mask:
    return (numbers[:, None] >> np.arange(width - 1, -1, -1) & 1).astype(bool).ravel()
