"""The starter model's figures in docs/figures.md, through the engine's own operations.

python benchmarks/starter.py path   PHOTO...   a path at 128×128, against AVIF
python benchmarks/starter.py vector PHOTO...   a vector at 64×64, under three seeds
"""

import argparse
import io
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from vov_core.bitstream.container import pack
from vov_core.clip import Clip
from vov_core.decoding import decode
from vov_core.effort import DEFAULT_EFFORT, EFFORTS
from vov_core.encoding import Encoder
from vov_core.memory import STARTER, Geometry
from vov_core.prior import Prior
from vov_core.priors.loading import load_prior
from vov_core.quality import psnr, squared_error

EFFORT = EFFORTS[DEFAULT_EFFORT]
Row = tuple[int, dict[str, float]]


def path_rows(prior: Prior, photo: Image.Image) -> Iterator[Row]:
    photo = photo.resize((128, 128), Image.Resampling.LANCZOS)
    encoder = encoder_of(prior, photo)
    avif_sizes, avif_psnrs = zip(*sorted(avif(photo, q) for q in range(0, 90, 3)), strict=True)
    for size in (400, 800, 1600):
        start = time.perf_counter()
        encoded = encoder.select(encoder.blank(), size, EFFORT.steps)
        seconds = time.perf_counter() - start
        rival = float(np.interp(np.log(size), np.log(avif_sizes), avif_psnrs))
        written = len(pack(encoded.memory))
        yield size, {"bytes": written, "PSNR": encoded.psnr, "AVIF": rival, "seconds": seconds}


def vector_rows(prior: Prior, photo: Image.Image) -> Iterator[Row]:
    photo = photo.resize((64, 64), Image.Resampling.LANCZOS)
    encoder, start = encoder_of(prior, photo), time.perf_counter()
    encoded = encoder.fit(encoder.blank(), 3000, EFFORT.passes)
    row = {"seconds": time.perf_counter() - start, "bytes": len(pack(encoded.memory))}
    for seed in (None, 7, 8):
        (frame,) = decode(prior, encoded.memory, seed=seed)
        row[f"seed {seed or 'own'}"] = psnr(squared_error(frame, pixels(photo)))
    yield 3000, row


def avif(photo: Image.Image, quality: int) -> tuple[int, float]:
    """The bytes of AVIF's payload, without its container, and its PSNR."""
    file = io.BytesIO()
    photo.save(file, "AVIF", quality=quality, speed=2, subsampling="4:4:4")
    payload = file.getvalue().partition(b"mdat")[2]
    return len(payload), psnr(squared_error(pixels(Image.open(file)), pixels(photo)))


def pixels(photo: Image.Image) -> torch.Tensor:
    return torch.from_numpy(np.array(photo.convert("RGB")))


def encoder_of(prior: Prior, photo: Image.Image) -> Encoder:
    return Encoder(prior, Clip(Geometry(*photo.size), lambda: iter([pixels(photo)])))


def show(label: str, row: dict[str, float]) -> None:
    print(
        f"{label:24}", *(f"{name} {value:.2f}" for name, value in row.items()), sep="  ", flush=True
    )


def main() -> None:
    layers = {"path": path_rows, "vector": vector_rows}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("layer", choices=layers)
    parser.add_argument("photos", type=Path, nargs="+")
    args = parser.parse_args()
    prior = load_prior(STARTER.name, torch.device("cpu"))
    results: dict[int, list[dict[str, float]]] = {}
    for file in args.photos:
        for size, row in layers[args.layer](prior, Image.open(file).convert("RGB")):
            results.setdefault(size, []).append(row)
            show(f"{file.name} at {size}", row)
    for size, rows in results.items():
        show(f"mean at {size}", {name: float(np.mean([r[name] for r in rows])) for name in rows[0]})


if __name__ == "__main__":
    main()
