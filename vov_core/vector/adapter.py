"""The LoRA that a vector stands for, worn through hooks that leave the model's weights alone."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from ..errors import VovError
from ..memory import Vector
from ..noise import Purpose, Stream
from ..prior import Denoiser
from .hashing import Hash

_IN_A_BLOCK = re.compile(r"blocks?\.")
# A step on a down row changes its output in proportion to its width, so wider rows take less.
_DOWN_WIDTH = 256


@dataclass(frozen=True)
class Site:
    """A layer that the adapter adds to. A convolution is adapted at its centre tap only."""

    module: nn.Module
    inputs: int
    outputs: int
    channel_axis: int


def find_sites(modules: Mapping[str, nn.Module]) -> list[Site]:
    """Every linear layer and unstrided 2-D convolution in a block, in the order of their names."""
    sites = []
    for name in sorted(filter(_IN_A_BLOCK.search, modules)):
        match modules[name]:
            case nn.Conv2d(stride=(1, 1), in_channels=inputs, out_channels=outputs):
                sites.append(Site(modules[name], inputs, outputs, channel_axis=1))
            # By shape, not class: quantised linear layers do not derive from nn.Linear.
            case object(in_features=int(inputs), out_features=int(outputs)):
                sites.append(Site(modules[name], inputs, outputs, channel_axis=-1))
    return sites


def weights_per_rank(sites: list[Site]) -> int:
    return sum(site.inputs + site.outputs for site in sites)


class Adapter:
    """Adds up·down·x to each site, where (down, up) = (anchor, 0) + hashed vector.

    The anchors are seeded unit-norm rows. They cost no bits, and let a vector of zeros both
    leave the model unchanged and receive a gradient.
    """

    def __init__(self, denoiser: Denoiser, length: int, rank: int, seed: int) -> None:
        self.sites, self.rank = find_sites(denoiser.modules), rank
        self.sizes = [rank * n for site in self.sites for n in (site.inputs, site.outputs)]
        if length > sum(self.sizes):
            raise VovError("wrong model: it has too few layers for this memory's vector")
        self.hash = Hash(length, sum(self.sizes), seed, denoiser.device)
        anchors = Stream(seed, Purpose.ANCHORS).signs(sum(self.sizes)).float()
        gains = torch.ones_like(anchors)
        parts = zip(self.sites, self._pairs(anchors), self._pairs(gains), strict=True)
        for site, (down_anchor, up_anchor), (down_gain, _) in parts:
            down_anchor /= math.sqrt(site.inputs)
            down_gain *= _DOWN_WIDTH / site.inputs
            up_anchor.zero_()
        self.anchors, self.gains = anchors.to(denoiser.device), gains.to(denoiser.device)
        self.matrices = self._pairs(self.anchors)

    def load(self, vector: Tensor) -> None:
        """Gradients of later model calls reach `vector`."""
        self.matrices = self._pairs(self.anchors + self.gains * self.hash(vector))

    @contextmanager
    def attached(self) -> Iterator[None]:
        with ExitStack() as hooks:
            for index, site in enumerate(self.sites):
                hooks.enter_context(site.module.register_forward_hook(partial(self._add, index)))
            yield

    def _pairs(self, weights: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Each site's down (rank, inputs) and transposed up (rank, outputs), as views."""
        matrices = [part.view(self.rank, -1) for part in weights.split(self.sizes)]
        return list(zip(matrices[::2], matrices[1::2], strict=True))

    def _add(self, index: int, _: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        axis, (down, up) = self.sites[index].channel_axis, self.matrices[index]
        x, y = inputs[0].movedim(axis, -1), output.movedim(axis, -1)
        low = x.reshape(-1, x.shape[-1]) @ down.T.to(x.dtype)
        total = torch.addmm(y.reshape(-1, y.shape[-1]), low.to(y.dtype), up.to(y.dtype))
        return total.view(y.shape).movedim(-1, axis)


@contextmanager
def wearing(denoiser: Denoiser, vector: Vector, seed: int) -> Iterator[None]:
    adapter = Adapter(denoiser, len(vector.symbols), vector.rank, seed)
    symbols = torch.frombuffer(bytearray(vector.symbols), dtype=torch.int8)
    adapter.load(vector.step * symbols.to(denoiser.device).float())
    with adapter.attached():
        yield
