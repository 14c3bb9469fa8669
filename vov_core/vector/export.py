"""A vector as an ordinary LoRA, for ComfyUI's stock loader and for peft."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

from ..errors import VovError, needing
from ..families import DIFFUSERS_FAMILIES, diffusers_name
from ..memory import Memory
from ..options import LORA_FORMATS
from .adapter import adapter_of

Modules = Mapping[str, nn.Module]


def comfyui_lora(memory: Memory, segment: int, modules: Modules) -> dict[str, Tensor]:
    """With no `alpha` beside them, ComfyUI applies these weights at scale 1."""
    return {
        f"diffusion_model.{name}.lora_{side}.weight": weight
        for name, down, up in _layers(memory, segment, modules)
        for side, weight in (("down", down), ("up", up))
    }


def write_comfyui(memory: Memory, segment: int, modules: Modules, file: Path) -> None:
    metadata = {"caption": memory.caption, "model": str(memory.model)}
    save_file(comfyui_lora(memory, segment, modules), file, metadata)


def write_peft(memory: Memory, segment: int, modules: Modules, folder: Path) -> None:
    family, rank = memory.model.family, memory.plain_vector_of(segment).rank
    if family not in DIFFUSERS_FAMILIES:
        raise VovError(f"a memory of {memory.model} has no peft form; use the comfyui format")
    with needing("peft"):
        from peft import LoraConfig

    names, weights = [], {}
    for name, down, up in _layers(memory, segment, modules):
        names.append(diffusers_name(family, name))
        weights[f"base_model.model.{names[-1]}.lora_A.weight"] = down
        weights[f"base_model.model.{names[-1]}.lora_B.weight"] = up
    LoraConfig(r=rank, lora_alpha=rank, target_modules=names).save_pretrained(str(folder))
    save_file(weights, folder / "adapter_model.safetensors")


WRITERS = dict(zip(LORA_FORMATS, (write_comfyui, write_peft), strict=True))


def _layers(memory: Memory, segment: int, modules: Modules) -> Iterator[tuple[str, Tensor, Tensor]]:
    """Each site's name, down and up, shaped as a LoRA of that kind of layer."""
    adapter = adapter_of(memory.plain_vector_of(segment), memory.seed, modules, torch.device("cpu"))
    for site, (down, up) in zip(adapter.sites, adapter.matrices, strict=True):
        up = up.T
        if isinstance(site.module, nn.Conv2d):
            rows, columns = (side // 2 for side in site.module.kernel_size)
            down = functional.pad(down[..., None, None], (columns, columns, rows, rows))
            up = up[..., None, None]
        # Copies, as safetensors refuses views of one tensor.
        yield site.name, down.clone(), up.contiguous().clone()
