"""A few bytes that tell whether a decode is the picture its encoder saw.

A hash would reject the right model at another precision. Random projections measure how far
the picture has moved instead, in units of the coding error that the sender accepted.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from .bitstream.layers import PROJECTIONS
from .memory import Digest
from .noise import Purpose, Stream
from .quality import mean_psnr

_LEVELS = 16
_UNITS_PER_ERROR = 4
_TOLERANCE = 2.0  # units: half the coding error, which would cost 1 dB
_FINEST_DB = 40  # nearer than this, a drift cannot be seen and precision alone can cause it


def digest_of(frames: Tensor, source: Tensor, seed: int) -> Digest:
    """`frames` is the decode of `source`, both uint8 (T, H, W, 3)."""
    quarter_db = round(min(4 * mean_psnr(frames, source), 255))
    return Digest(quarter_db, projections(frames, quarter_db, seed, PROJECTIONS))


def projections(frames: Tensor, quarter_db: int, seed: int, count: int) -> tuple[int, ...]:
    return tuple((_project(frames, quarter_db, seed, count).round().long() % _LEVELS).tolist())


def matches(digest: Digest, frames: Tensor, seed: int) -> bool:
    stored = torch.tensor(digest.projections)
    drift = _project(frames, digest.quarter_db, seed, len(stored)) - stored
    wrapped = (drift + _LEVELS / 2) % _LEVELS - _LEVELS / 2
    return wrapped.square().mean().item() <= _TOLERANCE**2


def _project(frames: Tensor, quarter_db: int, seed: int, count: int) -> Tensor:
    """Signed sums of interleaved samples, scaled so that a drift of r.m.s. d moves each by ~d."""
    sums = torch.zeros(count, dtype=torch.long)
    for index, frame in enumerate(frames):
        signed = frame.flatten().short() * Stream(seed, Purpose.DIGEST, index).signs(frame.numel())
        sums += functional.pad(signed, (0, -len(signed) % count)).view(-1, count).sum(0)
    error = 255 * 10 ** (-min(quarter_db / 4, _FINEST_DB) / 20)
    return sums.double() * _UNITS_PER_ERROR / (error * math.sqrt(frames.numel() / count))
