"""Frames going in and coming out, and their division into segments. An image is a clip of one."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

import torch
from torch import Tensor
from torch.nn import functional

from . import limits
from .memory import Cut, Extras, Geometry, Memory
from .prior import Traits, round_up

DEFAULT_FPS = Fraction(16)
"""For frames that come with no rate. It is Wan's."""


@dataclass(frozen=True)
class Clip:
    """Each call of `frames` starts again, and yields uint8 RGB frames (H, W, 3) one by one."""

    geometry: Geometry
    frames: Callable[[], Iterator[Tensor]]
    extras: Callable[[int | None], Extras] = lambda size: Extras()
    """Codes the transparency and sound, to suit a file of the given size."""


def cut_for(traits: Traits, geometry: Geometry) -> Cut:
    """The fewest segments that the model can take, as equal as its frame stride allows."""
    frames, stride = geometry.frames, traits.frame_stride or 1
    allowed = limits.SEGMENT_PIXELS.most // (geometry.width * geometry.height)
    longest = min(traits.segment_frames, 1 + (allowed - 1) // stride * stride)
    if frames <= longest:
        return Cut(length=frames)
    overlap = min(4, longest // 4)
    count = math.ceil((frames - overlap) / (longest - overlap))
    length = (frames - overlap) / count + overlap
    return Cut(1 + round_up(length - 1, stride), overlap)


def split(clip: Clip, memory: Memory) -> Iterator[Tensor]:
    """The source frames (T, H, W, 3) of each of the memory's segments."""
    frames, held = clip.frames(), list[Tensor]()
    for span in memory.spans:
        held += islice(frames, len(span) - len(held))
        yield torch.stack(held)
        held = held[len(held) - memory.cut.overlap :]


def join(segments: Iterable[Tensor], overlap: int) -> Iterator[Tensor]:
    """The frames of `segments`, cross-faded where they overlap so that no join shows as a jump."""
    tail = list[Tensor]()
    for segment in segments:
        frames = list(segment)
        for i, earlier in enumerate(tail):
            later = frames[i].float()
            frames[i] = earlier.float().lerp(later, (i + 1) / (overlap + 1)).round().byte()
        kept = max(0, len(frames) - overlap)
        yield from frames[:kept]
        tail = frames[kept:]
    yield from tail


def pad(frames: Tensor, shape: tuple[int, int, int]) -> Tensor:
    """`frames` with their last frame, row and column repeated to `shape`."""
    for axis, size in enumerate(shape):
        frames = frames.index_select(axis, torch.arange(size).clamp(max=frames.shape[axis] - 1))
    return frames


def resample(frames: Tensor, shape: tuple[int, int, int]) -> Tensor:
    """uint8 frames stretched to a count, height and width."""
    planes = frames.movedim(-1, 0) / 255
    planes = functional.interpolate(planes, shape[1:], mode="bicubic", antialias=True)
    return to_uint8(functional.interpolate(planes[None], shape, mode="trilinear")[0].movedim(0, -1))


def to_uint8(frames: Tensor) -> Tensor:
    return (frames.float().clamp(0, 1) * 255).round().byte().cpu()
