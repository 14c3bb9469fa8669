"""The operations that make a memory: fitting a vector, selecting a path, or both."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from torch import Tensor

from . import budget, limits
from .bitstream.container import overhead, pack, unpack
from .bitstream.layers import pack_vector, path_capacity
from .clip import Clip, cut_for, join, split
from .digest import digest_of
from .errors import VovError
from .memory import Layers, Memory, Segment, Vector
from .path.candidates import Candidates
from .path.selection import Selection, walk
from .path.trust import TRUST_CALLS, measure_trust
from .prior import Denoiser, Prior
from .progress import Progress, Tick, silent, ticker
from .quality import psnr, squared_error
from .render import render, to_frames, to_latent
from .vector.fit import fit_vector
from .vector.recall import TRIALS, recall

# A step's search needs some choices to work with, and the step costs half a byte of its own.
_LEAST_STEP_BYTES = 4
_RECALL_CALLS = 1 + limits.RECALL_STEPS.most


@dataclass(frozen=True)
class Encoded:
    memory: Memory
    """As read back from its own bytes."""
    psnr: float
    """Of the decoded frames against the source, in dB."""


@dataclass(frozen=True)
class Encoder:
    """Makes memories of one clip on one prior. Every `size` bounds the whole file, in bytes."""

    prior: Prior
    clip: Clip
    progress: Progress = silent
    on_frame: Callable[[Tensor], object] = lambda frame: None
    """Receives the decode of each new memory, frame by frame."""

    def blank(self, caption: str = "", seed: int = 0) -> Memory:
        """A memory with no layers yet."""
        traits, geometry = self.prior.traits, self.clip.geometry
        memory = Memory(traits.model, geometry, cut_for(traits, geometry.frames), caption, seed)
        overhead(memory, 0)  # refuses a caption or seed that the format cannot hold
        return memory

    def fit(self, blank: Memory, size: int | None, passes: int) -> Encoded:
        """A memory with a vector."""
        self.prior.traits.require_whole_view(blank.geometry)
        rooms = budget.rooms(blank, self.prior.traits, budget.VECTOR, size)
        tick = ticker(
            self.progress, "fitting", len(rooms) * (passes + (TRIALS + 1) * _RECALL_CALLS)
        )
        return self._assemble(
            blank, lambda i, source: self._fit(blank, source, rooms[i], passes, tick)
        )

    def select(self, base: Memory, size: int | None, steps: int) -> Encoded:
        """`base`, blank or with a vector, with a new path."""
        base.require_family(self.prior.traits.model)
        if replace(base.geometry, fps=self.clip.geometry.fps) != self.clip.geometry:
            raise VovError(
                f"the memory is of {base.geometry}, but the images are {self.clip.geometry}"
            )
        vectors = [s.layers.vector for s in base.segments] or [None] * len(base.spans)
        spent = sum(len(pack_vector(vector)) for vector in vectors if vector)
        rooms = budget.rooms(base, self.prior.traits, budget.PATH, size, spent)
        steps = min(limits.STEPS.check(steps), min(rooms) // _LEAST_STEP_BYTES)
        calls = sum(1 + steps + (v.recall_steps + TRUST_CALLS if v else 0) for v in vectors)
        tick = ticker(self.progress, "selecting", calls)
        return self._assemble(
            base, lambda i, source: self._select(base, source, vectors[i], rooms[i], steps, tick)
        )

    def fit_and_select(self, blank: Memory, size: int | None, passes: int, steps: int) -> Encoded:
        """A memory with both layers, each given half of what the header leaves."""
        limits.STEPS.check(steps)
        vector_size = None
        if size is not None:
            budget.require(blank, 2 * budget.VECTOR.least, size)
            vector_size = (size + overhead(blank, size)) // 2
        fitted = Encoder(self.prior, self.clip, self.progress).fit(blank, vector_size, passes)
        return self.select(fitted.memory, size, steps)

    def _fit(
        self, blank: Memory, source: Tensor, room: int, passes: int, tick: Tick
    ) -> tuple[Layers, Tensor]:
        target = to_latent(self.prior, blank, source)

        def job(denoiser: Denoiser) -> Vector:
            return fit_vector(denoiser, target, room, passes, blank.seed, tick)

        layers = Layers(self.prior.run(job, tuple(target.shape), blank.caption, train=True))
        frames = render(self.prior, blank, layers, len(source), blank.seed, tick).frames
        for _ in range(layers.steps, _RECALL_CALLS):  # counted, but not needed
            tick()
        return layers, frames

    def _select(
        self, base: Memory, source: Tensor, vector: Vector | None, room: int, steps: int, tick: Tick
    ) -> tuple[Layers, Tensor]:
        target = to_latent(self.prior, base, source)

        def job(denoiser: Denoiser) -> tuple[Layers, Tensor]:
            goal, recalled, trust = target.to(denoiser.device), None, None
            if vector:
                recalled = recall(denoiser, vector, base.seed, base.seed, tick)
                trust = measure_trust(denoiser, recalled, goal, tick)
            candidates = Candidates(base.seed, denoiser.shape, denoiser.device)
            size = path_capacity(room, steps, vector is not None)
            selection = Selection(candidates, goal, steps, size, trust)
            latent = walk(denoiser, selection, recalled, tick)
            return Layers(vector, selection.path), latent

        layers, latent = self.prior.run(job, tuple(target.shape), base.caption)
        return layers, to_frames(self.prior, base, latent, len(source))

    def _assemble(
        self, base: Memory, code: Callable[[int, Tensor], tuple[Layers, Tensor]]
    ) -> Encoded:
        """Run `code`, which gives a segment's layers and their decode, over the whole clip."""
        segments = []

        def decodes() -> Iterator[Tensor]:
            for index, source in enumerate(split(self.clip, base)):
                layers, frames = code(index, source)
                segments.append(Segment(layers, digest_of(frames, source, base.seed)))
                yield frames

        quality = self._measure(join(decodes(), base.cut.overlap))
        return Encoded(unpack(pack(replace(base, segments=tuple(segments)))), quality)

    def _measure(self, frames: Iterable[Tensor]) -> float:
        total = 0.0
        for frame, source in zip(frames, self.clip.frames(), strict=True):
            total += squared_error(frame, source)
            self.on_frame(frame)
        return psnr(total / self.clip.geometry.frames)
