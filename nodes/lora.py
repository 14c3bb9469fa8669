"""The nodes that use a memory wherever a LoRA goes."""

from functools import cache
from typing import Any

import comfy.sd
import torch
from comfy.model_patcher import ModelPatcher
from comfy.patcher_extension import WrappersMP
from comfy_api.latest import io
from torch import Tensor, nn

from ..vov_core import limits
from ..vov_core.media.files import writing
from ..vov_core.memory import Memory, Vector
from ..vov_core.vector import export
from ..vov_core.vector.adapter import Adapter, adapter_of
from .save import next_output, prefix_input
from .sockets import CATEGORY, MemorySocket
from .training import hookable
from .traits import identify, modules_of


class ApplyMemory(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        strength = io.Float.Input(
            "strength", default=1, min=-10, max=10, step=0.05, tooltip="As for any LoRA."
        )
        return io.Schema(
            node_id="VOVApplyMemory",
            display_name="Apply Memory",
            category=CATEGORY,
            description="A MODEL that carries a memory's vector, for the stock KSampler.",
            inputs=_inputs(strength),
            outputs=[
                io.Model.Output(),
                io.String.Output(display_name="caption", tooltip="The prompt that recalls it."),
            ],
        )

    @classmethod
    def execute(
        cls, memory: Memory, model: ModelPatcher, strength: float, segment: int
    ) -> io.NodeOutput:
        memory.require_family(identify(model))
        if (vector := memory.vector_of(segment - 1)).keyed:
            return io.NodeOutput(_wearing(model, vector, memory.seed, strength), memory.caption)
        lora = export.comfyui_lora(memory, segment - 1, modules_of(model))
        carrying, _ = comfy.sd.load_lora_for_models(model, None, lora, strength, 0)
        return io.NodeOutput(carrying, memory.caption)


class ExportLora(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        form = io.Combo.Input(
            "format",
            options=list(export.WRITERS),
            tooltip="A file for ComfyUI's LoRA loaders, or an adapter folder for peft.",
        )
        return io.Schema(
            node_id="VOVExportLora",
            display_name="Export Memory as LoRA",
            category=CATEGORY,
            description="Writes a memory's vector to the output folder as an ordinary LoRA.",
            inputs=_inputs(form, prefix_input("loras/memory")),
            outputs=[io.String.Output(display_name="name", tooltip="What it was saved as.")],
            is_output_node=True,
        )

    @classmethod
    def execute(
        cls, memory: Memory, model: ModelPatcher, format: str, filename_prefix: str, segment: int
    ) -> io.NodeOutput:
        memory.require_family(identify(model))
        suffix = ".safetensors" if format == "comfyui" else ""
        path, saved = next_output(filename_prefix, suffix, memory)
        with writing(path) as draft:
            export.WRITERS[format](memory, segment - 1, modules_of(model), draft)
        return io.NodeOutput(path.name, ui={"files": [saved]})


def _wearing(model: ModelPatcher, vector: Vector, seed: int, strength: float) -> ModelPatcher:
    """Keys cannot be merged into weights, so this clone puts the adapter on for each call."""

    @cache
    def adapter_on(network: nn.Module, device: torch.device) -> Adapter:
        return adapter_of(vector, seed, dict(network.named_modules()), device)

    def wear(call: Any, x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        network = call.class_obj.diffusion_model
        with hookable(network), adapter_on(network, x.device).attached(x.shape, strength):
            return call(x, *args, **kwargs)

    carrying = model.clone()
    carrying.add_wrapper(WrappersMP.APPLY_MODEL, wear)
    return carrying


def _inputs(*own: io.Input) -> list[io.Input]:
    return [
        MemorySocket.Input("memory", tooltip="A memory with a vector."),
        io.Model.Input("model", tooltip="The model that it was fitted on."),
        *own,
        io.Int.Input(
            "segment",
            default=1,
            min=1,
            max=limits.FRAMES.most,
            advanced=True,
            tooltip="A long clip has a vector for each of its segments.",
        ),
    ]
