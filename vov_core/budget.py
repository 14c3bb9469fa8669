"""From the size that a user asks for to the bytes of each segment's layers."""

import math
from dataclasses import dataclass
from itertools import accumulate, pairwise

from . import limits
from .bitstream.container import overhead
from .memory import Memory
from .prior import Traits
from .summary import too_small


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
    values = _values(memory, traits)
    if size is None:
        return [max(appetite.least_default, n // _VALUES_PER_DEFAULT_BYTE) for n in values]
    spare = limits.FILE_BYTES.check(size) - require(memory, appetite.least, size, spent)
    return [
        appetite.least + min(share, max(n, appetite.least_default))
        for share, n in zip(shares(memory, traits, spare), values, strict=True)
    ]


def most_steps(room: int) -> int:
    """For a path of `room` bytes. Each step wastes about a byte, but a model needs several."""
    return max(room // 8, math.isqrt(3 * room // 2))


def shares(memory: Memory, traits: Traits, total: int) -> list[int]:
    """`total` bytes divided among the segments."""
    edges = list(accumulate(_values(memory, traits), initial=0))
    return [stop - start for start, stop in pairwise(total * n // edges[-1] for n in edges)]


def _values(memory: Memory, traits: Traits) -> list[int]:
    return [math.prod(traits.latent_shape(memory.geometry, len(span))) for span in memory.spans]


def require(memory: Memory, each: int, size: int, spent: int = 0) -> int:
    """The bytes of a file with `each` more in every segment; a refusal if that exceeds `size`."""
    layers = spent + each * len(memory.spans)
    needed = layers + overhead(memory, size)
    if needed > size:
        smallest = layers + overhead(memory, needed + 5)
        raise too_small(memory, size, smallest, spent)
    return needed
