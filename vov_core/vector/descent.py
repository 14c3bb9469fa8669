"""Gradient descent on a vector, at a rate that looks after itself."""

import math
import statistics
from collections.abc import Callable

import torch
from torch import Tensor

_WARM_UP = 20
_LAST_RATE = 0.3
"""The rate falls linearly to this share. It stays high, as frozen entries must be made up for."""
_DECAY = 3.0
"""The rate term before freezing, as the e-foldings by which it shrinks the vector over a fit."""
_WINDOW = 13
"""Passes whose mean loss is compared. A Fibonacci number of them covers the levels evenly."""
_RELAPSE = math.log(3)


class Descent:
    """Adam on a vector that starts at zero."""

    def __init__(self, length: int, rate: float, passes: int, device: torch.device) -> None:
        self.vector = torch.zeros(length, device=device, requires_grad=True)
        self.rate, self.passes, self.done = rate, passes, 0
        self.optimiser = torch.optim.AdamW(
            [self.vector], betas=(0.8, 0.95), weight_decay=_DECAY / (rate * passes)
        )
        # The loss's gradient on one of a million latent values would underflow in float16.
        self.scaler = torch.amp.GradScaler(device.type, init_scale=2.0**12, growth_interval=100)
        self.losses: list[float] = []
        self.before_window = self.vector.detach().clone()
        self.best = (math.inf, self.before_window)

    def step(self, loss_of: Callable[[Tensor], Tensor]) -> None:
        decay = 1 - (1 - _LAST_RATE) * self.done / self.passes
        self.done += 1
        self.optimiser.param_groups[0]["lr"] = self.rate * min(1, self.done / _WARM_UP) * decay
        loss = loss_of(self.vector)
        (self.vector.grad,) = torch.autograd.grad(self.scaler.scale(loss), self.vector)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.losses.append(loss.item())

    def recover(self) -> None:
        """If the fit has blown up, go back to its best vector and halve the rate.

        No one rate suits every model and picture, and a fit does not come back by itself.
        """
        if len(self.losses) < _WINDOW:
            return
        loss, self.losses = statistics.fmean(self.losses), []
        if loss < self.best[0]:
            self.best = (loss, self.before_window)
        elif not loss < self.best[0] + _RELAPSE:
            self.vector.detach().copy_(self.best[1])
            self.optimiser.state.clear()
            self.rate /= 2
        self.before_window = self.vector.detach().clone()
