"""From the size that a user asks for to the bytes of each segment's layers."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from . import limits
from .bitstream.container import overhead
from .errors import VovError
from .memory import Memory

if TYPE_CHECKING:  # trimming needs no torch
    from .prior import Traits


@dataclass(frozen=True)
class Appetite:
    """What one kind of layer takes in each segment, in bytes."""

    least: int
    least_default: int


VECTOR = Appetite(least=64, least_default=2500)
PATH = Appetite(least=5, least_default=400)

# An eighth of a bit for each latent value suits any model: it is 0.375 bpp on RGB pixels, and
# about the rate of the paper's video demo on Wan.
_VALUES_PER_DEFAULT_BYTE = 64


def rooms(
    memory: Memory, traits: Traits, appetite: Appetite, size: int | None, spent: int = 0
) -> list[int]:
    """The bytes for one more layer in each segment, so that the file stays within `size`.

    `spent` is what the other layer takes. Shares follow the size of each segment's latent, and
    stop at one byte a value, where the file would outgrow what it compresses.
    """
    values = latent_values(memory, traits)
    if size is None:
        usual = [max(appetite.least_default, n // _VALUES_PER_DEFAULT_BYTE) for n in values]
        limits.FILE_BYTES.check(spent + sum(usual) + overhead(memory, limits.FILE_BYTES.most))
        return usual
    spare = limits.FILE_BYTES.check(size) - require(memory, appetite.least, size, spent)
    return [
        appetite.least + min(share, max(n, appetite.least_default))
        for share, n in zip(apportion(spare, values), values, strict=True)
    ]


def latent_values(memory: Memory, traits: Traits) -> list[int]:
    return [math.prod(traits.latent_shape(memory.geometry, len(span))) for span in memory.spans]


def apportion(total: int, weights: Iterable[int]) -> list[int]:
    """Whole shares that add up to `total`."""
    edges = list(accumulate(weights, initial=0))
    return [b - a for a, b in pairwise(total * edge // max(1, edges[-1]) for edge in edges)]


def most_steps(room: int) -> int:
    """For a path of `room` bytes. Each step wastes about a byte, but a model needs several."""
    return max(room // 8, math.isqrt(3 * room // 2))


def require(memory: Memory, each: int, size: int, spent: int = 0) -> int:
    """The bytes of a file with `each` more in every segment; a refusal if that exceeds `size`."""
    layers = spent + each * len(memory.spans)
    needed = layers + overhead(memory, size)
    if needed > size:
        raise too_small(memory, size, layers + overhead(memory, needed + 5), spent)
    return needed


def too_small(memory: Memory, size: int, smallest: int, vector: int) -> VovError:
    """The refusal of a size, with the parts that are in the way and how to be rid of them."""
    reasons = [f"the vector takes {vector:,}"] if vector else []
    reasons += [
        f"the {part} takes {taken:,} (encode with --drop-{part}, or the node's drop_{part})"
        for part, taken in memory.extras.sizes.items()
        if taken
    ]
    since = f", since {' and '.join(reasons)}" if reasons else ""
    return VovError(f"{size:,} bytes is too small; the smallest size is {smallest:,} bytes{since}")
