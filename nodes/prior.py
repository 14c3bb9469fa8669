"""MODEL, VAE and CLIP as the engine's `Prior`."""

import re
from collections.abc import Callable
from typing import Any, Generic

import comfy.samplers
import torch
from comfy.model_patcher import ModelPatcher
from comfy.sd import CLIP, VAE
from torch import Tensor

from ..vov_core.errors import VovError
from ..vov_core.families import prompt_for
from ..vov_core.prior import Denoiser, Shape, T
from . import training
from .starter import StarterModel
from .traits import traits_of


class ComfyPrior:
    def __init__(self, model: ModelPatcher, vae: VAE, clip: CLIP | None = None) -> None:
        self.model, self.vae, self.traits = model, vae, traits_of(model, vae)
        self.latent_format = model.get_model_object("latent_format")
        takes_text = not isinstance(model.model, StarterModel)
        if takes_text and clip is None:
            raise VovError(f"{self.traits.model} takes text; connect its CLIP to the clip socket")
        self.clip = clip if takes_text else None
        self.conditioning: dict[str, Any] = {}

    def encode(self, frames: Tensor) -> Tensor:
        return self.latent_format.process_in(self.vae.encode(frames).float())

    def decode(self, latent: Tensor) -> Tensor:
        return self.vae.decode(self.latent_format.process_out(latent)).flatten(0, -4)

    def run(
        self, job: Callable[[Denoiser], T], shape: Shape, caption: str, *, train: bool = False
    ) -> T:
        """Runs `job` as a sampler, so ComfyUI loads the weights, LoRAs and conditioning for it."""
        model = training.trainable(self.model) if train else self.model
        guider = comfy.samplers.CFGGuider(model)
        guider.inner_set_conds({"positive": self._condition(caption)})
        sampler = _JobSampler(job, self.traits.flow, train)
        empty = torch.zeros(shape)
        guider.sample(empty, empty, sampler, torch.tensor([1.0, 0.0]), disable_pbar=True, seed=0)
        return sampler.result

    def _condition(self, caption: str) -> Any:
        if self.clip is None:
            return [[None, {}]]
        if caption not in self.conditioning:
            # A caption is plain text, where ComfyUI would read parentheses as weights.
            tokens = self.clip.tokenize(re.sub(r"[()]", r"\\\g<0>", prompt_for(caption)))
            self.conditioning[caption] = self.clip.encode_from_tokens_scheduled(tokens)
        return self.conditioning[caption]


class _JobSampler(comfy.samplers.Sampler, Generic[T]):
    result: T

    def __init__(self, job: Callable[[Denoiser], T], flow: bool, train: bool) -> None:
        self.job, self.flow, self.train = job, flow, train

    def sample(
        self, guider: Any, sigmas: Tensor, options: Any, callback: Any, noise: Tensor, *_: Any
    ) -> Tensor:
        def predict(x: Tensor, sigma: float) -> Tensor:
            return guider(x, x.new_full((len(x),), sigma), **options)

        network = guider.inner_model.diffusion_model
        modules = dict(network.named_modules())
        with training.differentiable(network) if self.train else training.hookable(network):
            self.result = self.job(
                Denoiser(predict, modules, tuple(noise.shape), noise.device, self.flow)
            )
        return noise
