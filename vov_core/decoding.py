"""The operation that turns a memory back into frames."""

from collections.abc import Iterator

from torch import Tensor

from . import digest, limits
from .clip import join
from .errors import VovError
from .memory import Layers, Memory
from .prior import Prior
from .progress import Progress, silent, ticker
from .render import render


def decode(
    prior: Prior, memory: Memory, *, seed: int | None = None, progress: Progress = silent
) -> Iterator[Tensor]:
    """The memory's frames, uint8 (H, W, 3). None is yielded until its segment's digest matches.

    With `seed`, they are what the vector alone recalls from that seed's noise.
    """
    require_family(prior, memory)
    calls = sum(segment.layers.steps for segment in memory.segments)
    if seed is not None:
        if not memory.has_vector:
            raise VovError("only a memory with a vector can be recalled under another seed")
        limits.SEED.check(seed)
        calls += sum(Layers(segment.layers.vector).steps for segment in memory.segments)
    tick = ticker(progress, "decoding", calls)

    def segments() -> Iterator[Tensor]:
        for span, segment in zip(memory.spans, memory.segments, strict=True):
            frames = render(prior, memory, segment.layers, len(span), memory.seed, tick)
            if not digest.matches(segment.digest, frames, memory.seed):
                raise VovError(
                    f"wrong model: this is not the picture that was encoded; the file needs "
                    f"{memory.model}, with the VAE, text encoder and LoRAs that it was made with"
                )
            if seed is not None:
                frames = render(prior, memory, Layers(segment.layers.vector), len(span), seed, tick)
            yield frames

    return join(segments(), memory.cut.overlap)


def require_family(prior: Prior, memory: Memory) -> None:
    if prior.traits.model.family != memory.model.family:
        raise VovError(f"wrong model: the file needs {memory.model}, not {prior.traits.model}")
