"""The starter model as an ordinary MODEL and VAE."""

from typing import TYPE_CHECKING, Any

import comfy.latent_formats
import comfy.model_base
import comfy.model_management
import comfy.model_patcher
import comfy.sd
import comfy.supported_models_base
import torch
from comfy_api.latest import io
from torch import Tensor

from ..vov_core.errors import needing
from ..vov_core.memory import STARTER
from .sockets import CATEGORY

if TYPE_CHECKING:
    from ..vov_core.priors.ddpm import PixelDenoiser


class _Pixels(comfy.latent_formats.LatentFormat):
    latent_channels = 3
    spacial_downscale_ratio = 1
    latent_rgb_factors = torch.eye(3).tolist()


class _Config(comfy.supported_models_base.BASE):
    latent_format = _Pixels


class StarterModel(comfy.model_base.BaseModel):
    """Runs the command line's own denoiser, so that files pass between the two."""

    def __init__(self, network: "PixelDenoiser") -> None:
        super().__init__(_Config({"disable_unet_model_creation": True}))
        self.diffusion_model = network
        self.model_sampling._register_schedule(given_betas=torch.tensor(network.betas))

    def _apply_model(self, x: Tensor, t: Tensor, *conditioning: Any, **more: Any) -> Tensor:
        pairs = zip(x.split(1), t.tolist(), strict=True)
        return torch.cat([self.diffusion_model(one, sigma) for one, sigma in pairs])

    def get_dtype(self) -> torch.dtype:
        return self.diffusion_model.unet.dtype


class LoadStarter(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="VOVLoadStarter",
            display_name="Load Starter Model",
            category=CATEGORY,
            description=f"{STARTER.name}: a 143 MB model that runs on a laptop and takes no text. "
            "It is downloaded on first use.",
            outputs=[io.Model.Output(), io.Vae.Output()],
        )

    @classmethod
    def execute(cls) -> io.NodeOutput:
        with needing("diffusers"):
            from ..vov_core.priors import ddpm, loading

        device = comfy.model_management.get_torch_device()
        folder = loading.download(STARTER.name)
        model = StarterModel(ddpm.PixelDenoiser(folder, STARTER.name, ddpm.fastest_dtype(device)))
        offload = comfy.model_management.unet_offload_device()
        vae = comfy.sd.VAE(sd={"pixel_space_vae": torch.tensor(1.0)}, dtype=torch.float32)
        return io.NodeOutput(comfy.model_patcher.ModelPatcher(model, device, offload), vae)
