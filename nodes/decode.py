"""The node that turns a memory back into images."""

from typing import Any

from comfy_api.latest import io

from ..vov_core.decoding import MOST_SHARPNESS, decode
from ..vov_core.memory import Memory
from .clips import clip_output, clip_outputs
from .prior import ComfyPrior
from .progress import NodeProgress
from .sockets import CATEGORY, MemorySocket, prior_inputs


class Decode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        sharpness = io.Float.Input(
            "sharpness",
            default=0,
            min=0,
            max=MOST_SHARPNESS,
            step=0.1,
            optional=True,
            tooltip="0 is nearest the source. More lets the model add plausible fine detail.",
        )
        return io.Schema(
            node_id="VOVDecode",
            display_name="Decode from Vector",
            category=CATEGORY,
            description="Regenerates a memory's images, from its vector, its path or both.",
            inputs=[
                MemorySocket.Input("memory", tooltip="The memory to decode."),
                *prior_inputs(),
                sharpness,
            ],
            outputs=clip_outputs(),
        )

    @classmethod
    def execute(cls, memory: Memory, sharpness: float = 0, **prior: Any) -> io.NodeOutput:
        progress = NodeProgress(prior["model"])
        frames = decode(ComfyPrior(**prior), memory, sharpness=sharpness, progress=progress)
        return clip_output(frames, memory)
