"""A digest of the model itself, for a trimmed path, whose own picture no encoder has seen."""

import torch
from torch import Tensor

from . import digest
from .bitstream.layers import PROBE_PROJECTIONS
from .clip import to_uint8
from .memory import Digest, Geometry, Memory
from .prior import Denoiser, Prior
from .progress import silent
from .sampler import Gaussian, Start, last, sample
from .schedule import schedule_for

_CELLS, _LEAST_SIDE, _FRAMES = 8, 16, 5
_TOTALS = (0.05, 0.3, 2)
_FINER = 4 * 6
"""Quarters of a dB. A path drifts about this much further than the probe does."""


def take_probe(prior: Prior, memory: Memory) -> tuple[int, ...]:
    picture = probe_picture(prior, memory)
    return digest.projections(picture, _quarter_db(memory), memory.seed, PROBE_PROJECTIONS)


def probe_matches(prior: Prior, memory: Memory) -> bool:
    expected = Digest(_quarter_db(memory), memory.probe)
    return digest.matches(expected, probe_picture(prior, memory), memory.seed)


def probe_picture(prior: Prior, memory: Memory) -> Tensor:
    """What the model, text encoder and VAE together make of a few steps of plain noise."""

    def job(denoiser: Denoiser) -> Tensor:
        schedule = schedule_for(flow=denoiser.flow, vector=False)
        start = Start(torch.zeros(denoiser.shape, device=denoiser.device))
        steps = sample(denoiser, schedule, start, Gaussian(memory.seed, _TOTALS), silent)
        return last(steps).prediction

    side = max(_LEAST_SIDE, _CELLS * prior.traits.compression)
    shape = prior.traits.latent_shape(
        Geometry(side, side), min(_FRAMES, prior.traits.segment_frames)
    )
    return to_uint8(prior.decode(prior.run(job, shape, memory.caption)))


def _quarter_db(memory: Memory) -> int:
    return memory.segments[0].digest.quarter_db + _FINER
