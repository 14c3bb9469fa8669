"""The operation that makes new frames from memories."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from .clip import join, resample
from .decoding import decode_segment, require_model
from .edit import masks, merge, repaint, settle
from .edit.merge import Part
from .edit.settings import Edit
from .errors import VovError
from .families import prompt_for
from .memory import Cut, Memory
from .prior import Denoiser, Prior
from .progress import Progress, Tick, silent, ticker
from .render import to_frames, to_latent


class Editor:
    """One edit of one or more memories. Making it refuses what cannot be done, before any work.

    It works on the memories' decodes with the plain model. So it suits any layers, and no fit,
    however long, can make a memory deaf to a new prompt.
    """

    def __init__(
        self, prior: Prior, parts: Sequence[Part], edit: Edit, mask: Tensor | None = None
    ) -> None:
        self.prior, self.edit, self.parts = prior, edit, merge.active_parts(parts)
        self.lead = self.parts[0].memory
        for part in self.parts:
            require_model(prior, part.memory)
        self.output = self._resized(self.lead)
        self.mask = None if mask is None else masks.fitted(mask, self.output.geometry)
        self.captions = [part.memory.caption for part in self.parts]
        self.recomposes = len(self.parts) > 1 or self.output.geometry != self.lead.geometry
        known = {"", *map(prompt_for, self.captions)}
        self.repaints = prompt_for(edit.prompt) not in known or bool(prompt_for(edit.negative))
        if not prior.traits.takes_text and (self.repaints or not (self.recomposes or parts[1:])):
            raise VovError(
                f"{prior.traits.model} takes no text, so a prompt cannot edit its memories"
            )

    def frames(self, progress: Progress = silent) -> Iterator[Tensor]:
        """uint8 frames (H, W, 3) of `output.geometry`."""
        steps = sum(s.layers.steps for part in self.parts for s in part.memory.segments)
        count = len(self.lead.segments)
        steps += count * (self.recomposes * settle.STEPS + self.repaints * repaint.STEPS)
        tick = ticker(progress, "editing", steps)
        return join((self._segment(i, tick) for i in range(count)), self.output.cut.overlap)

    def _segment(self, index: int, tick: Tick) -> Tensor:
        decodes = [decode_segment(self.prior, part.memory, index, tick) for part in self.parts]
        (latent, frames, _), span = decodes[0], self.output.spans[index]
        if self.recomposes:
            latent = self._recompose([decode.frames for decode in decodes], len(span), tick)
            frames = to_frames(self.prior, self.output, latent, len(span))
        if not self.repaints:
            return frames
        if self.mask is None:
            return self._repaint(latent, torch.ones(()), len(span), tick)
        mask = self.mask[span.start : span.stop]
        allowed = masks.on_latent(mask, self.prior.traits, self.output.geometry)
        return masks.confine(self._repaint(latent, allowed, len(span), tick), frames, mask)

    def _recompose(self, decodes: list[Tensor], count: int, tick: Tick) -> Tensor:
        """The decodes as one latent of the output's size."""
        size = (count, self.output.geometry.height, self.output.geometry.width)
        latents = [to_latent(self.prior, self.output, resample(x, size)) for x in decodes]
        draft = merge.overlay(latents, [part.weight for part in self.parts])
        snr = 0.4 * 100**self.edit.strength

        def job(*captioned: Denoiser) -> Tensor:
            return settle.settle(self._blend(captioned), draft, snr, self.edit.seed, tick)

        return self.prior.run(job, tuple(draft.shape), *self.captions)

    def _repaint(self, latent: Tensor, allowed: Tensor, count: int, tick: Tick) -> Tensor:
        def job(*denoisers: Denoiser) -> Tensor:
            captioned, (new, *negative) = denoisers[: len(self.parts)], denoisers[len(self.parts) :]
            if negative:
                new = merge.mixed([new, *negative], [2, -1])
            where = allowed.to(new.device)
            return repaint.repaint(self._blend(captioned), new, latent, where, self.edit, tick)

        prompt = prompt_for(self.edit.prompt) or self.lead.caption
        prompts = (*self.captions, prompt, *filter(prompt_for, [self.edit.negative]))
        edited = self.prior.run(job, tuple(latent.shape), *prompts)
        return to_frames(self.prior, self.output, edited, count)

    def _blend(self, captioned: Sequence[Denoiser]) -> Denoiser:
        return merge.mixed(captioned, [part.weight for part in self.parts])

    def _resized(self, memory: Memory) -> Memory:
        edit, old, traits = self.edit, memory.geometry, self.prior.traits
        width, height = edit.width or old.width, edit.height or old.height
        new = replace(old, width=width, height=height, frames=edit.frames or old.frames)
        if new.frames == old.frames:
            return replace(memory, geometry=new)
        if len(memory.segments) > 1 or new.frames > traits.segment_frames:
            raise VovError(
                "a new length needs both the memory and the output to be at most "
                f"{traits.segment_frames} frames long on {traits.model}"
            )
        return replace(memory, geometry=new, cut=Cut(new.frames))
