"""Letting the plain model turn a draft into a picture of its own."""

import numpy as np
from torch import Tensor

from ..prior import Denoiser
from ..progress import Tick
from ..sampler import Gaussian, Start, last, sample
from ..schedule import schedule_for

STEPS = 8
_FINAL_SNR = 25


def settle(denoiser: Denoiser, draft: Tensor, snr: float, seed: int, tick: Tick) -> Tensor:
    """`snr` is what the draft is worth: the higher, the less of it the model changes."""
    noises = Gaussian(seed, np.geomspace(snr, snr + _FINAL_SNR, STEPS).tolist())
    schedule = schedule_for(flow=denoiser.flow, vector=False)
    start = Start(draft.to(denoiser.device), snr)
    return last(sample(denoiser, schedule, start, noises, tick)).prediction
