"""Going on from the end of a path, with no more bits.

A path ends in the model's mean over all pictures that fit it, which is soft. The
probability-flow ODE turns the noise that is left into one plausible picture (Theis et al.,
"Lossy Compression with Gaussian Diffusion").
"""

import math

import torch
from torch import Tensor

from ..prior import Denoiser
from ..progress import Tick
from ..sampler import Step, denoise, require_finite
from ..schedule import schedule_for

STEPS = 4
_GROWTH = 4


@torch.no_grad()
def sharpen(denoiser: Denoiser, end: Step, sharpness: float, tick: Tick) -> Tensor:
    """The mean at `sharpness` 0, the ODE's picture at 1, and on the line through both otherwise."""
    schedule = schedule_for(flow=denoiser.flow, vector=False)
    prediction, noisy, snr = end
    for _ in range(STEPS):
        noisy = noisy + (math.sqrt(_GROWTH * snr) - math.sqrt(snr)) * prediction
        snr *= _GROWTH
        prediction = denoise(denoiser, schedule, noisy, snr)
        require_finite(prediction, "a sharpening step")
        tick(prediction)
    return end.prediction.lerp(prediction, sharpness)
