"""The node that turns a memory back into images."""

from typing import Any

import torch
from comfy_api.latest import io

from ..vov_core.decoding import decode
from ..vov_core.memory import Memory
from .prior import ComfyPrior
from .progress import node_progress
from .sockets import CATEGORY, MemorySocket, prior_inputs


class Decode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="VOVDecode",
            display_name="Decode from Vector",
            category=CATEGORY,
            description="Regenerates a memory's images, from its vector, its path or both.",
            inputs=[MemorySocket.Input("memory", tooltip="The memory to decode."), *prior_inputs()],
            outputs=[io.Image.Output(display_name="images"), io.Float.Output(display_name="fps")],
        )

    @classmethod
    def execute(cls, memory: Memory, **prior: Any) -> io.NodeOutput:
        frames = decode(ComfyPrior(**prior), memory, progress=node_progress())
        return io.NodeOutput(torch.stack(list(frames)) / 255, float(memory.geometry.fps))
