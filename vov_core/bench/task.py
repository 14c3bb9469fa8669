"""One picture or clip on one model, as every method of the benchmark gets it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor

from ..bitstream.container import overhead
from ..budget import apportion, latent_values
from ..clip import join, split
from ..encoding import Encoder
from ..memory import Memory
from ..options import Effort
from ..prior import Denoiser
from ..render import to_frames, to_latent
from .classical import Coded
from .meter import Meter

SegmentCoder = Callable[[Denoiser, Tensor, int], tuple[int, Tensor]]
"""From the model, a latent and the bytes allowed, to the bytes taken and the decoded latent."""


@dataclass(frozen=True)
class Task:
    encoder: Encoder
    blank: Memory
    source: Tensor
    effort: Effort
    sizes: list[int]
    meter: Meter
    paths: dict[int, Memory] = field(default_factory=dict)
    """By size, so that several methods share an encode."""
    rungs: dict[object, int] = field(default_factory=dict)
    """Where each sweep ended, so that the next size starts there."""

    def code(self, coder: SegmentCoder, size: int, train: bool = False) -> Coded:
        """A rival's result, under VOV's own segments and header."""
        prior, blank = self.encoder.prior, self.blank
        taken, segments = overhead(blank, size), []
        rooms = apportion(max(0, size - taken), latent_values(blank, prior.traits))
        for source, room in zip(split(self.encoder.clip, blank), rooms, strict=True):
            target = to_latent(prior, blank, source)

            def job(
                model: Denoiser, target: Tensor = target, room: int = room
            ) -> tuple[int, Tensor]:
                return coder(model, target.to(model.device), room)

            spent, latent = prior.run(job, tuple(target.shape), blank.caption, train=train)
            taken += spent
            segments.append(to_frames(prior, blank, latent, len(source)))
        return Coded(taken, torch.stack(list(join(segments, blank.cut.overlap))))
