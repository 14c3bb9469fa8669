"""From a model's name to a prior."""

import json
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download, snapshot_download
from huggingface_hub.errors import EntryNotFoundError, HFValidationError

from ..errors import VovError
from ..memory import STARTER
from ..prior import Prior
from .ddpm import PixelDenoiser, PixelPrior

_STARTER_COMMIT = "267b167dc01f0e4e61923ea244e8b988f84deb80"
_INDEX = "model_index.json"
_STARTER_FILES = [
    _INDEX,
    "config.json",
    "scheduler_config.json",
    "diffusion_pytorch_model.safetensors",
]


def load_prior(model: str, device: torch.device, dtype: torch.dtype | None = None) -> Prior:
    """`model` is a diffusers folder or a Hugging Face id; `dtype` defaults to the fastest."""
    return PixelPrior(load_ddpm(model, dtype or fastest_dtype(device)), device)


def load_ddpm(model: str, dtype: torch.dtype) -> PixelDenoiser:
    if Path(model).is_dir():
        # The name goes into files that people share, so it leaves out the folders above.
        folder, name = Path(model), Path(model).resolve().name
        _require_supported(folder / _INDEX, name)
    else:
        folder, name = _download(model), model
    return PixelDenoiser(folder, name, dtype)


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 doubles the speed of CPUs that have it, and is many times slower on the rest."""
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def _download(model: str) -> Path:
    try:
        if model == STARTER.name:
            # File by file at a fixed commit, which needs no network once they are cached.
            files = [hf_hub_download(model, f, revision=_STARTER_COMMIT) for f in _STARTER_FILES]
            return Path(files[0]).parent
        _require_supported(Path(hf_hub_download(model, _INDEX)), model)
        return Path(snapshot_download(model, allow_patterns=["*.json", "*.safetensors"]))
    except (OSError, EntryNotFoundError, HFValidationError) as error:
        raise VovError(
            f"{model} is not a folder, and could not be downloaded from huggingface.co "
            f"({type(error).__name__})"
        ) from error


def _require_supported(index: Path, name: str) -> None:
    if not index.is_file():
        raise VovError(f"{name} is not a diffusers model: it has no {_INDEX}")
    pipeline = json.loads(index.read_bytes()).get("_class_name")
    if pipeline not in ("DDPMPipeline", "DDIMPipeline"):
        raise VovError(f"{name} is a {pipeline}, which the command line cannot load")
