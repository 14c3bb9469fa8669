"""The one sampling loop. Selection, replay and recall differ only in where its noise comes from."""

import math
from collections.abc import Iterator
from typing import Protocol

import torch
from torch import Tensor

from .errors import VovError
from .noise import Purpose, Stream
from .prior import Denoiser
from .progress import Tick
from .schedule import Schedule


class NoiseSource(Protocol):
    @property
    def seed(self) -> int: ...

    @property
    def steps(self) -> int: ...

    def __call__(self, step: int, prediction: Tensor) -> tuple[float, Tensor]:
        """How much this step adds to the signal-to-noise ratio, and its unit-variance noise."""


@torch.no_grad()
def sample(
    denoiser: Denoiser, schedule: Schedule, source: NoiseSource, tick: Tick
) -> Iterator[Tensor]:
    """Ancestral sampling from pure noise; yields x0 as predicted first and after each step.

    The state is y = snr·x0 + √snr·noise, in which the step is the same for every model:

        y += gain·prediction + √gain·z,    snr += gain
    """

    def predict(step: int, unit_noisy: Tensor, snr: float) -> Tensor:
        sigma = schedule.sigma(snr)
        prediction = denoiser.predict(sigma * unit_noisy, sigma)
        require_finite(prediction, f"sampling step {step}")
        return prediction

    state, snr = torch.zeros(denoiser.shape, device=denoiser.device), 0.0
    # Unbridged, a model has never seen pure noise. Its guess would be no better than zero, and
    # would differ between precisions more than any later one.
    prediction = torch.zeros_like(state)
    if schedule.bridge:
        start = Stream(source.seed, Purpose.START).normal(denoiser.shape)
        prediction = predict(0, start.to(denoiser.device), snr)
    tick()
    yield prediction
    for step in range(source.steps):
        gain, z = source(step, prediction)
        state = state + gain * prediction + math.sqrt(gain) * z
        snr += gain
        prediction = predict(step + 1, state / math.sqrt(snr), snr)
        tick()
        yield prediction


def require_finite(values: Tensor, where: str) -> None:
    if not values.isfinite().all():
        raise VovError(f"the model returned NaN at {where}; try it at a higher precision")
