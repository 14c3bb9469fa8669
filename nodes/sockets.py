"""Inputs that several nodes share."""

from comfy_api.latest import io

from ..vov_core import limits

CATEGORY = "VOV"
MemorySocket = io.Custom("VOV_MEMORY")


def prior_inputs() -> list[io.Input]:
    return [
        io.Model.Input("model", tooltip="The frozen model. Decoding needs the one that encoded."),
        io.Vae.Input("vae", tooltip="The model's VAE."),
        io.Clip.Input("clip", optional=True, tooltip="The text encoder, if the model takes text."),
    ]


def seed_input(tooltip: str) -> io.Input:
    # The frontend would otherwise pick a new seed after each run, and so redo all the work.
    return io.Int.Input(
        "seed",
        default=0,
        min=limits.SEED.least,
        max=limits.SEED.most,
        control_after_generate=False,
        advanced=True,
        tooltip=tooltip,
    )
