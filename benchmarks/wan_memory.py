"""Peak GPU memory and time of a fit on Wan 2.1 1.3B at 832×480×81, with random weights.

python benchmarks/wan_memory.py
"""

import argparse
import time
from types import SimpleNamespace

import torch
from diffusers import AutoencoderKLWan, WanTransformer3DModel
from torch import Tensor

from vov_core.clip import Clip
from vov_core.encoding import Encoder
from vov_core.memory import Geometry
from vov_core.priors.pipelines import WanPrior


class RandomWan(WanPrior):
    def __init__(self, layers: int, device: torch.device) -> None:
        transformer = WanTransformer3DModel(num_attention_heads=12, ffn_dim=8960, num_layers=layers)
        pipeline = SimpleNamespace(transformer=transformer.bfloat16(), vae=AutoencoderKLWan())
        super().__init__(pipeline, "random", device)

    def embed(self, prompt: str) -> Tensor:
        """The real text encoder never reaches the GPU, so it is left out."""
        return torch.randn(1, 512, 4096)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--device", type=torch.device, default="cuda")
    parser.add_argument("--size", type=int, nargs=3, default=[832, 480, 81], metavar="N")
    parser.add_argument("--layers", type=int, default=30)
    args = parser.parse_args()
    width, height, count = args.size
    frames = torch.randint(256, (count, height, width, 3), dtype=torch.uint8)
    clip = Clip(Geometry(width, height, count), lambda: iter(frames))
    passes, times = 6, []

    def progress(stage: str, done: int, total: int) -> None:
        times.append(time.perf_counter())

    encoder = Encoder(RandomWan(args.layers, args.device), clip, progress)
    encoder.fit(encoder.blank(), None, passes)
    print(f"one fit step: {(times[passes] - times[1]) / (passes - 1):.2f} s")
    if args.device.type == "cuda":
        print(f"peak allocated: {torch.cuda.max_memory_allocated(args.device) / 2**30:.2f} GiB")
        print(f"peak reserved: {torch.cuda.max_memory_reserved(args.device) / 2**30:.2f} GiB")


if __name__ == "__main__":
    main()
