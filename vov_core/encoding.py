"""The operations that make a memory: fitting a vector, selecting a path, or both."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from torch import Tensor

from . import budget, limits
from .bitstream.container import overhead, pack, unpack
from .bitstream.layers import PROBE_PROJECTIONS, pack_vector, path_capacity
from .clip import Clip, cut_for, join, split
from .digest import digest_of
from .errors import VovError
from .memory import Layers, Memory, Plan, Segment, Vector
from .options import Effort
from .path.aim import Aim, revisions
from .path.candidates import Candidates
from .path.selection import Selection, walk
from .path.trust import TRUST_CALLS, measure_trust
from .prior import Denoiser, Prior
from .probe import take_probe
from .progress import Progress, Tick, silent, ticker
from .quality import mean_psnr
from .render import render, to_frames, to_latent
from .team import ALONE, Team
from .vector.fit import Fit
from .vector.quantise import affordable_length
from .vector.recall import TRIALS, recall
from .vector.resuming import Checkpoints

_RECALL_CALLS = 1 + limits.RECALL_STEPS.most

_Coded = tuple[Layers, Tensor]
"""A segment's layers and their decode."""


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
    on_frame: Callable[[Tensor], object] = silent
    """Receives the decode of each new memory, frame by frame."""
    checkpoints: Checkpoints | None = None
    team: Team = ALONE
    keyed: bool = True
    """Whether vectors are position-keyed, or plain LoRAs."""

    def blank(self, caption: str = "", seed: int = 0) -> Memory:
        """A memory with no layers yet."""
        traits, geometry = self.prior.traits, self.clip.geometry
        return Memory(traits.model, geometry, cut_for(traits, geometry), caption, seed)

    def encode(self, blank: Memory, layers: str, size: int | None, effort: Effort) -> Encoded:
        """`layers` is path, vector or both."""
        if layers == "path":
            return self.select(blank, size, effort.steps)
        if layers == "vector":
            return self.fit(blank, size, effort.passes)
        return self.fit_and_select(blank, size, effort.passes, effort.steps)

    def fit(self, blank: Memory, size: int | None, passes: int) -> Encoded:
        """A memory with a vector."""
        self.prior.traits.require_whole_view(blank.geometry)
        blank = self._with_extras(blank, size)
        rooms = budget.rooms(blank, self.prior.traits, budget.VECTOR, size)
        limits.ALL_ENTRIES.check(sum(map(affordable_length, rooms)))
        calls = passes + (TRIALS + 1) * _RECALL_CALLS
        tick = ticker(self.progress, "fitting", len(rooms) * calls)

        def code(index: int, source: Tensor, team: Team) -> _Coded:
            fit = Fit(rooms[index], passes, blank.seed, self.keyed, team)
            return self._fit(blank, source, fit, tick)

        return self._assemble(blank, code, shared=True)

    def select(self, base: Memory, size: int | None, steps: int) -> Encoded:
        """`base`, blank or with a vector, with a new path."""
        base.require_family(self.prior.traits.model)
        if replace(base.geometry, fps=self.clip.geometry.fps) != self.clip.geometry:
            raise VovError(
                f"the memory is of {base.geometry}, but the images are {self.clip.geometry}"
            )
        base = self._ready_for_path(base, size)
        vectors = [s.layers.vector for s in base.segments] or [None] * len(base.spans)
        spent = sum(len(pack_vector(vector)) for vector in vectors if vector)
        rooms = budget.rooms(base, self.prior.traits, budget.PATH, size, spent)
        steps = min(limits.STEPS.check(steps), budget.most_steps(min(rooms)))
        limits.ALL_STEPS.check(steps * len(rooms))
        calls = len(rooms) * (1 + steps + len(revisions(steps)))
        calls += sum(vector.recall_steps + TRUST_CALLS for vector in vectors if vector)
        tick = ticker(self.progress, "selecting", calls)

        def code(index: int, source: Tensor, team: Team) -> _Coded:
            plan = Plan(steps, path_capacity(rooms[index], steps, bool(vectors[index])))
            return self._select(base, source, vectors[index], plan, tick)

        return self._assemble(base, code, shared=False)

    def fit_and_select(self, blank: Memory, size: int | None, passes: int, steps: int) -> Encoded:
        """A memory with both layers, each given half of what the header leaves."""
        limits.ALL_STEPS.check(limits.STEPS.check(steps) * len(blank.spans))
        blank, vector_size = self._with_extras(blank, size), None
        if size is not None:
            budget.require(self._ready_for_path(blank, size), 2 * budget.VECTOR.least, size)
            vector_size = (size + overhead(blank, size)) // 2
        fitted = replace(self, on_frame=silent).fit(blank, vector_size, passes)
        return self.select(fitted.memory, size, steps)

    def _with_extras(self, base: Memory, size: int | None) -> Memory:
        return base if base.extras else replace(base, extras=self.clip.extras(size))

    def _ready_for_path(self, base: Memory, size: int | None) -> Memory:
        """`base` with a header as long as it will be."""
        return replace(self._with_extras(base, size), probe=(0,) * PROBE_PROJECTIONS)

    def _fit(self, blank: Memory, source: Tensor, fit: Fit, tick: Tick) -> _Coded:
        target = to_latent(self.prior, blank, source)

        def job(denoiser: Denoiser) -> Vector:
            return fit.run(denoiser, target, partial(tick, target=target), self.checkpoints)

        layers = Layers(self.prior.run(job, tuple(target.shape), blank.caption, train=True))
        frames = render(self.prior, blank, layers, len(source), blank.seed, tick).frames
        for _ in range(layers.steps, _RECALL_CALLS):  # counted, but not needed
            tick()
        return layers, frames

    def _select(
        self, base: Memory, source: Tensor, vector: Vector | None, plan: Plan, tick: Tick
    ) -> _Coded:
        target = to_latent(self.prior, base, source)

        def job(denoiser: Denoiser) -> tuple[Layers, Tensor]:
            goal, recalled, trust = target.to(denoiser.device), None, None
            if vector:
                recalled = recall(denoiser, vector, base.seed, base.seed, tick)
                trust = measure_trust(denoiser, recalled, goal, tick)
            candidates = Candidates(base.seed, denoiser.shape, denoiser.device)
            selection = Selection(candidates, Aim(denoiser, goal, plan, tick), trust)
            end = walk(denoiser, selection, recalled, partial(tick, target=goal))
            return Layers(vector, selection.path), end.prediction

        layers, latent = self.prior.run(job, tuple(target.shape), base.caption)
        return layers, to_frames(self.prior, base, latent, len(source))

    def _assemble(
        self, base: Memory, code: Callable[[int, Tensor, Team], _Coded], *, shared: bool
    ) -> Encoded:
        """Run `code` over the whole clip. If `shared`, several ranks can work on a segment."""
        segments = []

        def work(item: tuple[int, Tensor], team: Team) -> tuple[Segment, Tensor]:
            layers, frames = code(*item, team)
            return Segment(layers, digest_of(frames, item[1], base.seed)), frames

        def decodes() -> Iterator[Tensor]:
            items = enumerate(split(self.clip, base))
            for segment, frames in self.team.map(work, items, shared=shared):
                segments.append(segment)
                yield frames

        frames = map(self._shown, join(decodes(), base.cut.overlap))
        quality = mean_psnr(frames, self.clip.frames())
        memory = replace(base, segments=tuple(segments))
        if memory.has_path:
            memory = replace(memory, probe=take_probe(self.prior, memory))
        return Encoded(unpack(pack(memory)), quality)

    def _shown(self, frame: Tensor) -> Tensor:
        self.on_frame(frame)
        return frame
