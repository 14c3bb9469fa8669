"""Wan and Qwen-Image, from their diffusers pipelines."""

import pathlib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import torch
from diffusers import DiffusionPipeline
from torch import Tensor, nn
from torch.nn import functional

from ..errors import VovError
from ..families import latent_traits, prompt_for
from ..memory import ModelId
from ..prior import Denoiser, Shape, T


class PipelinePrior(ABC):
    """The `Prior` of a flow transformer over a Wan-style causal VAE."""

    renames: ClassVar[dict[str, str]] = {}
    """Patterns that turn diffusers' module names into the names that order a vector's sites."""

    def __init__(self, pipeline: DiffusionPipeline, name: str, device: torch.device) -> None:
        self.pipeline, self.device = pipeline, device
        # The text encoder is larger than Wan 1.3B itself and runs once, so it stays on the CPU.
        self.transformer = pipeline.transformer.requires_grad_(False).to(device)
        self.vae = pipeline.vae.requires_grad_(False).to(device)
        self.mean, self.deviation = (
            torch.tensor(self.vae.config[key], device=device).view(-1, 1, 1, 1)
            for key in ("latents_mean", "latents_std")
        )
        self.texts: dict[str, Tensor] = {}
        self.traits = latent_traits(
            ModelId(self.family(), name),
            flow=True,
            channels=len(self.mean),
            compression=self.vae.spatial_compression_ratio,
            frame_stride=4,
        )

    @abstractmethod
    def family(self) -> str: ...

    @abstractmethod
    def embed(self, prompt: str) -> Tensor:
        """The text as the transformer takes it: (1, tokens, width)."""

    @abstractmethod
    def velocity(self, x: Tensor, sigma: Tensor, text: Tensor) -> Tensor:
        """noise − x0, for x (1, C, T, H, W) at `sigma` (1,)."""

    def encode(self, frames: Tensor) -> Tensor:
        video = frames.movedim(-1, 0)[None].to(self.device) * 2 - 1
        return (self.vae.encode(video).latent_dist.mode() - self.mean) / self.deviation

    def decode(self, latent: Tensor) -> Tensor:
        video = self.vae.decode(latent * self.deviation + self.mean).sample
        return (video[0].movedim(0, -1).cpu() + 1) / 2

    def run(
        self, job: Callable[[Denoiser], T], shape: Shape, caption: str, *, train: bool = False
    ) -> T:
        if caption not in self.texts:
            with torch.no_grad():
                self.texts[caption] = self.embed(prompt_for(caption))
        dtype = self.transformer.dtype
        text = self.texts[caption].to(self.device, dtype)

        def predict(x: Tensor, sigma: float) -> Tensor:
            return x - sigma * self.velocity(x.to(dtype), x.new_full((1,), sigma), text).float()

        return job(Denoiser(predict, self._modules(), shape, self.device, flow=True))

    def _modules(self) -> dict[str, nn.Module]:
        modules = {}
        for name, module in self.transformer.named_modules():
            for pattern, replacement in self.renames.items():
                name = re.sub(pattern, replacement, name)
            modules[name] = module
        return modules


class WanPrior(PipelinePrior):
    renames: ClassVar[dict[str, str]] = {
        r"attn1": "self_attn",
        r"attn2": "cross_attn",
        r"to_([qkv])$": r"\1",
        r"to_out\.0$": "o",
        r"ffn\.net\.(0(?=\.proj$)|2$).*": r"ffn.\1",
    }

    def family(self) -> str:
        return "wan2.2" if len(self.mean) == 48 else "wan2.1"

    def embed(self, prompt: str) -> Tensor:
        # Not the pipeline's own method, which rewrites and truncates the text as ComfyUI does not.
        tokens = self.pipeline.tokenizer(prompt, return_tensors="pt").input_ids
        text = self.pipeline.text_encoder(tokens).last_hidden_state
        return functional.pad(text, (0, 0, 0, max(0, 512 - text.shape[1])))

    def velocity(self, x: Tensor, sigma: Tensor, text: Tensor) -> Tensor:
        return self.transformer(x, 1000 * sigma, text).sample


class QwenImagePrior(PipelinePrior):
    def family(self) -> str:
        return "qwen-image"

    def embed(self, prompt: str) -> Tensor:
        return self.pipeline.encode_prompt(prompt, device=torch.device("cpu"))[0]

    def velocity(self, x: Tensor, sigma: Tensor, text: Tensor) -> Tensor:
        patches = functional.pixel_unshuffle(x[:, :, 0], 2)
        tokens = self.transformer(
            patches.flatten(2).mT,
            encoder_hidden_states=text,
            timestep=sigma,
            img_shapes=[[(1, *patches.shape[2:])]],
        ).sample
        return functional.pixel_shuffle(tokens.mT.reshape(patches.shape), 2)[:, :, None]


PRIORS = {"WanPipeline": WanPrior, "QwenImagePipeline": QwenImagePrior}


def load_pipeline(
    folder: pathlib.Path, name: str, device: torch.device, dtype: torch.dtype
) -> PipelinePrior:
    if DiffusionPipeline.load_config(folder).get("boundary_ratio") is not None:
        raise VovError(f"{name} is not supported: it switches between two transformers")
    dtypes = {"vae": torch.float32, "default": dtype}
    pipeline = DiffusionPipeline.from_pretrained(folder, torch_dtype=dtypes, use_safetensors=True)
    return PRIORS[type(pipeline).__name__](pipeline, name, device)
