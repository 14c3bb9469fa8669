"""Sampling from a vector, with plain Gaussian noise."""

from collections import deque
from collections.abc import Iterator

import torch
from torch import Tensor

from .. import limits
from ..memory import Vector
from ..prior import Denoiser
from ..progress import Tick
from ..sampler import Gaussian, from_noise, last, sample
from ..schedule import schedule_for
from .adapter import adapter_of

TRIALS = 3
_AVERAGED = 4


def recall(denoiser: Denoiser, vector: Vector, seed: int, noise_seed: int, tick: Tick) -> Tensor:
    """The latent that `vector`, hashed under `seed`, makes the model remember."""
    with adapter_of(vector, seed, denoiser.modules, denoiser.device).attached(denoiser.shape):
        return last(estimates(denoiser, vector.recall_steps, noise_seed, tick))


def estimates(denoiser: Denoiser, steps: int, seed: int, tick: Tick) -> Iterator[Tensor]:
    """After each step, the mean of the last few predictions, in which the seed's part cancels."""
    schedule = schedule_for(flow=denoiser.flow, vector=True)
    start = from_noise(denoiser, schedule, seed, tick)
    totals = [(k / (24 - k)) ** 2 for k in range(1, steps + 1)]  # 1/24 apart in a flow's time
    recent = deque([start.estimate], maxlen=_AVERAGED)
    for step in sample(denoiser, schedule, start, Gaussian(seed, totals), tick):
        recent.append(step.prediction)
        yield torch.stack(tuple(recent)).mean(dim=0)


def best_steps(denoiser: Denoiser, target: Tensor, seed: int, tick: Tick) -> int:
    """Where recall is nearest `target`. Later steps add detail of the model's own invention."""
    _, least, most = limits.RECALL_STEPS
    errors = torch.zeros(most, device=denoiser.device)
    # On noises that the decode does not use, so that the choice suits any seed.
    for trial in range(1, 1 + TRIALS):
        recalls = estimates(denoiser, most, seed ^ trial, tick)
        errors += torch.stack([(x - target).square().mean() for x in recalls])
    return least + int(errors[least - 1 :].argmin())
