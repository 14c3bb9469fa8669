"""Inputs that several nodes share."""

from comfy_api.latest import io

CATEGORY = "VOV"
MemorySocket = io.Custom("VOV_MEMORY")


def prior_inputs() -> list[io.Input]:
    return [
        io.Model.Input("model", tooltip="The frozen model. Decoding needs the one that encoded."),
        io.Vae.Input("vae", tooltip="The model's VAE."),
        io.Clip.Input("clip", optional=True, tooltip="The text encoder, if the model takes text."),
    ]
