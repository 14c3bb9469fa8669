"""From a model's name to a prior."""

import json
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download, snapshot_download
from huggingface_hub.errors import EntryNotFoundError, HFValidationError

from ..errors import VovError
from ..families import LATENT_PIPELINES
from ..memory import STARTER
from ..prior import Prior
from .ddpm import PixelDenoiser, PixelPrior, fastest_dtype

_INDEX = "model_index.json"
_DDPMS = ("DDPMPipeline", "DDIMPipeline")
_STARTER_COMMIT = "267b167dc01f0e4e61923ea244e8b988f84deb80"
_STARTER_FILES = [
    _INDEX,
    "config.json",
    "scheduler_config.json",
    "diffusion_pytorch_model.safetensors",
]


def load_prior(model: str, device: torch.device, dtype: torch.dtype | None = None) -> Prior:
    """`model` is a diffusers folder or a Hugging Face id."""
    if Path(model).is_dir():
        # The name goes into files that people share, so it leaves out the folders above.
        folder, name = Path(model), Path(model).resolve().name
    else:
        folder, name = download(model), model
    if _pipeline_class(folder / _INDEX, name) in _DDPMS:
        return PixelPrior(PixelDenoiser(folder, name, dtype or fastest_dtype(device)), device)

    from .pipelines import load_pipeline  # seconds of imports that a DDPM does not need

    usual = torch.float32 if device.type == "cpu" else torch.bfloat16
    return load_pipeline(folder, name, device, dtype or usual)


def download(model: str) -> Path:
    """The folder of a model in the Hugging Face cache. It never holds pickles or code."""
    try:
        if model == STARTER.name:
            # File by file at a fixed commit, which needs no network once they are cached.
            files = [hf_hub_download(model, f, revision=_STARTER_COMMIT) for f in _STARTER_FILES]
            return Path(files[0]).parent
        _pipeline_class(Path(hf_hub_download(model, _INDEX)), model)
        wanted = ["*.json", "*.safetensors", "*.model", "*.txt"]
        return Path(snapshot_download(model, allow_patterns=wanted))
    except (OSError, EntryNotFoundError, HFValidationError) as error:
        raise VovError(
            f"{model} is not a folder, and could not be downloaded from huggingface.co "
            f"({type(error).__name__})"
        ) from error


def _pipeline_class(index: Path, name: str) -> str:
    try:
        pipeline = json.loads(index.read_bytes())["_class_name"]
    except (OSError, ValueError, KeyError):
        raise VovError(f"{name} is not a diffusers model: it has no valid {_INDEX}") from None
    if pipeline not in _DDPMS + LATENT_PIPELINES:
        raise VovError(
            f"{name} is a {pipeline}; the command line loads DDPM, Wan and Qwen-Image models, "
            "and the ComfyUI nodes take the rest"
        )
    return pipeline
