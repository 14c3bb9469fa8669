"""The nodes that make a memory."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import folder_paths
from comfy_api.latest import Input, io
from torch import Tensor

from ..vov_core import limits
from ..vov_core.encoding import Encoded, Encoder
from ..vov_core.errors import VovError
from ..vov_core.media.checkpoints import CheckpointFolder
from ..vov_core.memory import Memory
from ..vov_core.options import ADAPTERS, DEFAULT_EFFORT, EFFORTS
from ..vov_core.summary import summarise
from .clips import to_footage, to_images
from .prior import ComfyPrior
from .progress import NodeProgress
from .sockets import CATEGORY, MemorySocket, prior_inputs, seed_input, size_inputs, size_of


class Fit(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        effort = io.Combo.Input(
            "effort",
            options=list(EFFORTS),
            default=DEFAULT_EFFORT,
            tooltip="A longer fit gives a better picture at the same size.",
        )
        adapter = io.Combo.Input(
            "adapter",
            options=list(ADAPTERS),
            optional=True,
            advanced=True,
            tooltip="keyed needs fewer passes. Only lora can be exported as a LoRA file.",
        )
        return io.Schema(
            node_id="VOVFit",
            display_name="Fit One-Vector LoRA",
            category=CATEGORY,
            description="Teaches the model to recall the images from any seed. For the most "
            "quality per byte, use SMC Select alone.",
            inputs=[*_inputs(effort), *_extras_inputs(), adapter],
            outputs=_outputs(),
        )

    @classmethod
    def execute(
        cls, effort: str, caption: str, seed: int, adapter: str = ADAPTERS[0], **inputs: Any
    ) -> io.NodeOutput:
        def fit(encoder: Encoder, size: int | None) -> Encoded:
            encoder = replace(encoder, keyed=adapter == "keyed")
            return encoder.fit(encoder.blank(caption, seed), size, EFFORTS[effort].passes)

        return _run(fit, **inputs)


class Select(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        steps = io.Int.Input(
            "steps",
            default=EFFORTS[DEFAULT_EFFORT].steps,
            min=limits.STEPS.least,
            max=limits.STEPS.most,
            tooltip="More steps give a slightly better picture. Decoding takes as many.",
        )
        memory = MemorySocket.Input(
            "memory", optional=True, tooltip="A memory whose vector, caption and seed to build on."
        )
        return io.Schema(
            node_id="VOVSelect",
            display_name="SMC Select",
            category=CATEGORY,
            description="Stores the sampling noises that steer the model to the images. "
            "It needs no training.",
            inputs=[*_inputs(steps), memory, *_extras_inputs()],
            outputs=_outputs(),
        )

    @classmethod
    def execute(
        cls, steps: int, caption: str, seed: int, memory: Memory | None = None, **inputs: Any
    ) -> io.NodeOutput:
        if memory and caption not in ("", memory.caption):
            raise VovError("the memory has its own caption; empty the caption on SMC Select")

        def select(encoder: Encoder, size: int | None) -> Encoded:
            return encoder.select(memory or encoder.blank(caption, seed), size, steps)

        return _run(select, **inputs)


def _inputs(work: io.Input) -> list[io.Input]:
    return [
        *prior_inputs(),
        io.Image.Input("images", optional=True, tooltip="One image, or the frames of a clip."),
        io.Video.Input("video", optional=True, tooltip="A clip, in place of images."),
        io.String.Input(
            "caption", multiline=True, default="", tooltip="What the images show. It is stored."
        ),
        *size_inputs("The most that the whole file may take. 0 picks a size to suit the images."),
        work,
        io.Float.Input(
            "fps",
            default=0,
            min=0,
            max=1000,
            step=0.001,
            advanced=True,
            tooltip="A clip's frame rate. 0 is the video's own, or 16 for a batch of images.",
        ),
        seed_input("Picks the hash and the candidate noises. Any seed does about as well."),
    ]


def _outputs() -> list[io.Output]:
    return [
        MemorySocket.Output(display_name="memory", tooltip="For Entropy Encode to save."),
        io.Image.Output(display_name="decode", tooltip="What the memory decodes to."),
    ]


def _extras_inputs() -> list[io.Input]:
    def switch(name: str, tooltip: str) -> io.Input:
        return io.Boolean.Input(name, default=False, optional=True, advanced=True, tooltip=tooltip)

    return [
        io.Mask.Input("mask", optional=True, tooltip="Load Image's mask, to keep transparency."),
        switch("drop_alpha", "Lay transparency on white, and spend no bytes on it."),
        switch("drop_sound", "Leave out the video's sound."),
    ]


def _run(
    operation: Callable[[Encoder, int | None], Encoded],
    *,
    fps: float,
    size: float,
    unit: str,
    images: Tensor | None = None,
    video: Input.Video | None = None,
    mask: Tensor | None = None,
    drop_alpha: bool = False,
    drop_sound: bool = False,
    **prior: Any,
) -> io.NodeOutput:
    clip = to_footage(images, video, mask, fps).clip(drop_alpha=drop_alpha, drop_sound=drop_sound)
    decoded, progress = list[Tensor](), NodeProgress(prior["model"])
    # Unlike the temp folder, this one outlasts a restart, and the server does not serve it.
    with CheckpointFolder(Path(folder_paths.get_system_user_directory("vov"))) as checkpoints:
        encoder = Encoder(ComfyPrior(**prior), clip, progress, decoded.append, checkpoints)
        encoded = operation(encoder, size_of(size, unit, clip.geometry))
    report = str(replace(summarise(encoded.memory), psnr=encoded.psnr))
    return io.NodeOutput(encoded.memory, to_images(decoded, encoded.memory), ui={"text": [report]})
