"""The node that turns a memory back into images."""

from typing import Any

from comfy_api.latest import io

from ..vov_core.decoding import decode
from ..vov_core.memory import Memory
from .clips import to_images, to_video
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
            outputs=[
                io.Image.Output(display_name="images"),
                io.Float.Output(display_name="fps"),
                io.Video.Output(display_name="video"),
            ],
        )

    @classmethod
    def execute(cls, memory: Memory, **prior: Any) -> io.NodeOutput:
        images = to_images(decode(ComfyPrior(**prior), memory, progress=NodeProgress()))
        fps = memory.geometry.fps
        return io.NodeOutput(images, float(fps), to_video(images, fps))
