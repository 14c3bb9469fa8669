"""The traits of latent models, which every loader must agree on for files to pass between them."""

from .memory import ModelId
from .prior import Traits

# The clip lengths that the video models were trained on. Other models take a frame at a time.
_SEGMENT_FRAMES = {"wan2.1": 81, "wan2.2": 121}
_PATCH = 2


def latent_traits(
    model: ModelId, *, flow: bool, channels: int, compression: int, frame_stride: int | None
) -> Traits:
    frames = _SEGMENT_FRAMES.get(model.family, 1)
    return Traits(model, flow, channels, compression, compression * _PATCH, frame_stride, frames)


def prompt_for(caption: str) -> str:
    """The caption as text encoders get it.

    Tokenizers disagree about white space, and ComfyUI would open a file for `embedding:name`.
    """
    return " ".join(caption.split()).replace("embedding:", "embedding :")
