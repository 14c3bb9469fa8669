"""What every loader must agree on about a family, for files to pass between them."""

from .memory import ModelId
from .prior import Traits

# The clip lengths that the video models were trained on. Other models take a frame at a time.
_SEGMENT_FRAMES = {"wan2.1": 81, "wan2.2": 121}
# Sides are whole patches of two cells. Qwen-Image takes pairs of patches, because ComfyUI and
# diffusers centre an odd number of them differently.
_CELLS, _USUAL_CELLS = {"qwen-image": 4}, 2
DIFFUSERS_FAMILIES = ("ddpm", "wan2.1", "wan2.2", "qwen-image")
"""Those whose layers are the same in diffusers as in ComfyUI, up to their names."""
LATENT_PIPELINES = ("WanPipeline", "QwenImagePipeline")
"""The diffusers pipelines, DDPMs aside, that the command line loads."""
# A Wan block's layers, as the original checkpoints and ComfyUI name them, and as diffusers does.
_WAN_LAYERS = {
    "ffn.0": "ffn.net.0.proj",
    "ffn.2": "ffn.net.2",
    **{
        f"{attention}.{layer}": f"attn{number}.{renamed}"
        for number, attention in enumerate(["self_attn", "cross_attn"], start=1)
        for layer, renamed in {"q": "to_q", "k": "to_k", "v": "to_v", "o": "to_out.0"}.items()
    },
}


def latent_traits(
    model: ModelId, *, flow: bool, channels: int, compression: int, frame_stride: int | None
) -> Traits:
    frames = _SEGMENT_FRAMES.get(model.family, 1)
    multiple = compression * _CELLS.get(model.family, _USUAL_CELLS)
    return Traits(model, flow, channels, compression, multiple, frame_stride, frames)


def prompt_for(caption: str) -> str:
    """The caption as text encoders get it.

    Tokenizers disagree about white space, and ComfyUI would open a file for `embedding:name`.
    """
    return " ".join(caption.split()).replace("embedding:", "embedding :")


def original_name(family: str, name: str) -> str:
    """A module's name in the format and in ComfyUI, from its name in diffusers."""
    return _renamed(family, name, {theirs: ours for ours, theirs in _WAN_LAYERS.items()})


def diffusers_name(family: str, name: str) -> str:
    """The inverse of `original_name`, within the network that diffusers calls the model."""
    return _renamed(family, name.removeprefix("unet."), _WAN_LAYERS)


def _renamed(family: str, name: str, wan_layers: dict[str, str]) -> str:
    *block, layer = name.split(".", 2)
    return ".".join([*block, wan_layers.get(layer, layer)]) if family.startswith("wan") else name
