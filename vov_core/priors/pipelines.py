"""Wan and Qwen-Image, from their diffusers pipelines."""

import pathlib
from abc import ABC, abstractmethod
from collections.abc import Callable

import torch
from diffusers import DiffusionPipeline
from torch import Tensor
from torch.nn import functional

from ..errors import VovError
from ..families import LATENT_PIPELINES, latent_traits, original_name, prompt_for
from ..memory import ModelId
from ..prior import Denoiser, Shape, T


class PipelinePrior(ABC):
    """The `Prior` of a flow transformer over a Wan-style causal VAE."""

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
        self.modules = {
            original_name(self.family(), name): module
            for name, module in self.transformer.named_modules()
        }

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

    def run(self, job: Callable[..., T], shape: Shape, *prompts: str, train: bool = False) -> T:
        return job(*(self._denoiser(shape, prompt) for prompt in prompts))

    def _denoiser(self, shape: Shape, prompt: str) -> Denoiser:
        dtype = self.transformer.dtype
        if prompt not in self.texts:
            with torch.no_grad():
                self.texts[prompt] = self.embed(prompt_for(prompt)).to(self.device, dtype)

        def predict(x: Tensor, sigma: float) -> Tensor:
            velocity = self.velocity(x.to(dtype), x.new_full((1,), sigma), self.texts[prompt])
            return x - sigma * velocity.float()

        return Denoiser(predict, self.modules, shape, self.device, flow=True)


class WanPrior(PipelinePrior):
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


PRIORS = dict(zip(LATENT_PIPELINES, (WanPrior, QwenImagePrior), strict=True))


def load_pipeline(
    folder: pathlib.Path, name: str, device: torch.device, dtype: torch.dtype
) -> PipelinePrior:
    if DiffusionPipeline.load_config(folder).get("boundary_ratio") is not None:
        raise VovError(f"{name} is not supported: it switches between two transformers")
    dtypes = {"vae": torch.float32, "default": dtype}
    pipeline = DiffusionPipeline.from_pretrained(folder, torch_dtype=dtypes, use_safetensors=True)
    return PRIORS[type(pipeline).__name__](pipeline, name, device)
