"""From the size that a user asks for to the bytes of each segment's layers."""

import math
from dataclasses import dataclass
from itertools import accumulate, pairwise

from . import limits
from .bitstream.container import overhead
from .errors import VovError
from .memory import Geometry, Memory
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


def bytes_at(bpp: float, geometry: Geometry) -> int:
    # The rounding keeps 0.29 bpp of 800 pixels at 29 bytes, which floats would make 28.
    return math.floor(round(bpp * geometry.pixels / 8, 6))


def rooms(
    memory: Memory, traits: Traits, appetite: Appetite, size: int | None, spent: int = 0
) -> list[int]:
    """The bytes for one more layer in each segment, so that the file stays within `size`.

    `spent` is what the other layer takes. Shares follow the size of each segment's latent, and
    stop at one byte a value, where the file would outgrow what it compresses.
    """
    values = [math.prod(traits.latent_shape(memory.geometry, len(span))) for span in memory.spans]
    if size is None:
        return [max(appetite.least_default, n // _VALUES_PER_DEFAULT_BYTE) for n in values]
    spare = limits.FILE_BYTES.check(size) - require(memory, appetite.least, size, spent)
    whole = sum(values)
    edges = [spare * n // whole for n in accumulate(values, initial=0)]
    return [
        appetite.least + min(stop - start, max(n, appetite.least_default))
        for (start, stop), n in zip(pairwise(edges), values, strict=True)
    ]


def require(memory: Memory, each: int, size: int, spent: int = 0) -> int:
    """The bytes of a file with `each` more in every segment; a refusal if that exceeds `size`."""
    layers = spent + each * len(memory.spans)
    needed = layers + overhead(memory, size)
    if needed > size:
        smallest = layers + overhead(memory, needed + 5)
        beside = f", since the vector takes {spent:,}" if spent else ""
        raise VovError(
            f"{size:,} bytes is too small; the smallest size is {smallest:,} bytes{beside}"
        )
    return needed
