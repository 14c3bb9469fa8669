"""The node that turns a memory back into images."""

from typing import Any

from comfy_api.latest import io

from ..vov_core.decoding import decode
from ..vov_core.memory import Memory
from .clips import clip_output, clip_outputs
from .prior import ComfyPrior
from .progress import NodeProgress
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
            outputs=clip_outputs(),
        )

    @classmethod
    def execute(cls, memory: Memory, **prior: Any) -> io.NodeOutput:
        frames = decode(ComfyPrior(**prior), memory, progress=NodeProgress())
        return clip_output(frames, memory.geometry.fps)
