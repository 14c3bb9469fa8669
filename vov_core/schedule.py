"""Where the sampler's signal-to-noise ratio sits on each kind of model's σ axis."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    """The model sees σ·(√snr·x0 + noise), with σ = 1 / (√snr + bridge), at most `top`.

    With bridge = 1 / top that is (1 − σ/top)·x0 + σ·noise, which ends in pure noise.
    """

    top: float
    bridge: float

    def sigma(self, snr: float) -> float:
        return 1 / max(math.sqrt(snr) + self.bridge, 1 / self.top)


FLOW = Schedule(top=1.0, bridge=1.0)
DIFFUSION = Schedule(top=14.0, bridge=0.0)
# ε and v models never see pure noise in training, yet a decode starts from nothing else.
# A vector is therefore fitted, and used, on a bridge that does reach it.
BRIDGED = Schedule(top=5.0, bridge=0.2)


def schedule_for(*, flow: bool, vector: bool) -> Schedule:
    """`vector` says whether the model is wearing one."""
    if flow:
        return FLOW
    return BRIDGED if vector else DIFFUSION
