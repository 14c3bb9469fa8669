"""The choices that the nodes and the command line both offer. Nothing here imports torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    passes: int
    """Forward and backward passes in the fit of a vector."""
    steps: int
    """Sampling steps in a path. The decoder takes as many."""


EFFORTS = {
    "draft": Effort(passes=200, steps=10),
    "normal": Effort(passes=800, steps=20),
    "best": Effort(passes=3000, steps=40),
    "paper": Effort(passes=8000, steps=100),
}
DEFAULT_EFFORT = "normal"

# The first of each is the default.
ADAPTERS = ("keyed", "lora")
LORA_FORMATS = ("comfyui", "peft")
